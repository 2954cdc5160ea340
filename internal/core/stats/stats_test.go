package stats_test

import (
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/stats"
	"github.com/looptick/looptick/internal/core/verdict"
)

func TestRunsCompleteEachOther(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2030, 1, n, 0, 0, 0, 0, time.UTC) }
	pull := func(number, pushed int, fate loop.Fate) loop.Pull {
		return loop.Pull{Number: number, At: day(pushed), Fate: fate}
	}
	report := stats.ReportOf(stats.Select([]stats.Run{
		{Repository: "a/web", ID: "issue-9", Number: 1, Loop: "migrate", Updated: day(9), Pulls: []loop.Pull{pull(1, 2, loop.PullOpen), pull(2, 9, loop.PullClosed), pull(3, 9, loop.PullOpen)}},
		{Repository: "a/web", ID: "issue-9+1", Number: 1, Loop: "default", Parent: "issue-9", Updated: day(9), Spend: verdict.Spend{Reported: 6}},
		// This run is from before the period, but knows what became of the first pull request.
		{Repository: "a/web", ID: "pr-1", Number: 1, Loop: "default", Updated: day(3), Spend: verdict.Spend{Reported: 50}, Pulls: []loop.Pull{pull(1, 3, loop.PullEdited)}},
		{Repository: "a/api", ID: "migrate", Number: 1, Loop: "migrate", Updated: day(9), Pulls: []loop.Pull{pull(2, 9, loop.PullMerged)}},
	}, day(5)))

	if report.Runs != 3 || report.Merged != 2 || report.Edited != 1 || report.Closed != 1 || report.Open != 1 {
		t.Errorf("the totals are %+v", report.Totals)
	}
	if cost, ok := report.CostPerMerge(); cost != 3 || !ok {
		t.Errorf("a merge cost %s, want $3", cost)
	}
	if len(report.Loops) != 1 || len(report.Repositories) != 2 {
		t.Errorf("the loops are %+v, and the repositories %+v", report.Loops, report.Repositories)
	}
}
