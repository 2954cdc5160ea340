package engine

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/workflow"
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
	made, err := e.authored(ctx, s, verified.Tree, view.DeliveryMessage(s), parents...)
	delivered := loop.Delivered{Branch: branch, Commit: made.SHA, From: verified.SHA}
	if made.Author == ghapi.WorkflowBot {
		delivered.Hold = e.holdOnCI(s, branch)
	}
	return delivered, err
}

// authored makes a commit that is meant for a branch. Verified work is worth more than its author's name, so if that cannot be
// had, the commit is looptick's own. An update may be decided several times, and asks for a signature only once.
func (e *Engine) authored(ctx context.Context, s loop.State, tree, message string, parents ...string) (made ghapi.Commit, err error) {
	key := fmt.Sprint(tree, parents, message)
	if earlier, ok := e.made.Load(key); ok {
		return earlier.(ghapi.Commit), nil
	}
	if remote, ok := e.Store.Refs.(*git.Remote); e.clone != nil {
		made.SHA, err = e.commitAsPerson(ctx, tree, message, parents)
	} else if ok && e.GitHub != nil {
		made, err = e.commitOnGitHub(ctx, s, remote, tree, message, parents)
	}
	if err != nil {
		e.Observer.Note("warning: the commit is by looptick, and is not signed: " + e.Workspace.Clean(err.Error()))
	}
	if made.SHA == "" {
		if made.SHA, err = e.Store.Repo.Commit(ctx, tree, message, parents...); err != nil {
			return made, err
		}
	}
	e.made.Store(key, made)
	return made, nil
}

func (e *Engine) commitAsPerson(ctx context.Context, tree, message string, parents []string) (string, error) {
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

// commitOnGitHub has GitHub make the commit, which is the only way to a bot's signature. GitHub first needs the tree, so an
// unsigned twin is pushed to a ref that nothing reads. No branch moves here.
func (e *Engine) commitOnGitHub(ctx context.Context, s loop.State, remote *git.Remote, tree, message string, parents []string) (ghapi.Commit, error) {
	twin, err := e.Store.Repo.Commit(ctx, tree, message, parents...)
	ref := store.BestRef(s) + ".twin"
	if err == nil && tree == s.Head().Tree {
		// The delivery replaces the twin at this ref, so that none is left over.
		ref, err = store.DeliveredRef(s), e.Store.Repo.PushLFS(ctx, s.Base.SHA, s.Head().SHA)
	}
	if err != nil {
		return ghapi.Commit{}, err
	}
	if err := offer(ctx, remote, git.RefUpdate{Ref: ref, New: twin, Force: true}); err != nil {
		return ghapi.Commit{}, err
	}
	if len(parents) == 1 {
		message += e.credit(ctx, s)
	}
	made, err := e.GitHub.CreateCommit(ctx, tree, message, parents)
	if err == nil {
		err = e.fetchMade(ctx, remote, made, verdict.Commit{SHA: twin, Tree: tree})
	}
	if err != nil {
		return ghapi.Commit{}, err
	}
	return made, nil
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

// holdOnCI says what keeps the repository's workflows from a commit that the workflow's own token pushes to a branch. Their
// runs appear only later, so it reads their files.
func (e *Engine) holdOnCI(s loop.State, branch string) (hold loop.Hold) {
	base := s.Origin.Target
	if branch != s.Origin.Branch {
		base = s.Origin.Follows()
	}
	// A pull request that the App opens starts its workflows as a person's does.
	openedByApp := s.LeftToApp() && branch != s.Origin.Branch && s.Pull.Number == 0
	names, _ := e.Store.Repo.ReadDir(s.Head().SHA, workflow.Dir)
	for _, name := range slices.DeleteFunc(names, func(name string) bool {
		return name == s.Origin.Workflow || !strings.HasSuffix(name, ".yml") && !strings.HasSuffix(name, ".yaml")
	}) {
		data, _ := e.Store.Repo.ReadFile(s.Head().SHA, path.Join(workflow.Dir, name), spec.MaxSize)
		switch file, _ := workflow.Parse(data); { // GitHub does not run one that cannot be read.
		case file.RunsOnPull(base) && openedByApp:
			return ""
		case file.RunsOnPull(base):
			return loop.AwaitsApproval
		case file.RunsOnPush(branch):
			hold = loop.NotStarted
		}
	}
	return hold
}
