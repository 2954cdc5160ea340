package coordinate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/output"
	"github.com/looptick/looptick/internal/spec"
	"github.com/looptick/looptick/internal/spec/foreign"
	"github.com/looptick/looptick/internal/store"
	"github.com/looptick/looptick/internal/store/folder"
	"github.com/looptick/looptick/internal/view"
)

const (
	// maxListed is how many of the folder's loops are shown.
	maxListed = 20
	// remoteWait keeps a status quick when the remote is not.
	remoteWait = 15 * time.Second
)

// A Survey says which repository's loops are wanted.
type Survey struct {
	Cwd    string `json:"cwd,omitempty" jsonschema:"A folder in the repository. By default the server's own."`
	Remote string `json:"remote,omitempty" jsonschema:"The git remote where CI runs. origin by default."`
}

// A Status lists loops. Notes say what could not be looked at.
type Status struct {
	Hosted []Listed       `json:"mcp_loops"`
	Local  []view.Summary `json:"local_loops"`
	Remote []view.Summary `json:"remote_loops"`
	Notes  []string       `json:"notes,omitempty"`
}

// A Listed is one of the folder's loops.
type Listed struct {
	LoopID string         `json:"loop_id"`
	State  loop.HostState `json:"state"`
	// Owner says who has a running loop.
	Owner      string    `json:"owner,omitempty"`
	Task       string    `json:"task"`
	Cwd        string    `json:"cwd"`
	Iterations int       `json:"iter_count"`
	Verified   bool      `json:"verified"`
	Updated    time.Time `json:"updated_at"`
	Parent     string    `json:"parent,omitempty"`
}

// Status lists the folder's loops, and the repository's.
func (c *Coordinator) Status(ctx context.Context, ask Survey) (Status, error) {
	s := Status{Hosted: []Listed{}, Local: []view.Summary{}, Remote: []view.Summary{}}
	note := func(what string, err error) {
		if err != nil {
			s.Notes = append(s.Notes, output.Cut(c.Secrets.Redact(what+": "+err.Error()), 600))
		}
	}
	ids, err := c.Folder.IDs()
	note("The folder of loops cannot be read", err)
	if older := len(ids) - maxListed; older > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("Not shown: %s in %s.", view.Count(older, "older loop"), c.Folder))
	}
	for i, id := range slices.Backward(ids) {
		if i < len(ids)-maxListed && c.find(id) == nil {
			continue
		}
		if listed, err := c.listed(id); err == nil {
			s.Hosted = append(s.Hosted, listed)
		} else if !errors.Is(err, folder.ErrNotFound) {
			note("A loop is left out", err)
		}
	}

	here := loop.Opened{Root: c.Root, Config: foreign.StartConfig{Cwd: ask.Cwd}}
	if err := isFolder(here); err != nil {
		return s, InvalidArgument.With("%v", err)
	}
	note("No repository's loops are shown", inRepository(ctx, here.Dir(), func(clone *git.Clone, repo *git.Repo) error {
		note("The local loops cannot be read", summarize(ctx, &store.Store{Repo: repo, Refs: clone}, &s.Local))
		name := cmp.Or(ask.Remote, "origin")
		remote, err := clone.Remote(ctx, name)
		if err != nil {
			s.Notes = append(s.Notes, fmt.Sprintf("No loops in CI are shown, as the repository has no remote named %q.", spec.Headline(name, 60)))
			return nil
		}
		brief, cancel := context.WithTimeout(ctx, remoteWait)
		defer cancel()
		note("The loops on "+name+" cannot be read", summarize(brief, &store.Store{Repo: repo, Refs: remote, Remote: true}, &s.Remote))
		return nil
	}))
	return s, nil
}

func (c *Coordinator) listed(id string) (Listed, error) {
	var h *loop.Hosted
	owner := "this server"
	if l := c.find(id); l != nil {
		h = l.state()
	} else if r, err := c.Folder.Read(id, nil); err != nil {
		return Listed{}, err
	} else if h, owner = r.Hosted, "none: it can be recovered"; c.Folder.Owned(id) {
		owner = "another server"
	}
	if h.State != loop.HostRunning {
		owner = ""
	}
	verified, _ := h.Verified()
	return Listed{id, h.State, owner, spec.Headline(h.Goal(), 200), h.Dir(), h.Iterations, verified, h.Updated, h.Parent}, nil
}

// summarize adds the runs that `looptick status` would list.
func summarize(ctx context.Context, from *store.Store, to *[]view.Summary) error {
	now := time.Now()
	lines, runs, err := from.Listed(ctx, now, true)
	for _, line := range lines {
		*to = append(*to, view.Summarize(runs[line.ID], now))
	}
	return err
}
