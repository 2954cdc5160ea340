package view

import (
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// A Summary is a run as programs read it: what --json prints, and the source of
// the action's outputs.
type Summary struct {
	ID      string       `json:"id"`
	Run     int          `json:"run"`
	Phase   loop.Phase   `json:"phase"`
	Reason  loop.Reason  `json:"reason"`
	Message string       `json:"message"`
	Waiting loop.Waiting `json:"waiting"`
	Until   time.Time    `json:"waiting_until,omitzero"`

	// Stage is the run's current stage, if it has stages. Agent is the agent that works on it now.
	Stage spec.StageName `json:"stage,omitempty"`
	Agent string         `json:"agent,omitempty"`

	// Wake is when a clock next gives the loop something to do.
	Wake time.Time `json:"next_wake_up,omitzero"`

	Attempts int `json:"attempts"`
	// Cost is what counts against limits.cost. It is null, not 0, when agents ran
	// and nothing was reported or charged.
	Cost         *spec.USD `json:"cost_usd"`
	CostReported spec.USD  `json:"cost_reported_usd"`
	CostKnown    bool      `json:"cost_known"`
	Tokens       int       `json:"tokens"`

	Errors      int       `json:"errors"`
	Timeouts    int       `json:"timeouts"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`

	// Branch and Commit are empty until there is a result. Best is the commit
	// that attempts build on, verified or not.
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	Best   string `json:"best"`

	// Pull and Issue are the numbers of its pull request and its escalation issue.
	Pull  int `json:"pull_request,omitempty"`
	Issue int `json:"issue,omitempty"`

	// By is the person who forced or cancelled the run.
	By string `json:"by,omitempty"`

	Checks []CheckSummary `json:"checks"` // on Best
	// Evidence is set once Best passes.
	Evidence *EvidenceSummary `json:"evidence,omitempty"`
	Reviewer *loop.Opinion    `json:"reviewer,omitempty"`

	Trend    loop.Trend     `json:"trend,omitempty"` // once an attempt has had a verdict
	Parent   string         `json:"parent,omitempty"`
	Children []ChildSummary `json:"children,omitempty"`
	// Items, Failures and Branches are set for a campaign. Expected is its whole cost, once the pilot has ended.
	Items    *loop.ItemCounts `json:"items,omitempty"`
	Failures []FailureGroup   `json:"failures,omitempty"`
	Branches []string         `json:"branches,omitempty"`
	Expected *spec.USD        `json:"expected_cost_usd,omitempty"`
	// Item is set for the run of one of its items.
	Item string `json:"item,omitempty"`
	// Met is how much of the goal the checks found met after each round of evolve.
	Met []float64 `json:"met,omitempty"`
}

// A CheckSummary is one check's answer as programs read it.
type CheckSummary struct {
	Name   string         `json:"name"`
	Status verdict.Status `json:"status"`
	Tests  *verdict.Tests `json:"tests,omitempty"`
	Metric *float64       `json:"metric,omitempty"`
	Count  *int           `json:"count,omitempty"`
	Score  *float64       `json:"score,omitempty"`
}

// Summarize returns the summary of s.
func Summarize(s loop.State, now time.Time) Summary {
	spend, wait, line := s.Spent(), s.Waiting(now), ledger.RowOf(s, "", now)
	sum := Summary{
		ID: s.ID, Run: s.Run, Phase: s.Phase(), Reason: s.Reason(),
		Message: Title(s, now) + ". " + style(plain).why(s, now),
		Waiting: wait.For, Until: wait.Until, Wake: line.Wake, Pull: line.Pull, Issue: s.Issue.Number,
		Attempts: s.Attempts, CostReported: spend.Reported, CostKnown: spend.Known(), Tokens: spend.Tokens,
		Errors: s.Signals.Errors, Timeouts: s.Signals.Timeouts, LastErrorAt: s.Signals.LastErrorAt,
		Stage: s.Doing(), Agent: s.Executor().String(), Best: s.Head().SHA, Checks: checkSummaries(s),
	}
	if best := s.Best(); best != nil {
		sum.Evidence, sum.Reviewer = SummarizeEvidence(resultOf(s)), best.Opinion()
	}
	if s.Ending != nil {
		sum.By = s.Ending.By
	}
	if d := detail(s, now); d != "" {
		sum.Message += "\n" + d
	}
	sum.Cost, sum.Children = charged(spend), childSummaries(s)
	if len(s.Outcomes()) > 0 {
		sum.Trend = s.Trend()
	}
	for _, r := range s.Children.Rounds {
		if r.Ended != nil {
			sum.Met = append(sum.Met, r.Ended.Met)
		}
	}
	switch {
	case s.IsChild():
		sum.Parent, sum.Item = s.Root().ID, s.Origin.Parent.Item
	case s.IsCampaign():
		sum.Items, sum.Failures, sum.Children = new(s.Items()), failureGroups(s), nil
		for _, batch := range s.Campaign.Delivered {
			sum.Branches = append(sum.Branches, batch.Branch)
		}
		if expected, known := s.ExpectedCost(); known {
			sum.Expected = &expected
		}
	case s.Delivery != nil:
		sum.Branch, sum.Commit = s.Delivery.Branch, s.Delivery.Commit
	case sum.Phase == loop.Done && !s.Observes() || wait.For == loop.ForTrigger:
		sum.Commit = s.BranchHead()
	}
	return sum
}

func summarizeCheck(r verdict.Result) CheckSummary {
	c := CheckSummary{Name: r.Name, Status: r.Status, Tests: r.Tests, Count: r.Count, Score: r.Score}
	if len(r.Samples) > 0 {
		c.Metric = new(verdict.Mean(r.Samples))
	}
	return c
}

func checkSummaries(s loop.State) []CheckSummary {
	all := []CheckSummary{}
	for _, r := range s.BestVerdict().Results {
		c := summarizeCheck(r)
		if best := s.Best(); r.Status == verdict.Asked && best.Review != nil {
			c.Status = verdict.Failed
			if best.Review.Approved {
				c.Status = verdict.Passed
			}
		}
		all = append(all, c)
	}
	return all
}
