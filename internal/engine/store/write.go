package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/git"
)

// chunkSize is where a new file of events begins, so that an append does not
// rewrite a long log.
const chunkSize = 128 << 10

// stage commits a change, and returns the updates that would store it.
func (st *Store) stage(ctx context.Context, before Run, c *Change) ([]git.RefUpdate, error) {
	var files []git.File
	var kept []git.RefUpdate
	var lines []string
	c.countHistory(ctx)
	for _, r := range append([]relative{{before, c.Draft}}, c.kin...) {
		if len(r.New) == 0 {
			continue
		}
		if r.before.Run != r.Run {
			dir, err := c.Snapshot.runDir(r.Address())
			if err != nil {
				return nil, err
			}
			r.before = Run{Dir: dir}
		}
		refs, err := st.keep(ctx, r.before.State, r.State)
		if err != nil {
			return nil, err
		}
		refs = append(refs, st.keepFiles(ctx, r.before.State, r.State)...)
		more, err := st.filesOf(ctx, c.Snapshot, r)
		if err != nil {
			return nil, err
		}
		shelved, freed := st.shelve(ctx, r.before, r.State)
		more, refs = append(more, shelved...), append(refs, freed...)
		c.Ledger.Record(r.before.State, r.State, r.before.Dir, c.Now)
		files, kept, lines = append(files, more...), append(kept, refs...), append(lines, r.message())
	}
	if len(files) == 0 {
		if amended, err := c.amended(); !amended || err != nil {
			return nil, err
		}
	}
	ledger, err := st.ledgerFiles(c)
	if err != nil {
		return nil, err
	}
	commit, err := c.Snapshot.files.Write(ctx, cmp.Or(strings.Join(lines, "\n"), "Update the ledger\n"), append(files, ledger...))
	return slices.Concat([]git.RefUpdate{{Ref: stateRef, Old: c.Snapshot.tip, New: commit}}, kept, c.branches), err
}

// filesOf returns a run's new events, its views and its entry in the index.
func (st *Store) filesOf(ctx context.Context, snap Snapshot, r relative) ([]git.File, error) {
	beside, err := st.patch(ctx, r.before.State, r.State)
	if err != nil {
		return nil, err
	}
	summary, err := summaryOf(r.State)
	if err != nil {
		return nil, err
	}
	beside = append(beside, summary)
	for _, v := range st.Views {
		if text := v.Render(r.State); text != "" {
			beside = append(beside, git.File{Path: v.Name, Data: []byte(text)})
		}
	}
	for _, e := range r.New {
		for _, blob := range loop.Blobs(e.Payload) {
			beside = append(beside, git.File{Path: blob.Path, Blob: blob.ID})
		}
	}
	for i := range beside {
		beside[i].Path = path.Join(r.before.Dir, beside[i].Path)
	}
	events, err := appended(r.before, r.New)
	if err != nil {
		return nil, err
	}
	index, err := snap.index(r.State)
	return slices.Concat(index, beside, []git.File{events}), err
}

func (r relative) message() string {
	types := make([]string, len(r.New))
	for i, e := range r.New {
		types[i] = loop.TypeOf(e.Payload)
	}
	// No "#": GitHub would link "pr-1#2" to an issue.
	return fmt.Sprintf("%s run %d: %s\n", r.ID, r.Run, strings.Join(types, ", "))
}

// appended returns the file that adds events to a run. Stored lines keep their bytes.
func appended(run Run, events []loop.Event) (git.File, error) {
	chunk, data := run.chunk, bytes.Clone(run.chunkData)
	if chunk == 0 || len(data) >= chunkSize {
		chunk, data = chunk+1, nil
	}
	if len(data) > 0 && data[len(data)-1] != '\n' {
		data = append(data, '\n') // an editor saved the file
	}
	for _, e := range events {
		line, err := json.Marshal(e)
		if err != nil {
			return git.File{}, err
		}
		data = append(append(data, line...), '\n')
	}
	return git.File{Path: chunkPath(run.Dir, chunk), Data: data}, nil
}

// index returns the change to the index of live runs. A late write to an older run must not remove its successor.
func (s Snapshot) index(run loop.State) ([]git.File, error) {
	latest, err := s.latest(run.ID)
	if err != nil || run.Run < latest {
		return nil, err
	}
	entry := git.File{}
	if run.Indexed() {
		entry.Data = fmt.Appendf(nil, "%d\n", run.Run)
	}
	entry.Path, err = s.place(liveDir, run.ID)
	return []git.File{entry}, err
}
