package verify

import (
	"context"
	"time"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/workspace"
)

// A Review asks the reviewer about a request's commit, whose verdict is the request's Best.
type Review struct {
	Agent spec.Agent
	// Cost is the most that the call may spend, and IfUnknown its charge if it reports nothing.
	Cost, IfUnknown spec.USD
	Timeout         time.Duration
	// Objection is the reviewer's last one in the run, and Malformed what was wrong with its last answer.
	Objection, Malformed string
}

// A Reply is the reviewer's answer, not yet parsed.
type Reply struct {
	Text     string
	TimedOut bool
	Capped   bool
	Spend    verdict.Spend
}

// Review asks the reviewer as a judge is asked. The reply's Spend is valid with an error too.
func (v *Verifier) Review(ctx context.Context, r Request, review Review) (Reply, error) {
	box, err := v.Workspace.Site.Box(workspace.JudgeBox)
	if err == nil {
		_, err = v.Guard(ctx, r.Project)
	}
	if err != nil {
		return Reply{}, err
	}
	asking := &verification{Verifier: v, Request: r}
	shown, err := asking.judgeCase(ctx, spec.Check{Agent: review.Agent, Timeout: spec.Duration(review.Timeout)}, r.Best, box)
	if err != nil {
		return Reply{}, err
	}
	shown.Reviewing, shown.Evidence, shown.Objection, shown.Malformed = true, r.Best.Evidence, review.Objection, review.Malformed
	job, err := asking.judgeJob(ctx, shown, nil, box, review.Cost)
	if err != nil {
		return Reply{}, err
	}
	job.Env = append(job.Env, "LOOPTICK_STAGE=review")
	text, report, err := agent.Review(ctx, box, job)
	if report.Fault != nil && err == nil {
		err = *report.Fault
	}
	return Reply{text, report.TimedOut, report.Capped, report.Spend(review.Agent, review.IfUnknown)}, err
}
