package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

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

// ask is read by the git program.
func (r *Remote) ask(ctx context.Context, args ...string) (out string, err error) {
	err = r.read(ctx, func(string) error {
		out, err = r.reach(ctx, args...)
		return err
	})
	return out, err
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
