package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// chunkSize is the size in bytes at which a new file of events begins, unless condense.chunk_size is
// set.
const chunkSize = 1 << 20

// maxChunk is the size of the largest file that Read accepts. Append begins a new file at a quarter of
// that, whatever chunk_size says.
const maxChunk = 256 << 20

// A Log is the open log of a loop that this process owns. It is not safe for concurrent use.
type Log struct {
	Snapshot
	dir  *os.File // locked
	file *os.File // the last chunk, once there has been a write
}

// Create begins the log of a new loop.
func (f Folder) Create(id string, now time.Time, first Opened) (*Log, error) {
	events := f.events(id)
	// The folder is private, because observations may quote a person's code.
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

// Own locks and reads an existing loop. It returns ErrOwned if the loop has an owner.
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

// Close releases the loop's lock. It cannot lose data, because Append syncs every write.
func (l *Log) Close() {
	l.closeFile()
	_ = l.dir.Close()
}

func (l *Log) closeFile() {
	_ = l.file.Close() // the file is already synced, or is nil
	l.file = nil
}

// Append writes facts, syncs them to disk and applies them. After an error, the state holds exactly
// the facts that were stored.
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

// room returns how many more entries may be written to the last chunk. Without chunk_size it returns
// the bytes left, which is positive until the chunk is full.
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
	// Only the last chunk may end in a torn line, so open repairs this one before another follows it.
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

// open opens the last chunk for appending. It removes a torn line, and adds the final newline if that
// is missing.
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
	// Writing to a deleted file succeeds, so the link count is the only sign that the data is lost.
	var stat syscall.Stat_t
	if syscall.Fstat(int(file.Fd()), &stat) == nil && stat.Nlink == 0 {
		return fmt.Errorf("%s has been deleted or replaced", file.Name())
	}
	return file.Sync()
}
