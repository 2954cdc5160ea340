package engine

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/verify"
)

// SettleJob records what the other jobs handed over, and gives up the lease.
func (e *Engine) SettleJob(ctx context.Context, ticket loop.Address, work func() (ExecuteArtifact, error), found func() (VerifyArtifact, error)) (loop.State, error) {
	if fresh, ok := e.newBaseOf(ctx, ticket); ok {
		return e.settleNewBase(ctx, ticket, fresh, found)
	}
	s, wanted, err := e.loadTicket(ctx, ticket)
	if err != nil {
		return s, err
	}
	if !wanted {
		e.Verifier.Forge = nil // CI is not started for work that is no longer wanted.
	}
	ctx = context.WithoutCancel(ctx)
	p := e.newPipeline(s, received{e, s.Here(), work, found})
	p.alreadySpent = s.Lose(time.Now()).Spend
	done := p.run(ctx)
	done.worked = max(0, time.Since(s.Lease.Since))
	s, _, err = e.settle(ctx, s, done, claimable{})
	return s, errors.Join(done.err, err)
}

// received is the Worker of the settle job, which reads what the other jobs handed over.
type received struct {
	*Engine
	ticket loop.Address
	work   func() (ExecuteArtifact, error)
	found  func() (VerifyArtifact, error)
}

func (r received) Consult(_ context.Context, s loop.State) (Answer, error) {
	return r.unpackAnswer(s, r.work)
}

func (r received) Execute(ctx context.Context, s loop.State) (loop.Executed, error) {
	executed, breaches, err := r.unpack(ctx, s, r.work)
	if len(breaches) > 0 && err == nil {
		err = refusedError(breaches)
	}
	return executed, err
}

// Verify adds the checks that ask GitHub to the verify job's verdict. The error is
// verify.ErrNoJudge if a judge is to be asked after them.
func (r received) Verify(ctx context.Context, s loop.State) (verdict.Verdict, error) {
	partial, err := r.readVerdict(ctx, r.ticket, s, r.found)
	if err != nil || !partial.GuardAndSetupOK() || s.IsCampaign() {
		return partial, err
	}
	request := r.request(s)
	request.Partial, request.NoJudge = &partial, true
	whole, err := r.Verifier.Verify(ctx, request)
	if errors.Is(err, verify.ErrNoJudge) && reflect.DeepEqual(whole, partial) {
		err = r.lost("verify", errors.New("its judge was not asked"))
	}
	whole.Spend = partial.Spend
	return whole, err
}
