package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// commit makes a commit that GitHub has never seen, with a file `note` and any others.
func (c *clone) commit(ctx context.Context, parent string, files ...git.File) (string, error) {
	return c.repo.Write(ctx, parent, "Try looptick\n", append(files, git.File{Path: "note", Data: []byte(rand.Text())}))
}

// start pushes a scratch branch that shares no history with the repository's own.
func (c *clone) start(ctx context.Context, name string, files ...git.File) (string, error) {
	commit, err := c.commit(ctx, "", files...)
	if err != nil {
		return "", err
	}
	return commit, c.refs.set(ctx, c.refs.head(name), "", commit)
}

func (t *trial) ownRefs(ctx context.Context) (string, error) {
	first, err1 := t.commit(ctx, "")
	second, err2 := t.commit(ctx, "")
	if err := cmp.Or(err1, err2); err != nil {
		return "", err
	}
	ref, old := t.refs.ref("own"), ""
	for _, commit := range []string{first, second, ""} {
		if err := cmp.Or(t.refs.set(ctx, ref, old, commit), t.refs.expect(ctx, ref, commit)); err != nil {
			return "", err
		}
		old = commit
	}
	return ref, nil
}

// race has several writers swap one branch, each with a ref of its own in the same push. Git itself stops a writer that
// sees the branch moved, so only a refusal by the server shows that the server compares.
func (t *trial) race(ctx context.Context) (string, error) {
	const writers, rounds = 4, 10
	tip, err := t.start(ctx, "race")
	for round := 0; round < rounds && err == nil; round++ {
		commits, results := make([]string, writers), make([]error, writers)
		side := func(i int) string { return t.refs.ref(fmt.Sprintf("race-%d-%d", round, i)) }
		for i := range commits {
			if commits[i], err = t.commit(ctx, tip); err != nil {
				return "", err
			}
		}
		var pushes sync.WaitGroup
		for i, commit := range commits {
			pushes.Go(func() {
				results[i] = t.refs.Update(ctx, []git.RefUpdate{{Ref: t.refs.head("race"), Old: tip, New: commit}, {Ref: side(i), New: commit}})
			})
		}
		pushes.Wait()
		won, byServer := 0, ""
		for i, result := range results {
			want := ""
			if result == nil {
				won, tip, want = won+1, commits[i], commits[i]
			} else if refusal, ok := errors.AsType[*git.RefusedError](result); ok && !strings.Contains(refusal.Detail, "(stale info)") {
				byServer = result.Error()
			}
			err = errors.Join(err, t.refs.expect(ctx, side(i), want))
		}
		if won != 1 {
			return "", errors.Join(fmt.Errorf("%d of %d pushes won", won, writers), errors.Join(results...))
		}
		if err = errors.Join(err, t.refs.expect(ctx, t.refs.head("race"), tip)); byServer != "" {
			return fmt.Sprintf("1 of %d won; %s", writers, byServer), err
		}
	}
	return "", cmp.Or(err, errors.New("no two pushes overlapped, so the server was not put to the test; run the trial again"))
}

func (t *trial) atomic(ctx context.Context) (string, error) {
	// No event starts this workflow, should GitHub take it.
	const idle = "on: workflow_call\njobs: {idle: {runs-on: ubuntu-latest, steps: [{run: 'true'}]}}\n"
	plain, err1 := t.commit(ctx, "")
	changed, err2 := t.commit(ctx, "", git.File{Path: path.Join(workflow.Dir, t.refs.loopID()+".yml"), Data: []byte(idle)})
	if err := cmp.Or(err1, err2); err != nil {
		return "", err
	}
	err := t.refs.Update(ctx, []git.RefUpdate{{Ref: t.refs.head("plain"), New: plain}, {Ref: t.refs.head("workflow"), New: changed}})
	refusal, refused := errors.AsType[*git.RefusedError](err)
	if !refused || !refusal.OverWorkflow() {
		return "", cmp.Or(err, errors.New("GitHub took the push"))
	}
	return refusal.Detail, t.refs.expect(ctx, t.refs.head("plain"), "")
}

// fetchByID reads a commit that is no ref's tip, as a tick does when another has written since it looked.
func (t *trial) fetchByID(ctx context.Context) (string, error) {
	const file, text = "deep/folder/file", "fetched by id\n"
	older, err := t.start(ctx, "fetch", git.File{Path: file, Data: []byte(text)})
	if err != nil {
		return "", err
	}
	newer, err := t.commit(ctx, older)
	if err != nil {
		return "", err
	}
	whole, err1 := t.newClone(ctx)
	partial, err2 := t.newClone(ctx)
	if err := cmp.Or(err1, err2, t.refs.set(ctx, t.refs.head("fetch"), older, newer)); err != nil {
		return "", err
	}
	if err := whole.refs.Fetch(ctx, older); err != nil || !whole.repo.Has(older+":"+file) {
		return "", cmp.Or(err, errors.New("the commit came without its file"))
	}
	tree, err := partial.refs.Browse(ctx, older)
	if err != nil {
		return "", err
	}
	if entry, err := tree.Find(file); err != nil || partial.repo.Has(entry.SHA) {
		return "", cmp.Or(err, errors.New("the filter was ignored, so every tick would fetch all of the state branch"))
	}
	data, err := tree.ReadFile(file)
	if err == nil && string(data) != text {
		err = fmt.Errorf("the file holds %q", data)
	}
	return "a commit behind the tip; its trees without blobs; then one blob", err
}

// sign takes the steps by which the engine delivers a commit.
func (t *trial) sign(ctx context.Context) (string, error) {
	base, err := t.start(ctx, "signed")
	if err != nil {
		return "", err
	}
	twin, err := t.commit(ctx, base)
	if err != nil {
		return "", err
	}
	tree, err := t.repo.TreeOf(twin)
	if err := cmp.Or(err, t.refs.set(ctx, t.refs.ref("twin"), "", twin)); err != nil {
		return "", err
	}
	made, err := t.api.CreateCommit(ctx, tree, "Try signing\n", []string{base})
	if err != nil || !made.Signed {
		return "", cmp.Or(err, errors.New("GitHub made the commit, and did not sign it"))
	}
	// No ref leads to this commit yet.
	if err := t.refs.FetchTwin(ctx, made.SHA, twin); err != nil {
		return "", err
	}
	if got, err := t.repo.TreeOf(made.SHA); got != tree {
		return "", cmp.Or(err, errors.New("the commit has another tree"))
	}
	return "verified, by " + made.Author, t.refs.set(ctx, t.refs.head("signed"), base, made.SHA)
}
