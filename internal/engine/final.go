package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/view"
)

// GitHub is the part of its API that gives commits an author, and tells of the rules on branches.
type GitHub interface {
	CreateCommit(ctx context.Context, tree, message string, parents []string) (ghapi.Commit, error)
	Identity(ctx context.Context, login string) (string, error)
	Binding(ctx context.Context, branch string, isNew bool, kinds []string) ([]string, error)
}

// finalCommit returns the delivery that puts the run's verified tree on a branch, as a commit with a real author.
func (e *Engine) finalCommit(ctx context.Context, s loop.State, branch string) (loop.Delivered, error) {
	verified, parents := s.Head(), s.DeliveryParents()
	if len(parents) == 1 && (e.clone == nil && e.GitHub == nil || verified == s.Base) {
		return loop.Delivered{Branch: branch, Commit: verified.SHA}, nil
	}
	made, err := e.authored(ctx, s, parents, content{verified.Tree, view.DeliveryMessage(s)})
	delivered := loop.Delivered{Branch: branch, Commit: made.SHA, From: verified.SHA}
	if made.Author == ghapi.WorkflowBot {
		delivered.Hold = e.holdOnCI(s, branch)
	}
	return delivered, err
}

// A content is what a commit holds, apart from its parents and its author.
type content struct{ tree, message string }

// chain makes commits one on top of another, the first on parents, and returns the last.
func chain(ctx context.Context, parents []string, commits []content, commit func(ctx context.Context, tree, message string, parents ...string) (string, error)) (sha string, err error) {
	for _, c := range commits {
		if sha, err = commit(ctx, c.tree, c.message, parents...); sha == "" || err != nil {
			return "", err
		}
		parents = []string{sha}
	}
	return sha, nil
}

// authored makes a chain of commits that is meant for a branch, and returns the last. Verified work is worth more than
// its author's name, so if that cannot be had, the commits are looptick's own.
func (e *Engine) authored(ctx context.Context, s loop.State, parents []string, commits ...content) (ghapi.Commit, error) {
	return e.authoredCommits.once(fmt.Sprint(parents, commits), func() (made ghapi.Commit, err error) {
		if remote, ok := e.Store.Refs.(*git.Remote); e.clone != nil {
			made.SHA, err = chain(ctx, parents, commits, e.commitAsPerson)
		} else if ok && e.GitHub != nil {
			made, err = e.commitOnGitHub(ctx, s, remote, parents, commits)
		}
		if err != nil {
			e.Observer.Note("warning: the commit is by looptick, and is not signed: " + e.Workspace.Clean(err.Error()))
		} else if made.SHA != "" {
			return made, nil
		}
		sha, err := chain(ctx, parents, commits, e.Store.Repo.Commit)
		return ghapi.Commit{SHA: sha}, err
	})
}

// commitAsPerson returns "" if the person has given git no identity.
func (e *Engine) commitAsPerson(ctx context.Context, tree, message string, parents ...string) (string, error) {
	signs := e.clone.Signs(ctx)
	sha, err := e.clone.Commit(ctx, signs, tree, message, parents...)
	switch {
	case errors.Is(err, git.ErrNoIdentity) && !signs:
		return "", nil
	case err != nil && signs && !errors.Is(err, git.ErrNoIdentity):
		e.Observer.Note("warning: the commit is not signed; `git commit --amend --no-edit` on its branch signs it. " + e.Workspace.Clean(err.Error()))
		return e.clone.Commit(ctx, false, tree, message, parents...)
	}
	return sha, err
}

// commitOnGitHub has GitHub make the commits, which is the only way to a bot's signature. No branch moves here.
func (e *Engine) commitOnGitHub(ctx context.Context, s loop.State, remote *git.Remote, parents []string, commits []content) (made ghapi.Commit, err error) {
	twin, err := e.pushTwin(ctx, s, remote, parents, commits[len(commits)-1])
	if err != nil {
		return made, err
	}
	var credit string
	if len(parents) == 1 {
		credit = e.credit(ctx, s)
	}
	_, err = chain(ctx, parents, commits, func(ctx context.Context, tree, message string, parents ...string) (_ string, err error) {
		made, err = e.GitHub.CreateCommit(ctx, tree, message+credit, parents)
		return made.SHA, err
	})
	if err != nil {
		return made, err
	}
	return made, e.fetchMade(ctx, remote, made, twin)
}

// pushTwin gives GitHub the tree of a commit that it is to make, by pushing an unsigned twin to a ref that nothing
// reads. A batch is its own twin, and has been pushed already.
func (e *Engine) pushTwin(ctx context.Context, s loop.State, remote *git.Remote, parents []string, c content) (verdict.Commit, error) {
	if b := s.Campaign.Batch; b != nil {
		return b.Head(), nil
	}
	sha, err := e.Store.Repo.Commit(ctx, c.tree, c.message, parents...)
	ref := store.BestRef(s) + ".twin"
	if err == nil && c.tree == s.Head().Tree {
		// The delivery replaces the twin at this ref, so that none is left over.
		ref, err = store.DeliveredRef(s), e.Store.Repo.PushLFS(ctx, s.Base.SHA, s.Head().SHA)
	}
	if err == nil {
		err = offer(ctx, remote, git.RefUpdate{Ref: ref, New: sha, Force: true})
	}
	return verdict.Commit{SHA: sha, Tree: c.tree}, err
}

// credit returns the trailer that names whoever asked for the run, or "".
func (e *Engine) credit(ctx context.Context, s loop.State) string {
	if s.Asker() == "" {
		return ""
	}
	who, err := e.GitHub.Identity(ctx, s.Asker())
	if err != nil {
		e.Observer.Note("warning: the commit does not credit whoever asked for it: " + e.Workspace.Clean(err.Error()))
		return ""
	}
	return "Co-authored-by: " + who + "\n"
}

// fetchMade fetches a commit that GitHub has made, and makes sure that it has the tree of its twin.
func (e *Engine) fetchMade(ctx context.Context, remote *git.Remote, made ghapi.Commit, twin verdict.Commit) error {
	if err := remote.FetchTwin(ctx, made.SHA, twin.SHA); err != nil {
		return err
	}
	if got, err := e.Store.Repo.TreeOf(made.SHA); got != twin.Tree {
		return errors.Join(fmt.Errorf("GitHub's commit %s does not have the verified tree", made.SHA), err)
	}
	if e.Bot && !made.Signed {
		e.Observer.Note("warning: GitHub has not signed the commit " + view.Short(made.SHA))
	}
	return nil
}

// offer pushes a ref, and tries again after a failure that may pass.
func offer(ctx context.Context, remote *git.Remote, update git.RefUpdate) (err error) {
	for range 3 {
		err = remote.Update(ctx, []git.RefUpdate{update})
		if refusal, refused := errors.AsType[*git.RefusedError](err); err == nil || refused && !refusal.TimedOut() {
			break
		}
	}
	return err
}
