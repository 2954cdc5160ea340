package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// ErrDenied means that the remote does not accept our credentials.
var ErrDenied = errors.New("the remote denied access")

// networkTimeout keeps a dead connection from holding a lease to its end.
const networkTimeout = 10 * time.Minute

// Credentials yield tokens that may expire.
type Credentials interface {
	Token(ctx context.Context) (string, error)
	// Discard is told of a token that the remote has turned down.
	Discard(token string)
}

// A Remote is a repository that is reached by fetch and push.
type Remote struct {
	runner
	repo    *Repo
	url     string
	wire    *wire // nil where the git program reaches url: in a clone, and for a folder
	depth   []string
	outline bool
	// fetching and pushing are nil where the runner has the credentials, or token is them.
	fetching, pushing Credentials
	token             string

	mu      sync.Mutex      // fetches take turns, as they share the shallow file
	have    map[string]bool // objects that are known to be here whole
	browsed string          // the commit that Browse opened last
}

// Remote reaches url with a token, which is in no file and reaches no other process.
func (r *Repo) Remote(url, token string) *Remote {
	remote := r.RemoteWith(url, nil, nil)
	remote.token = token
	return remote
}

// RemoteWith is Remote with tokens that are asked for at each use.
func (r *Repo) RemoteWith(url string, fetching, pushing Credentials) *Remote {
	remote := &Remote{runner: r.runner, repo: r, url: url, depth: []string{"--depth=1"}, fetching: fetching, pushing: pushing, have: map[string]bool{}}
	if strings.HasPrefix(url, "http") {
		remote.wire = &wire{url: url}
	}
	return remote
}

// tokenUser is the name that goes with a token.
const tokenUser = "x-access-token"

// Remote reaches one of the clone's remotes with the person's own credentials.
// It fetches whole histories, so that a full clone stays full.
func (c *Clone) Remote(ctx context.Context, name string) (*Remote, error) {
	names, err := c.Remotes(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(names, name) {
		return nil, fmt.Errorf("this repository has no remote named %q; add it with `git remote add`, or name another with --remote=NAME", name)
	}
	git := c.runner
	git.prompts = true
	return &Remote{runner: git, url: name, have: map[string]bool{}}, nil
}

// call reaches the remote with a token, and once more if that has been revoked.
func (r *Remote) call(ctx context.Context, as Credentials, reach func(token string) error) error {
	if as == nil {
		return reach(r.token)
	}
	for again := true; ; again = false {
		token, err := as.Token(ctx)
		if err != nil {
			return err
		}
		if err = reach(token); !again || !errors.Is(err, ErrDenied) {
			return err
		}
		as.Discard(token)
	}
}

// maxBusyWait keeps a read's three pauses under the two minutes for which a runner may be held.
const maxBusyWait = 30 * time.Second

// read is call for what can be repeated, and rides out a hiccup.
func (r *Remote) read(ctx context.Context, reach func(token string) error) error {
	for pause := 250 * time.Millisecond; ; pause *= 4 {
		err := r.call(ctx, r.fetching, reach)
		busy, _ := errors.AsType[busyError](err)
		if err == nil || errors.Is(err, ErrDenied) || pause > 4*time.Second || busy.wait > maxBusyWait {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(max(pause, busy.wait)):
		}
	}
}

// Tip returns the commit that a ref points at, or "".
func (r *Remote) Tip(ctx context.Context, ref string) (string, error) {
	if r.wire != nil {
		sha, _, err := r.lsRefs(ctx, ref)
		return sha, err
	}
	args := []string{"ls-remote", r.url, ref}
	if strings.HasPrefix(ref, BranchRef("")) {
		// Without this the server lists every pull request's ref too.
		args = slices.Insert(args, 1, "--heads")
	}
	out, err := r.ask(ctx, args...)
	return tipIn(out, ref), err
}

// Default returns the default branch and its tip, which is "" in an empty repository.
func (r *Remote) Default(ctx context.Context) (branch, tip string, err error) {
	if r.wire != nil {
		tip, branch, err = r.lsRefs(ctx, "HEAD")
		return strings.TrimPrefix(branch, BranchRef("")), tip, err
	}
	out, err := r.ask(ctx, "ls-remote", "--symref", r.url, "HEAD")
	first, _, _ := strings.Cut(out, "\t")
	return strings.TrimPrefix(first, "ref: "+BranchRef("")), tipIn(out, "HEAD"), err
}

var fetch = []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"}

// Fetch makes a commit's objects available. It writes no ref.
func (r *Remote) Fetch(ctx context.Context, sha string) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.have[sha] {
		return nil
	}
	switch {
	case r.wire == nil:
		_, err = r.ask(ctx, slices.Concat(fetch, r.depth, []string{"--", r.url, sha})...)
	case r.outline:
		err = r.download(ctx, []string{sha}, "deepen 1", "filter blob:none")
	default:
		err = r.download(ctx, []string{sha}, "deepen 1")
	}
	r.have[sha] = err == nil
	return err
}

// Update moves all the refs, or none, in one push.
func (r *Remote) Update(ctx context.Context, updates []RefUpdate) error {
	push := r.push
	if r.wire != nil {
		push = r.send
	}
	if err := push(ctx, updates); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, u := range updates {
		r.have[u.New] = true
	}
	return nil
}
