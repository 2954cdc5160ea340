package engine

import (
	"context"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/verify"
)

// review asks the reviewer about the best commit. The answer's Spend is valid with an error too.
func (e *Engine) review(ctx context.Context, s loop.State) (Answer, error) {
	best, r := s.Best(), e.request(s)
	r.Commit, r.Attempt, r.Best = best.Commit.SHA, best.Attempt, s.ForAgent().BestVerdict()
	cost, limit := s.Caps()
	review := verify.Review{Agent: s.Reviewer(), Cost: cost, IfUnknown: s.UnknownCost(), Timeout: limit.Std()}
	if last := s.LastObjection(); last != nil {
		review.Objection = last.Reason
	}
	if len(best.Reviews) > 0 {
		review.Malformed = best.Reviews[len(best.Reviews)-1].Failed
	}
	e.Observer.Stage(s, "asking "+spec.Headline(review.Agent.String(), 40)+" for a review")
	said, err := e.Verifier.Review(ctx, r, review)
	return Answer(said), err
}
