package evidence

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/verify/check"
	"github.com/looptick/looptick/internal/verify/testreport"
)

// A Runner runs checks for a probe.
type Runner interface {
	Probe(ctx context.Context, p Probe) (Answers, error)
}

// A Probe is one run of some checks.
type Probe struct {
	// Commit gets a new checkout. If it is "", the last checkout is used as it was left, which is quick, but only a hint.
	Commit string
	Checks []spec.Check
	// Only holds, by check, an earlier run whose failing tests alone are to run.
	Only map[string]testreport.TestSet
	// Watch are the files whose reading is to be reported.
	Watch []string
	// UntilFailure stops at the first check that fails.
	UntilFailure bool
}

// Answers are a probe's results, by the name of the check.
type Answers map[string]Answer

// An Answer is one check's result in a probe.
type Answer struct {
	check.Answer
	// Read holds the watched files that the check read. It is nil where that cannot be seen.
	Read map[string]bool
}

func (a Answer) passed() bool { return a.Status == verdict.Passed }

// failing returns those of checks that did not pass.
func (all Answers) failing(checks []spec.Check) []spec.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c spec.Check) bool { return all[c.Name].passed() })
}

// The probes of one result may take usualRuns times as long as the checks, or leastTime if that is more.
const (
	usualRuns = 5
	leastTime = 5 * time.Second
)

// A budget is the time that is left for probes.
type budget struct {
	// usual ends the ordinary probes, and deadline all of them.
	usual, deadline time.Time
	took            time.Duration
	runs, ordinary  int
}

func newBudget(limit, took time.Duration) *budget {
	now := time.Now()
	return &budget{usual: now.Add(max(usualRuns*took, leastTime)), deadline: now.Add(limit), took: took}
}

// fits reports whether so many more runs would end before the deadline.
func (b *budget) fits(runs int) bool { return time.Until(b.deadline) >= time.Duration(runs)*b.took }

// spend allows an ordinary probe, if there is time. The first few are counted rather than timed, so that a busy
// machine does not change a grade.
func (b *budget) spend() bool {
	b.ordinary++
	return b.fits(1) && (b.ordinary <= usualRuns || time.Until(b.usual) >= b.took)
}

// run makes a probe. It returns nil if the deadline cut that short.
func (b *budget) run(ctx context.Context, runner Runner, p Probe) (Answers, error) {
	limited, cancel := context.WithDeadline(ctx, b.deadline)
	defer cancel()
	b.runs++
	answers, err := runner.Probe(limited, p)
	if limited.Err() != nil {
		return nil, ctx.Err()
	}
	return answers, err
}

// observe runs all the checks on a commit and watches what they read. It returns nil if there is no time.
func (q *inquiry) observe(ctx context.Context, commit string) (Answers, error) {
	return q.once(ctx, Probe{Commit: commit, Checks: q.bounded(), Watch: slices.AppendSeq(q.Guard.Files(), maps.Values(q.moves))})
}

// once makes an ordinary probe, unless one has been made of the same tree. It returns nil if there is no time.
func (q *inquiry) once(ctx context.Context, p Probe) (Answers, error) {
	tree, err := q.Repo.TreeOf(p.Commit)
	if q.seen[tree] == nil && err == nil && q.spend() {
		q.seen[tree], err = q.run(ctx, q.Runner, p)
	}
	return q.seen[tree], err
}

// bounded returns the checks with short time-outs, because code that lacks a part of its change may never end.
func (q *inquiry) bounded() []spec.Check {
	checks := slices.Clone(q.checks)
	for i, c := range checks {
		checks[i].Timeout = min(c.Timeout, spec.Duration((5*q.took + 4*leastTime).Round(time.Second)))
	}
	return checks
}

// upTo returns the checks that run before c, which may build what it needs, and c.
func upTo(checks []spec.Check, c spec.Check) []spec.Check {
	return checks[:1+slices.IndexFunc(checks, func(other spec.Check) bool { return other.Name == c.Name })]
}
