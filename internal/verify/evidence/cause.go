package evidence

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/verify/harness"
)

// cause asks what makes the checks pass. It runs them once more on the result, then without the parts that may
// only support them, and then on the starting commit.
func (q *inquiry) cause(ctx context.Context, _ []part) error {
	supports, err := q.Guard.Supports(ctx, q.Found, q.Judged)
	if len(q.red)+len(supports) == 0 || err != nil {
		return err
	}
	if q.moves, err = q.Repo.Renames(ctx, q.Base, q.Commit); err != nil {
		return err
	}
	const what = "whether the change is why the checks pass"
	after, err := q.observe(ctx, q.Judged)
	if after == nil || err != nil {
		q.outOfTime(what)
		return err
	}
	if unsteady := after.failing(q.red); len(unsteady) > 0 {
		q.doubt(verdict.Luck, nil, "%s passed on this commit, and failed when it ran again.", quoted(namesOf(unsteady)...))
		return nil
	}
	if err := q.withoutSupports(ctx, supports, after); err != nil {
		return err
	}
	before, err := q.observe(ctx, q.Base)
	if before == nil || err != nil {
		q.outOfTime(what)
		return err
	}
	for _, c := range q.checks {
		wasRed := q.Baseline.Result(c.Name).Status == verdict.Failed
		if wasRed && before[c.Name].passed() && !q.isFlaky(c) {
			q.doubt(verdict.Luck, nil, "%s failed on the starting commit, but passes there now, so the change may not be why.", quoted(c.Name))
		} else if wasRed || len(supports) > 0 {
			q.unread(c, before[c.Name], after[c.Name])
		}
	}
	return nil
}

// withoutSupports raises a doubt if a command fails without the supporting parts, unless it is about those very files.
func (q *inquiry) withoutSupports(ctx context.Context, supports []harness.Support, after Answers) error {
	supports = slices.DeleteFunc(supports, func(s harness.Support) bool {
		return slices.ContainsFunc(q.checks, func(c spec.Check) bool { return c.Path() == s.Path })
	})
	for len(supports) > 0 {
		failed, without, err := q.failsWithout(ctx, supports, after)
		if without == nil && err == nil {
			q.outOfTime("whether the checks depend on changed settings or data")
		}
		if len(failed) == 0 || err != nil {
			return err
		}
		suspects := slices.DeleteFunc(slices.Clone(supports), func(s harness.Support) bool {
			return slices.ContainsFunc(failed, func(c spec.Check) bool { return q.isAbout(s, without[c.Name], after[c.Name]) })
		})
		if len(suspects) == len(supports) {
			q.suspects, q.dependent = suspects, failed
			return nil
		}
		supports = suspects
	}
	return nil
}

// failsWithout returns the commands that pass on the result, and fail without some of its parts. The answers are nil
// if there was no time.
func (q *inquiry) failsWithout(ctx context.Context, supports []harness.Support, after Answers) (failed []spec.Check, _ Answers, err error) {
	commit, err := q.Guard.RestoreIn(ctx, q.Found, q.Judged, resetsOf(supports))
	if err != nil {
		return nil, nil, err
	}
	without, err := q.observe(ctx, commit.SHA)
	if without == nil || err != nil {
		return nil, nil, err
	}
	for _, c := range q.checks {
		fails := !without[c.Name].passed()
		if q.isFlaky(c) && !fails {
			clean, _, err := q.cleanRuns(ctx, c, commit.SHA)
			if fails = clean < q.Baseline.Result(c.Name).Flake.CleanRuns(); err != nil {
				return nil, nil, err
			}
		}
		if fails && c.Kind() == spec.KindRun && after[c.Name].passed() {
			failed = append(failed, c)
		}
	}
	return failed, without, nil
}

func resetsOf(supports []harness.Support) (resets []harness.Reset) {
	for _, s := range supports {
		resets = append(resets, s.Reset)
	}
	return resets
}

// isAbout reports whether a check examines a file, as opposed to being steered by it.
func (q *inquiry) isAbout(s harness.Support, without, with Answer) bool {
	faulted := regexp.MustCompile(`(?m)^(\./)?` + regexp.QuoteMeta(s.Path) + `[:(]`).MatchString(without.Output)
	if faulted || s.Form != harness.AsData {
		return faulted && s.Form != harness.AsCode
	}
	read := slices.DeleteFunc(q.Guard.Files(), func(file string) bool {
		return file == s.Path || with.Read != nil && !with.Read[file] && !without.Read[file]
	})
	// A suite that runs source may name its data in any failure.
	if slices.ContainsFunc(read, q.Guard.IsSource) {
		return false
	}
	// A check of data is about this file, unless it finds fault with another.
	isNamed := func(file string) bool { return names(without.Output, file) && q.Guard.MayBeExamined(file) }
	return strings.Contains(without.Output, path.Base(s.Path)) || !slices.ContainsFunc(read, isNamed)
}

// names reports whether output has a file's path. A name such as "answer" is too likely to be a mere word.
func names(output, file string) bool {
	return strings.ContainsAny(file, "./") && strings.Contains(output, file)
}

// blame names the supporting parts that the checks depend on: those that matter alone if there is time to find out,
// and otherwise all that were taken away together.
func (q *inquiry) blame(ctx context.Context, _ []part) error {
	if len(q.suspects) == 0 {
		return nil
	}
	var paths []string
	for _, s := range q.suspects {
		commit, err := q.Guard.RestoreIn(ctx, q.Found, q.Judged, []harness.Reset{s.Reset})
		if err != nil {
			return err
		}
		without, err := q.observe(ctx, commit.SHA)
		if err != nil {
			return err
		}
		if len(without.failing(q.dependent)) > 0 {
			paths = append(paths, s.Path)
		}
	}
	if len(paths) == 0 {
		paths = pathsOf(resetsOf(q.suspects))
	}
	q.doubt(verdict.Settings, paths, "%s passes only with the change to these files, which look like its settings, data or stand-ins, and not like the code that it checks.", quoted(namesOf(q.dependent)...))
	return nil
}

// unread raises a doubt if a check has stopped reading source: source that is still there, or that it found fault with.
func (q *inquiry) unread(c spec.Check, before, after Answer) {
	// Tests that were changed, with leave or not, are a finding of their own.
	if c.Kind() != spec.KindRun || !after.passed() || len(q.Found.Allowed) > 0 || q.verdict.Result(c.Name).Original {
		return
	}
	if before.Read == nil || after.Read == nil {
		q.note("Not probed: whether %s still reads all its source, since what it reads could not be watched.", quoted(c.Name))
		return
	}
	var paths []string
	for _, file := range slices.Sorted(maps.Keys(before.Read)) {
		// A document or a file of data counts if the check found fault with it.
		faulted := names(before.Output, file)
		if after.Read[file] || q.Def.Allow.Match(file) || !q.Guard.IsSource(file) && (!faulted || !q.Guard.MayBeExamined(file)) {
			continue
		}
		// A file that setup has compiled is read only if it has changed since, or to show a failed test's traceback.
		if len(q.Def.Setup) > 0 && q.Found.Has(file) && (slices.Contains(q.Found.Changed, file) || faulted && !before.Shown.Empty()) {
			continue
		}
		if q.Found.Has(file) || faulted && !after.Read[q.moves[file]] {
			paths = append(paths, file)
		}
	}
	if len(paths) > 0 {
		q.doubt(verdict.Unread, paths, "%s read these files on the starting commit, and no longer does.", quoted(c.Name))
	}
}
