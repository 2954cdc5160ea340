package engine

import (
	"context"
	"errors"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/verify/guard"
	"github.com/looptick/looptick/internal/view"
	"github.com/looptick/looptick/internal/workspace"
)

// A refusedError lists the rules that an attempt broke. The attempt's commit may hold a secret, so it is never stored.
type refusedError []verdict.Breach

func (refusedError) Error() string { return "the attempt broke a rule" }

// commitTime bounds git's wait on something that the agent left, such as a named pipe called .gitignore.
const commitTime = 5 * time.Minute

// collect turns the agent's changes into one commit on the run's base, so that the commit that is verified is the one
// that is delivered. It records the commit and its changes in done.
func (e *Engine) collect(ctx context.Context, s loop.State, from start, index *git.Index, box *sandbox.Box, done *loop.Executed) error {
	ctx, cancel := context.WithTimeout(ctx, commitTime)
	defer cancel()
	g, err := e.Verifier.Guard(ctx, e.project(s))
	if err != nil {
		return err
	}
	var breaches []verdict.Breach
	changes, leftOut, err := index.Changes(ctx, guard.MaxChange)
	if large, ok := errors.AsType[*git.TooLargeError](err); ok {
		// The commit of this attempt only names the file, so that none of it is stored.
		var blob string
		blob, err = e.Repo.WriteBlob(ctx, []byte(large.Error()+"\n"))
		changes = []git.Change{{Path: large.Largest, New: git.Entry{Mode: git.ModeFile, SHA: blob}}}
		breaches = []verdict.Breach{g.TooLarge(large.Largest)}
	}
	if err != nil {
		return verdict.Fault{Message: e.Workspace.Clean("What the agent left cannot be committed: " + err.Error())}
	}
	for _, left := range leftOut[:min(len(leftOut), workspace.MaxPaths)] {
		done.LeftOut = append(done.LeftOut, verdict.Breach{Path: output.Cut(e.Workspace.SecretsOf(s.Def).Redact(left.Path), maxName), Rule: left.Why})
	}
	tree, err := e.Repo.Apply(ctx, from.edited.Tree, changes)
	if done.Commit = s.Head(); tree == from.commit.Tree || tree == s.Head().Tree || err != nil {
		return err
	}
	done.Commit.Tree = tree
	if done.Commit.SHA, err = e.Repo.Commit(ctx, tree, view.CommitMessage(s, done.Attempt), s.Base.SHA); err != nil {
		return err
	}
	if done.Changes, err = e.changes(ctx, from.commit.SHA, done.Commit.SHA); err != nil {
		return err
	}
	if len(breaches) == 0 {
		if done.Diff, err = e.keepDiff(ctx, s, from.commit.Tree, tree); err != nil {
			return err
		}
		breaches, err = g.Breaches(ctx, done.Commit.SHA)
	}
	if len(breaches) == 0 && err == nil {
		breaches, err = g.Outside(ctx, done.Commit.SHA, box.Owns)
	}
	if len(breaches) > 0 {
		return refusedError(breaches)
	}
	return err
}
