package stats

import (
	"cmp"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// Totals sums some runs. A pull request counts once, however many of them pushed to it.
type Totals struct {
	Runs, Children int // Children is the part of Runs that other runs started.
	// These five add up to Runs.
	Done, Escalated, Stopped, Cancelled, Working int

	Attempts int
	Spend    verdict.Spend
	Worked   spec.Duration

	Merged, Edited, Closed, Open int // Edited is a part of Merged.
	// Needs has the commonest first.
	Needs []Need
}

// A Need says how many runs have needed a person for one reason.
type Need struct {
	Reason loop.Reason `json:"reason"`
	Runs   int         `json:"runs"`
}

// Sum returns the totals of runs that Select has returned.
func Sum(runs []Run) (t Totals) {
	pulls, needs := map[pullKey]loop.Fate{}, map[loop.Reason]int{}
	for _, r := range runs {
		t.add(r)
		for _, p := range r.Pulls {
			pulls[r.key(p)] = p.Fate
		}
		for _, reason := range r.Needs {
			needs[reason]++
		}
	}
	for _, fate := range pulls {
		switch fate {
		case loop.PullEdited:
			t.Edited++
			t.Merged++
		case loop.PullMerged:
			t.Merged++
		case loop.PullClosed:
			t.Closed++
		default:
			t.Open++
		}
	}
	for reason, count := range needs {
		t.Needs = append(t.Needs, Need{reason, count})
	}
	slices.SortFunc(t.Needs, func(a, b Need) int { return cmp.Or(b.Runs-a.Runs, cmp.Compare(a.Reason, b.Reason)) })
	return t
}

func (t *Totals) add(r Run) {
	t.Runs++
	if r.Parent != "" {
		t.Children++
	}
	switch r.Phase {
	case loop.Done:
		t.Done++
	case loop.Escalated:
		t.Escalated++
	case loop.Stopped:
		t.Stopped++
	case loop.Cancelled:
		t.Cancelled++
	default:
		t.Working++
	}
	t.Attempts, t.Spend, t.Worked = t.Attempts+r.Attempts, t.Spend.Plus(r.Spend), t.Worked+r.Worked
}

// MergeRate returns the merged share of the pull requests that are no longer open, and whether there are any.
func (t Totals) MergeRate() (float64, bool) {
	decided := t.Merged + t.Closed
	return float64(t.Merged) / float64(max(decided, 1)), decided > 0
}

// CostPerMerge divides all the spend, with that of the runs that failed, by the merged pull requests. It returns
// false if none was merged, or if nothing is known of the cost.
func (t Totals) CostPerMerge() (spec.USD, bool) {
	cost := t.Spend.Charged()
	return (cost / spec.USD(max(t.Merged, 1))).Plus(0), t.Merged > 0 && (cost > 0 || t.Spend.Known())
}

// A Group is the runs that have a name in common.
type Group struct {
	Name string
	Totals
}

// A Report is the totals of some runs, as a whole and in groups.
type Report struct {
	Totals
	Loops, Agents, Repositories []Group
}

// ReportOf returns the report on runs that Select has returned. The groups that cost most come first.
func ReportOf(runs []Run) Report {
	report := Report{Totals: Sum(runs), Loops: groups(runs, func(r Run) string { return r.Loop }), Agents: groups(runs, func(r Run) string { return r.Agent })}
	if len(runs) > 0 && runs[0].Repository != "" {
		report.Repositories = groups(runs, func(r Run) string { return r.Repository })
	}
	return report
}

func groups(runs []Run, name func(Run) string) (all []Group) {
	named := map[string][]Run{}
	for _, r := range runs {
		named[name(r)] = append(named[name(r)], r)
	}
	for name, runs := range named {
		all = append(all, Group{name, Sum(runs)})
	}
	slices.SortFunc(all, func(a, b Group) int {
		return cmp.Or(cmp.Compare(b.Spend.Charged(), a.Spend.Charged()), b.Runs-a.Runs, cmp.Compare(a.Name, b.Name))
	})
	return all
}
