package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// signTime is how long a person has to unlock their key.
const signTime = 2 * time.Minute

// ErrNoIdentity says that git does not know the person's name and address.
var ErrNoIdentity = errors.New("git has no user.name and user.email")

// Signs reports whether the person's git signs commits.
func (c *Clone) Signs(ctx context.Context) bool {
	signs, _ := c.run(ctx, "config", "--type=bool", "commit.gpgSign")
	return signs == "true"
}

// Commit makes a commit of tree as the person, and signs it with their key if sign is set.
func (c *Clone) Commit(ctx context.Context, sign bool, tree, message string, parents ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, signTime, fmt.Errorf("git commit-tree: no answer in %s", signTime))
	defer cancel()
	// An address that git would guess from the machine's name belongs to nobody.
	git := c.prompting().configured("user.useConfigOnly=true", "i18n.commitEncoding=UTF-8")
	args := commitTree(tree, parents)
	if sign {
		args = slices.Insert(args, 1, "--gpg-sign")
	}
	sha, err := git.feed(ctx, message, args...)
	if err != nil {
		if _, unknown := git.run(ctx, "var", "GIT_AUTHOR_IDENT"); unknown != nil && ctx.Err() == nil {
			return "", ErrNoIdentity
		}
	}
	return sha, err
}

// FetchTwin fetches a commit that the remote has made, with the tree and the parents of one that was pushed from here.
// Unlike Fetch it cuts no history.
func (r *Remote) FetchTwin(ctx context.Context, sha, pushed string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.fetch(ctx, r.runner, []string{sha}, []string{pushed}, "--no-tags")
	if err == nil {
		r.whole = append(r.whole, sha)
	}
	return err
}
