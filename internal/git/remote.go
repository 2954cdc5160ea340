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

// A RefUpdate moves a ref from Old to New, where "" is no ref at all.
type RefUpdate struct {
	Ref, Old, New string
	Blind         bool // whatever it was
}

// BranchRef returns a branch's full name.
func BranchRef(branch string) string { return "refs/heads/" + branch }

// A RefusedError is an update that arrived and was turned down.
type RefusedError struct{ Detail string }

func (e *RefusedError) Error() string { return "the update was refused: " + e.Detail }

// TimedOut reports whether GitHub gave up on looking for changed workflows in the
// push. Its message blames a permission, but another try often works.
func (e *RefusedError) TimedOut() bool {
	return strings.Contains(e.Detail, "workflow") && strings.Contains(e.Detail, "due to timeout")
}

// OverWorkflow reports whether GitHub refused the push because of a workflow file.
func (e *RefusedError) OverWorkflow() bool {
	return e.TimedOut() || strings.Contains(e.Detail, "to create or update workflow")
}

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

// reach is run for a command that uses the network.
func (r runner) reach(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, networkTimeout, fmt.Errorf("git %s: no answer in %s", args[0], networkTimeout))
	defer cancel()
	out, err := r.run(ctx, args...)
	if failed, ok := errors.AsType[*Error](err); ok {
		for _, sign := range []string{"returned error: 403", "returned error: 401", "Authentication failed", "could not read Username", "' not found"} {
			if strings.Contains(failed.Stderr, sign) {
				return out, fmt.Errorf("%w: %w", ErrDenied, err)
			}
		}
	}
	return out, err
}

// read is call for what can be repeated, and rides out a hiccup.
func (r *Remote) read(ctx context.Context, reach func(token string) error) error {
	for pause := 250 * time.Millisecond; ; pause *= 4 {
		err := r.call(ctx, r.fetching, reach)
		if err == nil || errors.Is(err, ErrDenied) || pause > 4*time.Second {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// ask is read by the git program.
func (r *Remote) ask(ctx context.Context, args ...string) (out string, err error) {
	err = r.read(ctx, func(string) error {
		out, err = r.reach(ctx, args...)
		return err
	})
	return out, err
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

// tipIn finds ref in lines of "SHA<tab>REF".
func tipIn(listing, ref string) string {
	for line := range strings.SplitSeq(listing, "\n") {
		if sha, name, _ := strings.Cut(line, "\t"); name == ref && !strings.Contains(sha, " ") {
			return sha
		}
	}
	return ""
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

// push is a push by the git program.
func (r *Remote) push(ctx context.Context, updates []RefUpdate) error {
	args := []string{"push", "--porcelain", "--atomic", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"}
	var refspecs []string
	for _, u := range updates {
		if u.Blind {
			refspecs = append(refspecs, "+"+u.New+":"+u.Ref)
			continue
		}
		// This is compare-and-swap, and stricter than a plain push, which would
		// also restore commits that a person had just taken off the branch.
		args = append(args, "--force-with-lease="+u.Ref+":"+u.Old)
		refspecs = append(refspecs, u.New+":"+u.Ref)
	}
	out, err := r.reach(ctx, slices.Concat(args, []string{"--", r.url}, refspecs)...)
	return refusal(out, err)
}

// refusal tells a push that the remote turned down from one that never arrived.
func refusal(porcelain string, err error) error {
	failed, ok := errors.AsType[*Error](err)
	if !ok || !strings.Contains(porcelain, "rejected]") {
		return err
	}
	var lines []string
	for line := range strings.SplitSeq(failed.Stderr, "\n") {
		if said, ok := strings.CutPrefix(line, "remote: "); ok && strings.TrimSpace(said) != "" {
			lines = append(lines, strings.TrimSpace(said))
		}
	}
	for line := range strings.SplitSeq(porcelain, "\n") {
		if f := strings.Split(line, "\t"); len(f) == 3 && f[0] == "!" && !strings.Contains(f[2], "(atomic ") {
			_, ref, _ := strings.Cut(f[1], ":")
			lines = append(lines, ref+" "+f[2])
		}
	}
	return &RefusedError{strings.Join(lines, "\n")}
}
