package store

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/loop"
)

// PatchFile holds a run's best work, beside its events.
const PatchFile = "best.patch"

// A View is a file that is rendered from a run's state, and lies beside its events.
type View struct {
	File   string
	Render func(loop.State) string // "" for no file
}

// chunkSize is where a new file of events begins, so that an append does not
// rewrite a long log.
const chunkSize = 128 << 10

// stage commits a change, and returns the updates that would store it.
func (st *Store) stage(ctx context.Context, before Run, c *Change) ([]git.RefUpdate, error) {
	if len(c.New) == 0 {
		files, err := st.ledgerFiles(c)
		if len(files) == 0 || err != nil {
			return nil, err
		}
		commit, err := st.Repo.Write(ctx, c.Snapshot.tip, "Update the ledger\n", files)
		return []git.RefUpdate{{Ref: stateRef, Old: c.Snapshot.tip, New: commit}}, err
	}
	if before.Run != c.Run {
		dir, err := c.Snapshot.runDir(c.Address())
		if err != nil {
			return nil, err
		}
		before = Run{Dir: dir}
	}
	events, err := appended(before, c.New)
	if err != nil {
		return nil, err
	}
	index, err := c.index()
	if err != nil {
		return nil, err
	}
	if err := st.attachPatch(ctx, before.State, c); err != nil {
		return nil, err
	}
	for _, v := range st.Views {
		if text := v.Render(c.State); text != "" {
			c.Attach(v.File, []byte(text))
		}
	}
	c.Ledger.Record(before.State, c.State, before.Dir, c.Now)
	ledger, err := st.ledgerFiles(c)
	if err != nil {
		return nil, err
	}
	files := slices.Concat(index, ledger, []git.File{events})
	for _, f := range c.files {
		files = append(files, git.File{Path: path.Join(before.Dir, f.Path), Data: f.Data})
	}
	for _, e := range c.New {
		for _, blob := range loop.Blobs(e.Payload) {
			files = append(files, git.File{Path: path.Join(before.Dir, blob.Path), Blob: blob.ID})
		}
	}

	types := make([]string, len(c.New))
	for i, e := range c.New {
		types[i] = e.Payload.Type()
	}
	// No "#": GitHub would link "pr-1#2" to an issue.
	message := fmt.Sprintf("%s run %d: %s\n", c.ID, c.Run, strings.Join(types, ", "))
	commit, err := st.Repo.Write(ctx, c.Snapshot.tip, message, files)
	if err != nil {
		return nil, err
	}
	kept, err := st.keep(ctx, before.State, c.State)
	return slices.Concat([]git.RefUpdate{{Ref: stateRef, Old: c.Snapshot.tip, New: commit}}, kept, c.branches), err
}

// appended returns the file that adds events to a run. Stored lines keep their bytes.
func appended(run Run, events []loop.Event) (git.File, error) {
	chunk, data := run.chunk, bytes.Clone(run.chunkData)
	if chunk == 0 || len(data) >= chunkSize {
		chunk, data = chunk+1, nil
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

// index returns the change to the index of live runs. A late write to an older
// run must not take its successor out.
func (c *Change) index() ([]git.File, error) {
	latest, err := c.Snapshot.latest(c.ID)
	if err != nil || c.Run < latest {
		return nil, err
	}
	entry := git.File{}
	if c.Indexed() {
		entry.Data = fmt.Appendf(nil, "%d\n", c.Run)
	}
	entry.Path, err = c.Snapshot.place(liveDir, c.ID)
	return []git.File{entry}, err
}
