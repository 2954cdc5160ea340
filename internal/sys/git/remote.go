package git

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Remote is a repository that is reached by fetch and push.
type Remote struct {
	runner
	name string
	// Fetches go into either a private repository or a person's clone.
	repo  *Repo
	clone *Clone

	url   string
	login login

	mu sync.Mutex // fetches take turns, as they share the shallow file
	// whole lists the commits whose blobs are all present, and blobless those whose blobs may be missing.
	whole, blobless []string
	deep            []string // the commits whose history was fetched
}

// Tip returns the commit that a ref points at, or "".
func (r *Remote) Tip(ctx context.Context, ref string) (string, error) {
	args := []string{"ls-remote", r.name, ref}
	if strings.HasPrefix(ref, BranchRef("")) {
		// Without this the server lists every pull request's ref too.
		args = slices.Insert(args, 1, "--heads")
	}
	out, err := r.read(ctx, r.runner, "", args...)
	return tipIn(out, ref), err
}

// Branches lists the remote's branches.
func (r *Remote) Branches(ctx context.Context) (Branches, error) {
	out, err := r.read(ctx, r.runner, "", "ls-remote", "--heads", r.name)
	return branchesIn(out), err
}

// Under returns the names of the refs in folders such as "refs/heads/topic/".
func (r *Remote) Under(ctx context.Context, folders ...string) (refs []string, err error) {
	out, err := r.read(ctx, r.runner, "", "ls-remote", "--refs", r.name)
	for line := range strings.SplitSeq(out, "\n") {
		if _, ref, _ := strings.Cut(line, "\t"); slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(ref, folder) }) {
			refs = append(refs, ref)
		}
	}
	return refs, err
}

// Default returns the default branch and its tip, which is "" in an empty repository.
func (r *Remote) Default(ctx context.Context) (branch, tip string, err error) {
	out, err := r.read(ctx, r.runner, "", "ls-remote", "--symref", r.name, "HEAD")
	if first, _, _ := strings.Cut(out, "\t"); strings.HasPrefix(first, "ref: ") {
		branch = strings.TrimPrefix(first, "ref: "+BranchRef(""))
	}
	return branch, tipIn(out, "HEAD"), err
}

// read runs an idempotent command, and retries transient failures with a back-off.
func (r *Remote) read(ctx context.Context, git runner, stdin string, args ...string) (string, error) {
	for pause := 250 * time.Millisecond; ; pause *= 4 {
		out, err := r.login.call(ctx, r.login.fetching, git, stdin, args...)
		if err == nil || errors.Is(err, ErrDenied) || errors.Is(err, ErrIncomplete) || pause > 4*time.Second {
			return out, err
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// fetchCommand takes its refspecs or ids on standard input.
var fetchCommand = []string{"fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules", "--stdin"}

// noNegotiation keeps git from telling the server of any commit that it has.
const noNegotiation = "fetch.negotiationAlgorithm=noop"

// fetch fetches wanted into the private repository. The server omits the objects of known commits, so known must have
// no blobless commit unless the fetch is filtered.
func (r *Remote) fetch(ctx context.Context, git runner, wanted, known []string, flags ...string) error {
	if len(known) == 0 {
		git = git.configured(noNegotiation)
	}
	for _, commit := range known[max(0, len(known)-maxKnown):] {
		flags = append(flags, "--negotiation-tip="+commit)
	}
	_, err := r.read(ctx, git, lines(wanted), slices.Concat(fetchCommand, flags, []string{r.name})...)
	return err
}

// maxKnown is how many of the latest commits a fetch tells the server of.
const maxKnown = 8

// Fetch makes a commit's files available. It writes no ref. A private repository
// gets no history, and a clone all of it, so that a full clone stays full.
func (r *Remote) Fetch(ctx context.Context, sha string) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case slices.Contains(r.whole, sha):
		return nil
	case r.clone == nil:
		// A shallow fetch may truncate a history that was fetched before.
		r.deep, err = nil, r.fetch(ctx, r.runner, []string{sha}, r.whole, "--no-tags", "--depth=1")
	default:
		if _, err = r.read(ctx, r.runner, sha+"\n", slices.Concat(fetchCommand, []string{"--no-tags", r.name})...); err == nil {
			err = r.clone.Fetch(ctx, sha)
		}
	}
	if err == nil {
		r.whole = append(r.whole, sha)
	}
	return err
}

// Update moves all the refs, or none, in one push.
func (r *Remote) Update(ctx context.Context, updates []RefUpdate) error {
	args := []string{"push", "--porcelain", "--atomic", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"}
	var refspecs []string
	for _, u := range updates {
		if u.Force {
			refspecs = append(refspecs, "+"+u.New+":"+u.Ref)
			continue
		}
		// This is compare-and-swap, and stricter than a plain push, which would
		// also restore commits that a person had just taken off the branch.
		args = append(args, "--force-with-lease="+u.Ref+":"+u.Old)
		refspecs = append(refspecs, u.New+":"+u.Ref)
	}
	if out, err := r.login.call(ctx, r.login.pushing, r.runner, "", slices.Concat(args, []string{"--", r.name}, refspecs)...); err != nil {
		return refusal(out, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, u := range updates {
		switch {
		case u.New == "":
		case r.clone != nil:
			r.whole = append(r.whole, u.New)
		default:
			// A commit whose parent is blobless may lack blobs too.
			r.blobless = append(r.blobless, u.New)
		}
	}
	return nil
}

// outages are what GitHub says when it rejects a push because of a failure of its own.
var outages = []string{"fatal error in commit_refs", "Internal Server Error"}

// refusal returns a RefusedError if the remote rejected the push for what it holds, and err otherwise.
func refusal(porcelain string, err error) error {
	failed, ok := errors.AsType[*Error](err)
	if !ok || !strings.Contains(porcelain, "rejected]") ||
		slices.ContainsFunc(outages, func(sign string) bool { return strings.Contains(failed.Stderr+porcelain, sign) }) {
		return err
	}
	var said []string
	for line := range strings.SplitSeq(failed.Stderr, "\n") {
		if remark, ok := strings.CutPrefix(line, "remote: "); ok && strings.TrimSpace(remark) != "" {
			said = append(said, strings.TrimSpace(remark))
		}
	}
	for line := range strings.SplitSeq(porcelain, "\n") {
		if f := strings.Split(line, "\t"); len(f) == 3 && f[0] == "!" && !strings.Contains(f[2], "(atomic ") {
			_, ref, _ := strings.Cut(f[1], ":")
			said = append(said, ref+" "+f[2])
		}
	}
	return &RefusedError{strings.Join(said, "\n")}
}
