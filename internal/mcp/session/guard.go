package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/mcp/journal"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/verify"
	"github.com/looptick/looptick/internal/view"
	"github.com/looptick/looptick/internal/workspace"
)

// guard puts a pass of a loop in a git repository through the guard of every run. seen has the files that passed,
// if they have been read already. It returns a failure in place of a pass that the guard refuses.
func (s *Session) guard(ctx context.Context, st *journal.State, r verdict.Result, seen journal.Guarded) (verdict.Result, journal.Guarded) {
	replaced := s.firstVerifier(ctx, st)
	// The files are read last, so that what a command writes as it runs is not taken for a later edit.
	if seen == (journal.Guarded{}) {
		seen = s.files(ctx, st)
	}
	if seen.Unverified = cmp.Or(replaced, seen.Unverified); seen.Unverified != "" {
		return r, seen
	}
	judged, err := s.inspect(ctx, st, seen.Tree)
	refusal := verdict.Result{Name: r.Name, Status: verdict.Failed, Took: r.Took, Output: view.Failures(judged, workspace.MaxOutput) + "\n\n" + startAnew}
	switch failures := judged.Failures(); {
	case err != nil:
		seen.Unverified = "the guard could not be applied: " + s.oneLine(err.Error())
	case len(judged.Breaches) > 0 || judged.FailsOnlyOriginalTests():
		refusal.Cause = view.Refusal(judged)
		r = refusal
	case len(failures) > 0 && failures[0].Missing > 0:
		refusal.Cause = failures[0].Cause
		r = refusal
	case len(failures) > 0:
		seen.Unverified = fmt.Sprintf("the tests have changed, and it fails in a copy of the folder (%s), so the first tests cannot be tried", failures[0].Cause)
	}
	return r, seen
}

const startAnew = "Undo that change. If it is needed, stop and ask the person: a new loop takes the files as they are."

// firstVerifier says why a pass does not hold if the loop's first verifier has been replaced, and does not pass too.
func (s *Session) firstVerifier(ctx context.Context, st *journal.State) string {
	const replaced = "it replaced the loop's first verifier, which %s; if the person agrees, start a new loop with the new one"
	switch first := st.First; {
	case !st.Replaced():
		return ""
	case first.Config.Verifier.Type == foreign.Judge:
		return fmt.Sprintf(replaced, "is a judge")
	default:
		if r := s.runCommand(ctx, first); r.Status != verdict.Passed {
			return fmt.Sprintf(replaced, "fails ("+r.Cause+")")
		}
		return ""
	}
}

// inspect returns the verdict on a tree of the loop's files. The verifier has passed in the folder itself, so it runs
// again, in copies, only if the guard would put tests back.
func (s *Session) inspect(ctx context.Context, st *journal.State, tree string) (judged verdict.Verdict, err error) {
	if tree == st.Start.Tree {
		return judged, nil
	}
	def, err := definitionOf(st)
	if err != nil {
		return judged, err
	}
	err = inRepository(ctx, st.Start.Top, func(clone *git.Clone, repo *git.Repo) (err error) {
		r := verify.Request{Project: workspace.Project{Def: def, Stage: func(string) {}}, NoEvidence: true}
		var parents []string
		if head, err := clone.Head(ctx); err == nil {
			parents = append(parents, head)
		}
		if r.Base, err = repo.Commit(ctx, st.Start.Tree, "The files at the start\n", parents...); err != nil {
			return err
		}
		commit, err := repo.Commit(ctx, tree, "Work so far\n", r.Base)
		if err != nil {
			return err
		}
		w := &workspace.Workspace{Repo: repo, Secrets: s.Secrets, Note: func(string) {}}
		w.Folder = &workspace.Folder{Dir: clone.Top, Commit: commit, Runner: sandbox.AsPerson(s.Environ)}
		verifier := &verify.Verifier{Workspace: w}
		g, err := verifier.Guard(ctx, r.Project)
		if err != nil {
			return err
		}
		found, err := g.Inspect(ctx, commit)
		if judged.Breaches = found.Breaches; err != nil || len(found.Breaches) > 0 || len(found.Resets)+len(found.NewExits) == 0 || len(def.Verify) == 0 {
			return err
		}
		if w.Site, err = sandbox.Open(sandbox.Options{}); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, w.Site.Close()) }()
		r.Commit = r.Base
		baseline, err := verifier.Verify(ctx, r)
		if err != nil {
			return err
		}
		r.Commit, r.Baseline = commit, &baseline
		judged, err = verifier.Verify(ctx, r)
		return err
	})
	return judged, err
}

// definitionOf returns a definition with the commands of a loop's first and present verifiers.
func definitionOf(st *journal.State) (spec.Definition, error) {
	def, top := spec.Blank(), st.Start.Top
	verifiers := []journal.Opened{st.Opened}
	if st.Replaced() {
		verifiers = append(verifiers, st.First)
	}
	for _, o := range verifiers {
		dir, inside := within(top, o.Dir())
		if !inside {
			return def, fmt.Errorf("cwd is outside %s, where the loop started", top)
		}
		c := o.Config.Check()
		if c.Run == "" {
			continue
		}
		if dir != "." {
			c.Dir = dir
		}
		// A command that names the person's folder would test that, and not the copy.
		up, _ := filepath.Rel(dir, ".")
		for _, place := range [][2]string{{o.Dir(), "."}, {top, up}} {
			c.Run = regexp.MustCompile(`(^|[^\w./-])`+regexp.QuoteMeta(place[0])+`($|[^\w.-])`).ReplaceAllString(c.Run, "${1}"+place[1]+"${2}")
		}
		if slices.ContainsFunc(def.Verify, func(other spec.Check) bool { return other.Name == c.Name }) {
			c.Name += " (the first verifier)"
		}
		def.Verify = append(def.Verify, c)
	}
	return def, nil
}

// within returns the path of dir from top, which has no links in it, and reports whether dir is inside top.
func within(top, dir string) (string, bool) {
	resolved, _ := filepath.EvalSymlinks(dir)
	rel, err := filepath.Rel(top, cmp.Or(resolved, dir))
	return rel, err == nil && filepath.IsLocal(rel)
}

func (s *Session) oneLine(text string) string {
	return strings.TrimSuffix(spec.Headline(s.Secrets.Redact(text), 400), ".")
}
