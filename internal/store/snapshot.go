package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/loop"
)

// The folders of the state branch.
const (
	loopsDir = "loops"
	liveDir  = "live"
)

// GitHub advises under 3,000 entries in a folder. Once one has crowded entries,
// new ones go to subfolders whose names, unlike any id, start with shardMark.
const (
	crowded   = 1000
	shardMark = "_"
)

// A Tree is the files of one commit of the state branch.
type Tree interface {
	Find(path string) (git.Entry, error)
	ReadDir(path string) ([]string, error)
	Count(path string) (int, error)
	ReadFile(path string) ([]byte, error)
	// Complete fetches all that is under the paths.
	Complete(paths ...string) error
	// Write returns a commit on top of this one.
	Write(ctx context.Context, message string, files []git.File) (string, error)
}

// A Snapshot is the state branch at one commit.
type Snapshot struct {
	files Tree
	tip   string // "" before the first write
}

// A Run is a run as it is stored.
type Run struct {
	loop.State
	Events []loop.Event
	// Dir is the run's folder in the state branch.
	Dir string

	from      Snapshot
	chunk     int    // the number of the last file of events
	chunkData []byte // and its content
}

func (s Snapshot) list(dir string) ([]string, error) {
	if s.tip == "" {
		return nil, nil
	}
	return s.files.ReadDir(dir)
}

// entries lists a folder with its shards opened.
func (s Snapshot) entries(dir string) ([]string, error) {
	names, err := s.list(dir)
	var all []string
	for _, name := range names {
		if !strings.HasPrefix(name, shardMark) {
			all = append(all, name)
			continue
		}
		more, err := s.list(path.Join(dir, name))
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, err
}

// place returns the path where a folder has name, or would put it.
func (s Snapshot) place(dir, name string) (string, error) {
	plain := path.Join(dir, name)
	if s.tip == "" {
		return plain, nil
	}
	if e, err := s.files.Find(plain); e.Exists() || err != nil {
		return plain, err
	}
	sharded := path.Join(dir, fmt.Sprintf("%s%02x", shardMark, sha256.Sum256([]byte(name))[0]), name)
	if count, err := s.files.Count(dir); count >= crowded || err != nil {
		return sharded, err
	}
	if e, err := s.files.Find(sharded); e.Exists() || err != nil {
		return sharded, err
	}
	return plain, nil
}

// Loops lists every loop that has had a run.
func (s Snapshot) Loops() ([]string, error) { return s.entries(loopsDir) }

// Live lists the loops whose latest run is live, or whose ending is not shown yet.
func (s Snapshot) Live() ([]string, error) { return s.entries(liveDir) }

func (s Snapshot) latest(id string) (int, error) {
	dir, err := s.place(loopsDir, id)
	if err != nil {
		return 0, err
	}
	names, err := s.entries(dir)
	latest := 0
	for _, name := range names {
		n, _ := strconv.Atoi(name)
		latest = max(latest, n)
	}
	return latest, err
}

func (s Snapshot) runDir(at loop.Address) (string, error) {
	dir, err := s.place(loopsDir, at.ID)
	if err != nil {
		return "", err
	}
	return s.place(dir, strconv.Itoa(at.Run))
}

func chunkPath(runDir string, n int) string { return fmt.Sprintf("%s/events/%04d.jsonl", runDir, n) }

// Run reads a run. Its Seq is 0 if there is no such run.
func (s Snapshot) Run(at loop.Address) (run Run, err error) {
	run.ID, run.from = at.ID, s
	if at.ID == "" {
		return run, nil
	}
	if at.Run == 0 {
		if at.Run, err = s.latest(at.ID); at.Run == 0 || err != nil {
			return run, err
		}
	}
	if run.Dir, err = s.runDir(at); err != nil {
		return run, err
	}
	if s.tip == "" {
		return run, nil
	}
	// Events name the files beside them by id.
	if err := s.files.Complete(run.Dir); err != nil {
		return run, err
	}
	chunks, err := s.list(run.Dir + "/events")
	if len(chunks) == 0 || err != nil {
		return run, err
	}
	for range chunks {
		if err := s.readChunk(&run); err != nil {
			return run, damaged(err)
		}
	}
	if run.State, err = loop.Fold(run.Events); err != nil {
		return run, damaged(fmt.Errorf("%s/events: %w", run.Dir, err))
	}
	if run.ID != at.ID || run.Run != at.Run {
		return run, damaged(fmt.Errorf("%s holds the log of %s", run.Dir, run.Name()))
	}
	return run, nil
}

func (s Snapshot) readChunk(run *Run) (err error) {
	run.chunk++
	file := chunkPath(run.Dir, run.chunk)
	if run.chunkData, err = s.files.ReadFile(file); err != nil {
		return err
	}
	number := 0
	for line := range bytes.Lines(run.chunkData) {
		number++
		e, err := decode(line)
		if err != nil {
			return fmt.Errorf("%s:%d: %w", file, number, err)
		}
		run.Events = append(run.Events, e)
	}
	return nil
}

func damaged(err error) error {
	return fmt.Errorf("the log in the branch %s cannot be read: %w; if it was edited, revert that commit", Branch, err)
}

// File reads a file that was attached to the run.
func (r Run) File(name string) ([]byte, error) {
	return r.from.files.ReadFile(path.Join(r.Dir, name))
}

// Patch returns the best work as a patch, or "" if there is none.
func (r Run) Patch() string {
	if !r.Salvageable() {
		return ""
	}
	patch, _ := r.File(PatchFile)
	return string(patch)
}

// Before returns the run that this one followed. Its Seq is 0 if there is none.
func (r Run) Before() (Run, error) {
	if r.Run <= 1 {
		return Run{}, nil
	}
	return r.from.Run(loop.Address{ID: r.ID, Run: r.Run - 1})
}

// Ledger returns the ledger as it stood when the run was read.
func (r Run) Ledger() (loop.Ledger, error) { return r.from.Ledger() }

// Empty reports whether the repository has no state branch.
func (s Snapshot) Empty() bool { return s.tip == "" }
