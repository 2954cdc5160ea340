package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// chunkSize is where a new file of events begins, unless condense.chunk_size says.
const chunkSize = 1 << 20

// maxChunk is the largest file of events that is read. One ends at a quarter of that, whatever chunk_size says.
const maxChunk = 256 << 20

// A Log is a loop that this process owns. It is not safe for concurrent use.
type Log struct {
	Snapshot
	dir  *os.File // locked
	file *os.File // the last chunk, once there has been a write
}

// Create begins the log of a new loop.
func (f Folder) Create(id string, now time.Time, first Opened) (*Log, error) {
	events := f.events(id)
	// What a host observes is nobody else's to read.
	if err := os.MkdirAll(events, 0o700); err != nil {
		return nil, err
	}
	for dir := events; dir != filepath.Clean(string(f)); {
		dir = filepath.Dir(dir)
		if err := flushDir(dir); err != nil {
			return nil, err
		}
	}
	dir, err := f.lockExclusive(id)
	if err != nil {
		return nil, err
	}
	l := &Log{Snapshot: Snapshot{State: &State{ID: id}}, dir: dir}
	if err := l.Append(now, first); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func flushDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Own takes up a loop that no process has.
func (f Folder) Own(id string) (*Log, error) {
	dir, err := f.lockExclusive(id)
	if err != nil {
		return nil, err
	}
	l := &Log{dir: dir}
	if l.Snapshot, err = f.Read(id, nil); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Close gives the loop up. All that was appended has been flushed.
func (l *Log) Close() {
	l.closeFile()
	_ = l.dir.Close()
}

func (l *Log) closeFile() {
	_ = l.file.Close() // it is flushed, or nil
	l.file = nil
}

// Append stores facts, flushes them, and folds them in. After an error, those
// that were stored are folded in and the others are not.
func (l *Log) Append(now time.Time, facts ...Fact) error {
	for len(facts) > 0 {
		room := l.room()
		if room <= 0 {
			if err := l.rotate(); err != nil {
				return err
			}
			continue
		}
		n := min(room, len(facts))
		if err := l.write(l.Entries(now, facts[:n]...)); err != nil {
			return err
		}
		facts = facts[n:]
	}
	return nil
}

// room is how many more entries the last chunk takes.
func (l *Log) room() int {
	switch k := l.Config.Condense; {
	case l.end.chunk == 0 || l.end.size >= maxChunk/4:
		return 0
	case k != nil && k.ChunkSize > 0:
		return k.ChunkSize - l.end.entries
	default:
		return chunkSize - int(l.end.size)
	}
}

func (l *Log) rotate() error {
	// Only the last chunk may end in a torn line.
	if l.end.chunk > 0 {
		if err := l.open(); err != nil {
			return err
		}
	}
	next, err := os.OpenFile(chunkPath(l.dir.Name(), l.end.chunk+1), os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	l.closeFile()
	l.file, l.end = next, position{chunk: l.end.chunk + 1}
	return l.dir.Sync()
}

// open readies the last chunk: it cuts off what follows the last whole entry, and ends that entry's line.
func (l *Log) open() error {
	if l.file != nil {
		return nil
	}
	file, err := os.OpenFile(chunkPath(l.dir.Name(), l.end.chunk), os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	last := []byte{'\n'}
	if err = file.Truncate(l.end.size); err == nil && l.end.size > 0 {
		_, err = file.ReadAt(last, l.end.size-1)
	}
	if err == nil && last[0] != '\n' {
		if _, err = file.WriteString("\n"); err == nil {
			l.end.size++
		}
	}
	if err = errors.Join(err, file.Sync()); err != nil {
		return errors.Join(err, file.Close())
	}
	l.file = file
	return nil
}

func (l *Log) write(entries []Entry) error {
	var data []byte
	for _, e := range entries {
		line, err := e.MarshalJSON()
		if err != nil {
			return err
		}
		data = append(append(data, line...), '\n')
	}
	if err := l.open(); err != nil {
		return err
	}
	if err := flush(l.file, data); err != nil {
		_ = l.file.Truncate(l.end.size) // open tries again, and a reader skips a torn line
		l.closeFile()
		return err
	}
	l.end.size, l.end.entries = l.end.size+int64(len(data)), l.end.entries+len(entries)
	for _, e := range entries {
		if err := l.Apply(e); err != nil {
			return err
		}
	}
	return nil
}

func flush(file *os.File, data []byte) error {
	if _, err := file.Write(data); err != nil {
		return err
	}
	// A file that was deleted takes writes as gladly as any other.
	var stat syscall.Stat_t
	if syscall.Fstat(int(file.Fd()), &stat) == nil && stat.Nlink == 0 {
		return fmt.Errorf("%s has been deleted or replaced", file.Name())
	}
	return file.Sync()
}
