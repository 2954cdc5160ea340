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
	// maxListed is how many MCP loops Status lists.
	maxListed = 20
	// remoteWait bounds the fetch, so that a slow remote does not hold up the whole status.
	remoteWait = 15 * time.Second
)

// A StatusRequest says which repository's loops are wanted.
type StatusRequest struct {
	Cwd    string `json:"cwd,omitempty" jsonschema:"A folder in the repository. By default the server's own."`
	Remote string `json:"remote,omitempty" jsonschema:"The git remote where CI runs. origin by default."`
}

// A Status lists loops. Its notes say which sources could not be read.
type Status struct {
	MCP    []ListedLoop   `json:"mcp_loops"`
	Local  []view.Summary `json:"local_loops"`
	Remote []view.Summary `json:"remote_loops"`
	Notes  []string       `json:"notes,omitempty"`
}

// A ListedLoop summarizes one MCP loop.
type ListedLoop struct {
	LoopID string         `json:"loop_id"`
	State  journal.Status `json:"state"`
	// Owner says which server owns a running loop.
	Owner      string    `json:"owner,omitempty"`
	Task       string    `json:"task"`
	Cwd        string    `json:"cwd"`
	Iterations int       `json:"iter_count"`
	Verified   bool      `json:"verified"`
	Updated    time.Time `json:"updated_at"`
	Parent     string    `json:"parent,omitempty"`
}

// Status lists the MCP loops, and the repository's local and remote runs.
func (s *Session) Status(ctx context.Context, req StatusRequest) (Status, error) {
	out := Status{MCP: []ListedLoop{}, Local: []view.Summary{}, Remote: []view.Summary{}}
	here := journal.Opened{Root: s.Root, Config: foreign.StartConfig{Cwd: req.Cwd}}
	if err := checkFolder(here); err != nil {
		return out, InvalidArgument.With("%v", err)
	}
	s.listFolder(ctx, &out)
	err := inRepository(ctx, here.Dir(), func(clone *git.Clone, repo *git.Repo) error {
		s.listRepository(ctx, &out, clone, repo, cmp.Or(req.Remote, "origin"))
		return nil
	})
	s.note(&out, "No repository's loops are shown", err)
	return out, nil
}

// note adds a note about a source that could not be read. It does nothing if err is nil.
func (s *Session) note(out *Status, what string, err error) {
	if err != nil {
		out.Notes = append(out.Notes, output.Cut(s.Secrets.Redact(what+": "+err.Error()), 600))
	}
}

// listFolder adds the latest MCP loops, and any older ones that this process owns.
func (s *Session) listFolder(ctx context.Context, out *Status) {
	ids, err := s.Folder.IDs()
	s.note(out, "The folder of loops cannot be read", err)
	older := len(ids) - maxListed
	if older > 0 {
		out.Notes = append(out.Notes, fmt.Sprintf("Not shown: %s in %s.", view.Count(older, "older loop"), s.Folder))
	}
	for i, id := range slices.Backward(ids) {
		if i < older && s.find(id) == nil {
			continue
		}
		if listed, err := s.listed(ctx, id); err == nil {
			out.MCP = append(out.MCP, listed)
		} else if !errors.Is(err, journal.ErrNotFound) {
			out.MCP = append(out.MCP, ListedLoop{LoopID: id, State: view.Damaged})
			s.note(out, "The log of "+id+" cannot be read", err)
		}
	}
}

// listRepository adds the runs in a clone, and those on its remote of that name.
func (s *Session) listRepository(ctx context.Context, out *Status, clone *git.Clone, repo *git.Repo, name string) {
	s.note(out, "The local loops cannot be read", summarize(ctx, &store.Store{Repo: repo, Refs: clone}, out, &out.Local, "Local loops"))
	remote, err := clone.Remote(ctx, name)
	if err != nil {
		out.Notes = append(out.Notes, fmt.Sprintf("No loops in CI are shown, as the repository has no remote named %q.", spec.Headline(name, 60)))
		return
	}
	ctx, cancel := context.WithTimeout(ctx, remoteWait)
	defer cancel()
	s.note(out, "The loops on "+name+" cannot be read", summarize(ctx, &store.Store{Repo: repo, Refs: remote, Remote: true}, out, &out.Remote, "Loops on "+name))
}

func (s *Session) listed(ctx context.Context, id string) (ListedLoop, error) {
	var st *journal.State
	if l := s.find(id); l != nil {
		st = l.state()
	} else if r, err := s.Folder.Read(id, nil); err == nil {
		st = r.State
	} else {
		return ListedLoop{}, err
	}
	verified, _ := s.current(ctx, st).Verified()
	return ListedLoop{id, st.Status, s.owner(id, st), spec.Headline(st.Goal(), 200), st.Dir(), st.Iterations, verified, st.Updated, st.Parent}, nil
}

func (s *Session) owner(id string, st *journal.State) string {
	switch {
	case st.Status != journal.Running:
		return ""
	case s.find(id) != nil:
		return "this server"
	case s.Folder.Owned(id):
		return "another server"
	default:
		return "none: it can be recovered"
	}
}

// summarize adds the runs that `looptick status` would list to one of out's lists, and a note on the rest.
func summarize(ctx context.Context, from *store.Store, out *Status, to *[]view.Summary, title string) error {
	now := time.Now()
	listing, err := from.List(ctx, now)
	*to = view.Summaries(listing.Runs, now)
	if rest := listing.NotShown(); rest != "" {
		out.Notes = append(out.Notes, title+": "+rest)
	}
	return err
}
