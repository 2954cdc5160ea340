package session

import (
	"context"
	"errors"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/mcp/journal"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/verify/check"
)

// recordTurn records an action and its observation. If the verifier is due, recordTurn marks it as
// pending, and returns the state to pass to verify.
func (s *Session) recordTurn(l *ownedLoop, facts ...journal.Fact) (due *journal.State, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := s.store(l, facts); err != nil || !l.log.VerifierDue() {
		return nil, err
	}
	l.pending++
	return l.log.Copy(), nil
}

// verify runs the verifier on the state that recordTurn returned, and records the result. It returns
// nil if ctx or the loop ended first, or if the verifier was replaced meanwhile. seen has the files, if they
// have been read already.
func (s *Session) verify(ctx context.Context, l *ownedLoop, due *journal.State, seen journal.Guarded) (answer *journal.Checked, err error) {
	ctx, cancel := l.bind(ctx)
	defer cancel()
	var r verdict.Result
	var spend verdict.Spend
	if due.Config.Verifier.Type == foreign.Judge {
		r, spend = s.runJudge(ctx, l, due)
	} else {
		r = s.runCommand(ctx, due.Opened)
	}
	if r.Status == verdict.Passed && due.Start.Tree != "" {
		r, seen = s.guard(ctx, due, r, seen)
	}

	l.mu.Lock()
	l.pending--
	facts := charge("judge", spend)
	if ctx.Err() == nil && l.log.VerifierVersion == due.VerifierVersion {
		answer = new(l.log.Assess(due.Iterations, r))
		if answer.Passed {
			answer.Guarded = seen
		}
		facts = append(facts, *answer)
	}
	if !l.released {
		err = s.store(l, facts)
	}
	l.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return answer, s.condense(l)
}

func charge(what string, spend verdict.Spend) []journal.Fact {
	if spend == (verdict.Spend{}) {
		return nil
	}
	return []journal.Fact{journal.Charged{For: what, Spend: spend}}
}

func (s *Session) failure(asked spec.Check, cause string) verdict.Result {
	return verdict.Result{Name: asked.Name, Status: verdict.Failed, Cause: output.Cut(s.Secrets.Redact(cause), 600)}
}

func (s *Session) runCommand(ctx context.Context, st journal.Opened) verdict.Result {
	asked := st.Config.Check()
	if err := checkFolder(st); err != nil {
		return s.failure(asked, err.Error())
	}
	a, err := check.AsPerson(st.Dir(), s.Environ, s.Secrets).Run(ctx, asked, check.Past{})
	if err != nil {
		return s.failure(asked, "it could not be run: "+err.Error())
	}
	// An MCP loop has no commits to compare, so its trend comes from the counts of tests.
	if passed, failed, skipped := a.Shown.Counts(); passed+failed > 0 {
		a.Tests = &verdict.Tests{Passed: passed, Failed: failed, Skipped: skipped}
	}
	return a.Result
}

func (s *Session) runJudge(ctx context.Context, l *ownedLoop, st *journal.State) (verdict.Result, verdict.Spend) {
	asked := st.Config.Check()
	if err := s.canJudge(st.Config); err != nil {
		return s.failure(asked, string(SamplingUnsupported)+": "+err.Error()), verdict.Spend{}
	}
	select {
	case l.judges <- struct{}{}:
		defer func() { <-l.judges }()
	case <-ctx.Done():
		return verdict.Result{}, verdict.Spend{}
	}
	ctx, cancel := context.WithTimeout(ctx, asked.Timeout.Std())
	defer cancel()
	began := time.Now()
	r, spend, err := s.adviser(st.Dir(), "judge").Judge(ctx, st)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		r = s.failure(asked, "timed out after "+asked.Timeout.String())
	} else if err != nil {
		r = s.failure(asked, "the judge gave no verdict: "+err.Error())
	}
	r.Took = spec.Duration(time.Since(began).Round(time.Millisecond))
	return r, spend
}

// condense records a summary if one is due. A model writes it in the background; without a model,
// ruleSummary writes it at once.
func (s *Session) condense(l *ownedLoop) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released || l.summarizing || !l.log.SummaryDue() {
		return nil
	}
	st := l.log.Copy()
	adviser := s.adviser(st.Dir(), "condense")
	if adviser.Model == nil {
		return s.store(l, []journal.Fact{ruleSummary(st)})
	}
	l.summarizing = true
	s.background.Go(func() {
		summary, spend := adviser.Summarize(l.ctx, st)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.summarizing = false
		_ = s.store(l, append(charge("summary", spend), summary)) // on failure the loop has ended, and its state says why
	})
	return nil
}
