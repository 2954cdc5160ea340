package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/mcp/journal"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/output"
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
	State  journal.Status `json:"state"`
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
	here := journal.Opened{Root: c.Root, Config: foreign.StartConfig{Cwd: ask.Cwd}}
	if err := isFolder(here); err != nil {
		return s, InvalidArgument.With("%v", err)
	}
	c.listFolder(&s)
	err := inRepository(ctx, here.Dir(), func(clone *git.Clone, repo *git.Repo) error {
		c.listRepository(ctx, &s, clone, repo, cmp.Or(ask.Remote, "origin"))
		return nil
	})
	c.note(&s, "No repository's loops are shown", err)
	return s, nil
}

// note says what a status lacks, if there was an error.
func (c *Coordinator) note(s *Status, what string, err error) {
	if err != nil {
		s.Notes = append(s.Notes, output.Cut(c.Secrets.Redact(what+": "+err.Error()), 600))
	}
}

// listFolder adds the latest hosted loops, and any older one that this process has.
func (c *Coordinator) listFolder(s *Status) {
	ids, err := c.Folder.IDs()
	c.note(s, "The folder of loops cannot be read", err)
	older := len(ids) - maxListed
	if older > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("Not shown: %s in %s.", view.Count(older, "older loop"), c.Folder))
	}
	for i, id := range slices.Backward(ids) {
		if i < older && c.find(id) == nil {
			continue
		}
		if listed, err := c.listed(id); err == nil {
			s.Hosted = append(s.Hosted, listed)
		} else if !errors.Is(err, journal.ErrNotFound) {
			s.Hosted = append(s.Hosted, Listed{LoopID: id, State: view.Damaged})
			c.note(s, "The log of "+id+" cannot be read", err)
		}
	}
}

// listRepository adds the runs in a clone, and those on its remote of that name.
func (c *Coordinator) listRepository(ctx context.Context, s *Status, clone *git.Clone, repo *git.Repo, name string) {
	c.note(s, "The local loops cannot be read", summarize(ctx, &store.Store{Repo: repo, Refs: clone}, &s.Local))
	remote, err := clone.Remote(ctx, name)
	if err != nil {
		s.Notes = append(s.Notes, fmt.Sprintf("No loops in CI are shown, as the repository has no remote named %q.", spec.Headline(name, 60)))
		return
	}
	ctx, cancel := context.WithTimeout(ctx, remoteWait)
	defer cancel()
	c.note(s, "The loops on "+name+" cannot be read", summarize(ctx, &store.Store{Repo: repo, Refs: remote, Remote: true}, &s.Remote))
}

func (c *Coordinator) listed(id string) (Listed, error) {
	var h *journal.State
	if l := c.find(id); l != nil {
		h = l.state()
	} else if r, err := c.Folder.Read(id, nil); err == nil {
		h = r.State
	} else {
		return Listed{}, err
	}
	verified, _ := h.Verified()
	return Listed{id, h.Status, c.owner(id, h), spec.Headline(h.Goal(), 200), h.Dir(), h.Iterations, verified, h.Updated, h.Parent}, nil
}

func (c *Coordinator) owner(id string, h *journal.State) string {
	switch {
	case h.Status != journal.Running:
		return ""
	case c.find(id) != nil:
		return "this server"
	case c.Folder.Owned(id):
		return "another server"
	default:
		return "none: it can be recovered"
	}
}

// summarize adds the runs that `looptick status` would list.
func summarize(ctx context.Context, from *store.Store, to *[]view.Summary) error {
	now := time.Now()
	runs, err := from.List(ctx, now)
	*to = view.Summaries(runs, now)
	return err
}
