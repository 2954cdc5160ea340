package engine

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/verify"
)

// SettleApart records what the other jobs handed over, and gives up the lease.
func (e *Engine) SettleApart(ctx context.Context, ticket loop.Address, work func() (Work, error), found func() (Finding, error)) (loop.State, error) {
	if fresh, ok := e.lookOf(ctx, ticket); ok {
		return e.settleLook(ctx, ticket, fresh, found)
	}
	s, wanted, err := e.redeem(ctx, ticket)
	if err != nil {
		return s, err
	}
	if !wanted {
		e.Verifier.Forge = nil // so that CI is not started for nothing
	}
	ctx = context.WithoutCancel(ctx)
	draft := loop.NewDraft(s, time.Now(), "")
	done := outcome{worked: max(0, time.Since(s.Lease.Since))}
	record := func(p loop.Payload, spend verdict.Spend) {
		draft.Add(p)
		done.events, done.spend = append(done.events, p), done.spend.Plus(spend)
		e.Observer.Event(draft.State, p)
	}
	if unrecorded, err := e.receive(ctx, draft, work, found, record); err != nil {
		var fault *verdict.Fault
		fault, done.err = e.faultOf(err)
		faulted := draft.FaultEvent(*fault, unrecorded, time.Now())
		if errors.Is(err, errLost) {
			faulted.RetryAt = time.Time{} // as for any lost tick
		}
		record(faulted, unrecorded)
	}
	s, _, err = e.settle(ctx, s, done, onward{})
	return s, errors.Join(done.err, err)
}

// receive records the attempt and the verdict. With an error, it returns the
// money that is spent but is in no event yet.
func (e *Engine) receive(ctx context.Context, draft *loop.Draft, work func() (Work, error), found func() (Finding, error), record func(loop.Payload, verdict.Spend)) (verdict.Spend, error) {
	claimed := draft.State
	forfeit := claimed.Lose(time.Now()).Spend
	if err := e.Store.Restore(ctx, claimed); err != nil {
		return forfeit, err
	}
	if claimed.Lease.Work.Consults() {
		answer, err := e.unpackAnswer(claimed, work)
		if errors.Is(err, errLost) {
			return forfeit, err
		} else if err == nil {
			record(e.noted(claimed, answer), answer.Spend)
		}
		return answer.Spend, err
	}
	if claimed.Lease.Work == loop.Attempt {
		executed, refused, err := e.unpack(ctx, claimed, work)
		if errors.Is(err, errLost) {
			return forfeit, err
		} else if err != nil {
			return executed.Spend, err
		}
		if record(executed, executed.Spend); len(refused) > 0 {
			record(draft.Assess(verdict.Verdict{Breaches: refused}, time.Now()), verdict.Spend{})
			return verdict.Spend{}, nil
		}
		if !claimed.Def.Has(spec.KindJudge) {
			forfeit = verdict.Spend{}
		}
	}
	verdict, err := e.believe(ctx, claimed.Here(), draft.State, found)
	if errors.Is(err, errLost) {
		return forfeit, err
	} else if err != nil {
		return verdict.Spend, err
	}
	event, err := e.complete(ctx, draft.State, verdict)
	if err == nil {
		record(event, verdict.Spend)
	}
	return verdict.Spend, err
}

// complete makes the checks that ask GitHub. If a judge is to be asked after
// them, the verdict is suspended until the next verify job.
func (e *Engine) complete(ctx context.Context, s loop.State, verdict verdict.Verdict) (loop.Payload, error) {
	if !verdict.GuardAndSetupOK() {
		return s.Assess(verdict, time.Now()), nil
	}
	r := e.request(s)
	r.Partial, r.NoJudge = &verdict, true
	whole, err := e.Verifier.Verify(ctx, r)
	switch {
	case !errors.Is(err, verify.ErrNoJudge):
		return s.Assess(whole, time.Now()), err
	case reflect.DeepEqual(whole, verdict):
		return nil, e.lost("verify", errors.New("its judge was not asked"))
	default:
		return loop.Suspended{Commit: s.Subject(), Verdict: whole}, nil
	}
}
