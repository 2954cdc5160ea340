package scaffold

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/toolchain"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// This file chooses among CI's jobs. ci_job.go carries one over.

// A candidate is a job's suite, with what speaks against it.
type candidate struct {
	suite
	penalty int
	matrix  []workflow.Setting
}

// ciSuites returns, for each folder and language that CI tests, the suite of its most ordinary job.
func ciSuites(repository fs.FS) (chosen []suite) {
	root := folder{repository, "."}
	read := func(file string) string {
		text := root.text(file)
		return when(spec.CheckYAML([]byte(text)) == nil, text)
	}
	var all []candidate
	for _, ci := range OtherWorkflows(repository) {
		if !ci.onChanges {
			continue
		}
		for _, r := range workflow.Recipes(read, path.Join(workflow.Dir, ci.file)) {
			for _, s := range carry(repository, r) {
				all = append(all, candidate{s, penalty(r) + min(len(s.leftOut), 2), r.Matrix})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int {
		return cmp.Or(a.penalty-b.penalty, compareVersions(a.matrix, b.matrix))
	})
	for _, c := range all {
		// A special job is better than a guess, but is no addition to an ordinary one.
		if !slices.ContainsFunc(chosen, func(s suite) bool { return s.dir == c.dir && s.language == c.language }) && c.penalty < all[0].penalty+special {
			chosen = append(chosen, c.suite)
		}
	}
	slices.SortStableFunc(chosen, func(a, b suite) int { return strings.Compare(a.dir, b.dir) })
	return chosen
}

const special = 10

var (
	specialJob = lazyregexp.MustCompile(`(?i)lowest|oldest|minim|msrv|legacy|compat|nightly|canary|miri|saniti|e2e|playwright|cypress|browser|integration|smoke|fuzz|bench|perf|mutation|native|wasm|cross|android|docker|release|publish|deploy|docs?\b|typing|external|lint|codeql|sonar|example|downstream|reproduc`)
	usualJob   = lazyregexp.MustCompile(`(?i)(^|/)(unit[_-]?)?(tests?|build|ci)$`)
	unusual    = lazyregexp.MustCompile(`(?i)nightly|beta|alpha|head|\btip\b|master|dev\b|\brc|-ea\b|pypy|graal|jruby|truffle|lowest|minim|oldstable|\d\.\d+t$|arm|i686|musl|^true$`)
)

func penalty(r workflow.Recipe) (sum int) {
	add := func(points int, applies bool) {
		if applies {
			sum += points
		}
	}
	add(special+5, specialJob.MatchString(strings.ReplaceAll(path.Base(r.File), "continuous-integration", "")+" "+r.Job))
	add(special+5, slices.ContainsFunc(r.Steps, func(in workflow.Instruction) bool { return in.With.Value("repository") != "" }))
	add(3, !usualJob.MatchString(r.Job))
	add(4, r.Contained)
	add(4, slices.ContainsFunc(r.Matrix, func(s workflow.Setting) bool { return unusual.MatchString(s.Value) }))
	add(1, r.Optional)
	// The values that a matrix adds to single combinations are mostly for special cases.
	add(1, slices.ContainsFunc(r.Matrix, func(s workflow.Setting) bool { return strings.HasPrefix(s.Value, "-") }))
	return sum
}

var newest = lazyregexp.MustCompile(`^(stable|lts/\*)$`)

// compareVersions orders two combinations of a matrix by the first version in which they differ.
func compareVersions(a, b []workflow.Setting) (order int) {
	for _, s := range a {
		if other := (workflow.Settings{List: b}).Value(s.Name); other != "" {
			order = cmp.Or(order, newestFirst(s.Value, other))
		}
	}
	return order
}

// newestFirst orders two values of a matrix, if they are versions.
func newestFirst(a, b string) int {
	switch {
	case a == b:
		return 0
	case newest.MatchString(a), toolchain.Older(b, a):
		return -1
	case newest.MatchString(b), toolchain.Older(a, b):
		return 1
	default:
		return 0
	}
}
