package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/view"
)

// A Run is a run as it is stored.
type Run struct {
	loop.State
	Events []loop.Event
	// Dir is the run's folder in the state branch.
	Dir string

	from      Snapshot
	chunk     int    // the number of the last file of events
	chunkData []byte // that file's content
}

var chunkName = lazyregexp.MustCompile(`^[0-9]+\.jsonl$`)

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
	// An editor may have left a backup there.
	chunks = slices.DeleteFunc(chunks, func(name string) bool { return !chunkName.MatchString(name) })
	if len(chunks) == 0 || err != nil {
		return run, err
	}
	run = s.recall(run)
	for run.chunk < len(chunks) {
		if err := s.readChunk(&run); err != nil {
			return run, err
		}
	}
	if run.State, err = loop.FoldOnto(run.State, run.Events[run.Seq:]); err != nil {
		return run, damaged(fmt.Errorf("%s/events: %w", run.Dir, err))
	}
	if run.ID != at.ID || run.Run != at.Run {
		return run, damaged(fmt.Errorf("%s holds the log of %s", run.Dir, run.Name()))
	}
	s.remember(run)
	return run, nil
}

func (s Snapshot) readChunk(run *Run) (err error) {
	run.chunk++
	file := chunkPath(run.Dir, run.chunk)
	if run.chunkData, err = s.files.ReadFile(file); errors.Is(err, fs.ErrNotExist) {
		return damaged(err)
	} else if err != nil {
		return err
	}
	run.Events, err = appendEvents(run.Events, file, run.chunkData)
	return err
}

// appendEvents decodes the content of a file of events.
func appendEvents(events []loop.Event, file string, data []byte) ([]loop.Event, error) {
	number := 0
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		e, err := decode(line)
		if err != nil {
			return events, damaged(fmt.Errorf("%s:%d: %w", file, number, err))
		}
		events = append(events, e)
	}
	return events, nil
}

// errDamaged marks an error in the branch's content, as opposed to one in reaching it.
var errDamaged = errors.New("the log in the branch " + Branch + " cannot be read")

func damaged(err error) error {
	return fmt.Errorf("%w: %w; if it was edited, revert that commit", errDamaged, err)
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
	patch, _ := r.File(view.PatchFile)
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
func (r Run) Ledger() (ledger.Ledger, error) { return r.from.Ledger() }

// After returns the run that followed this one. Its Seq is 0 if there is none.
func (r Run) After() (Run, error) { return r.from.Run(loop.Address{ID: r.ID, Run: r.Run + 1}) }

// ChildRuns returns a run's children, as they stood when it was read.
func (r Run) ChildRuns(records []loop.Child) (children []Run, err error) {
	for _, record := range records {
		child, err := r.from.Run(r.AddressOf(record.Number))
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	return children, nil
}
