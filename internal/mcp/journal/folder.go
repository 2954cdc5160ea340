// Package journal holds the event log of an MCP loop, and the State that the log folds into. Logs are
// kept in a plain folder, in the state branch's layout: loops/ID/1/events/NNNN.jsonl. The process that
// holds the lock on a loop's folder owns the loop, and only it may append.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
)

// These errors say why a loop cannot be read or owned.
var (
	ErrNotFound = errors.New("there is no such loop")
	ErrOwned    = errors.New("another process has the loop")
)

// A Folder is the path under which logs are stored. Creating the first loop creates it.
type Folder string

func (f Folder) loops() string { return filepath.Join(string(f), "loops") }

// events returns the folder of a loop's event files. An MCP loop has only run 1.
func (f Folder) events(id string) string { return filepath.Join(f.loops(), id, "1", "events") }

func chunkPath(dir string, n int) string { return filepath.Join(dir, fmt.Sprintf("%04d.jsonl", n)) }

// IDs lists the loops, in the order of their names.
func (f Folder) IDs() (ids []string, err error) {
	entries, err := os.ReadDir(f.loops())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, e := range entries {
		if e.IsDir() {
			ids = append(ids, e.Name())
		}
	}
	return ids, err
}

// A Snapshot is a loop's state at the time that its log was read.
type Snapshot struct {
	*State
	// Torn is true if the last line was skipped, because a crash or a write in progress left it
	// unfinished.
	Torn bool

	end position // of the last whole entry
}

// A position is the end of an entry: its file's number, and the entries and bytes of that file up to
// there.
type position struct {
	chunk, entries int
	size           int64
}

// Read folds a loop's log without locking it. If visit is not nil, Read calls it with each entry.
func (f Folder) Read(id string, visit func(e Entry, line []byte)) (Snapshot, error) {
	r := Snapshot{State: new(State)}
	if spec.CheckID(id) != nil {
		return r, ErrNotFound
	}
	dir := f.events(id)
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return r, ErrNotFound
	} else if err != nil {
		return r, err
	}
	files = slices.DeleteFunc(files, func(file fs.DirEntry) bool {
		isChunk, _ := filepath.Match("[0-9]*[0-9].jsonl", file.Name())
		return !isChunk
	})
	for n := 1; n <= len(files); n++ {
		if err := r.readChunk(chunkPath(dir, n), n == len(files), visit); err != nil {
			return r, err
		}
	}
	if r.Seq == 0 {
		return r, ErrNotFound
	} else if r.ID != id {
		return r, fmt.Errorf("%s holds the loop %q", dir, r.ID)
	}
	return r, nil
}

func (r *Snapshot) readChunk(file string, last bool, visit func(Entry, []byte)) error {
	if info, err := os.Stat(file); err == nil && info.Size() > maxChunk {
		return fmt.Errorf("%s is over the limit of %d MB, so looptick did not write it; move it away", file, maxChunk>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	r.end = position{chunk: r.end.chunk + 1}
	number := 0
	for raw := range bytes.Lines(data) {
		number++
		if line := bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\ufeff"))); len(line) > 0 {
			var e Entry
			if err = e.UnmarshalJSON(line); err == nil {
				err = r.Apply(e)
			} else if last && len(bytes.TrimSpace(data[r.end.size+int64(len(raw)):])) == 0 && !json.Valid(line) {
				r.Torn = true
				return nil
			}
			if err != nil {
				return fmt.Errorf("%s:%d: %w", file, number, err)
			}
			if r.end.entries++; visit != nil {
				visit(e, line)
			}
		}
		r.end.size += int64(len(raw))
	}
	return nil
}

// lock takes a lock on a loop's folder, which ends when the file is closed or the process dies.
func (f Folder) lock(id string, how int) (*os.File, error) {
	if spec.CheckID(id) != nil {
		return nil, ErrNotFound
	}
	dir, err := os.Open(f.events(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(dir.Fd()), how|syscall.LOCK_NB); err == nil {
		return dir, nil
	}
	_ = dir.Close() // nothing was written, so nothing can be lost
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, ErrOwned
	}
	return nil, fmt.Errorf("locking %s: %w", dir.Name(), err)
}

// Owned reports whether any process owns the loop.
func (f Folder) Owned(id string) bool {
	dir, err := f.lock(id, syscall.LOCK_SH)
	if err == nil {
		_ = dir.Close() // nothing was written, so nothing can be lost
	}
	return errors.Is(err, ErrOwned)
}

// lockExclusive takes the owner's lock. It retries briefly, because Owned holds a shared lock for a
// moment.
func (f Folder) lockExclusive(id string) (dir *os.File, err error) {
	for range 10 {
		if dir, err = f.lock(id, syscall.LOCK_EX); !errors.Is(err, ErrOwned) {
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	return dir, err
}
