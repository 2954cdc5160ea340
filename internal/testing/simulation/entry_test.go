package simulation_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/github/app"
	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/github/mirror"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// This file connects the real parts as the action and the server do.

const (
	workflowFile = "loop.yml"
	appBot       = "looptick[bot]"
	// never keeps a tick from polling for its cancellation, which it then learns of as it settles.
	never = 10_000 * time.Hour
)

func (p *process) connect(holder loop.Holder, login string) (*intake.Handler, *engine.Engine) {
	api := forge{p, login}
	state := &store.Store{Repo: p.objects, Trees: p.objects.tree, Refs: remote{p}, Remote: true}
	if p.keeps {
		state.Refs = historian{remote{p}}
	}
	engine := engine.New(engine.Config{
		Holder: holder, Poll: never, Observer: silent{},
		Alive: func(_ context.Context, h loop.Holder) bool {
			p.call()
			return h.WorkflowRun == 0 || p.runs[h.WorkflowRun-1].Conclusion == ""
		},
	})
	engine.Store, engine.Worker = state, worker{p}
	handler := &intake.Handler{
		Forge: api, Store: state, Source: remote{p}, Commands: command.Service{Store: state}, Log: silent{}, Conclude: engine.Conclude, Workflow: workflowFile,
		Mirror: &mirror.Mirror{Forge: api, Store: state, Repository: "https://forge.test/acme/app", Holder: holder, Abandoned: engine.Abandoned},
	}
	engine.Closed = handler.Closed
	return handler, engine
}

// step is a workflow run.
func (p *process) step(ctx context.Context, id int64, event intake.Event) error {
	handler, engine := p.connect(loop.Holder{WorkflowRun: id, RunAttempt: 1}, ghapi.WorkflowBot)
	handler.Step.Running = workflowFile
	engine.Claimed = func(ctx context.Context, s loop.State) { show(ctx, handler, s) }
	result, err := handler.Handle(ctx, event)
	if !result.Tick {
		return err
	}
	run, loadErr := handler.Store.Load(ctx, result.Run)
	if loadErr != nil || !run.Indexed() {
		return errors.Join(err, loadErr)
	}
	s, err := handler.Notice(ctx, run.State)
	if err == nil {
		s, err = handler.Define(ctx, s)
	}
	if err != nil {
		return err
	}
	if wait := s.Waiting(time.Now()); s.Due(time.Now()) && wait.OnClock() {
		p.sleep(wait.Until)
	}
	if _, err := engine.CheckNewBase(ctx, s); err != nil {
		return err
	}
	after, err := p.tickOn(ctx, engine, s.Address())
	if after.Seq > 0 && after.ID != s.ID {
		_, finishErr := handler.Finish(ctx, after.Address())
		return errors.Join(err, finishErr)
	}
	if err != nil && after.Position <= s.Position {
		return err
	}
	_, finishErr := handler.Finish(ctx, s.Address())
	return errors.Join(err, finishErr)
}

// tickOn ticks a run, and in a campaign goes on to other work until its shift is over.
func (p *process) tickOn(ctx context.Context, e *engine.Engine, at loop.Address) (loop.State, error) {
	began := time.Now()
	e.TakesMore = func() bool { return time.Since(began) < p.shift }
	for {
		s, err := e.Tick(ctx, at)
		if err != nil || !s.IsItem() || s.Ending == nil || !e.TakesMore() {
			return s, err
		}
		campaign, err := e.Store.Load(ctx, s.Root())
		if err != nil || !campaign.Due(time.Now()) {
			return s, err
		}
		at = campaign.Address()
	}
}

// show is called as work begins. A failure does not stop the tick.
func show(ctx context.Context, h *intake.Handler, s loop.State) {
	switch {
	case s.IsCampaign() && s.Campaign.HasListed(), s.IsItem() && s.Baseline == nil:
		if campaign, err := h.Store.Load(ctx, s.Root()); err == nil {
			_ = h.Mirror.FinishIfDue(ctx, campaign)
		}
	case !s.IsItem():
		_, _ = h.Mirror.Show(ctx, s.Address())
	}
}

// A replica is a server of the App's. It makes one visit at a time, and forgets all when it crashes.
type replica struct {
	birth  int
	memory app.Cache
	busy   bool
	failed bool
}

func (p *process) visit(ctx context.Context, r *replica, errand app.SyncRequest) error {
	handler, _ := p.connect(loop.Holder{Host: "server", PID: r.birth}, appBot)
	handler.Mirror.Self = appBot
	visitor := app.Visitor{Handler: handler, Bot: appBot, Installation: 1, Cache: &r.memory}
	_, err := visitor.Visit(ctx, errand)
	return err
}

type silent struct{}

func (silent) Note(string)                    {}
func (silent) Warn(string)                    {}
func (silent) Stage(loop.State, string)       {}
func (silent) Event(loop.State, loop.Payload) {}

// A worker is the agent, the checks and the reviewer. The agent always says that it is done.
type worker struct{ *process }

func (w worker) Execute(ctx context.Context, s loop.State) (loop.Executed, error) {
	most, _ := s.Caps()
	cost := min(most, spec.USD(1+w.luck.IntN(2)))
	w.checkStart(s)
	w.checkCost(s, cost)
	done := s.Attempting()
	done.Summary, done.Spend, done.Commit = "All done.", verdict.Spend{Reported: cost}, s.Head()
	// To the process, the call is a write: it may die with the money spent.
	if err := w.write(words("pays for an attempt of "+s.Name()), func() error { return nil }); err != nil {
		return done, err
	}
	quality := []string{"good", "bad", "bad", ""}[w.luck.IntN(4)]
	if w.flawless || w.able && w.luck.IntN(4) > 0 {
		quality = "good"
	}
	if quality != "" {
		if len(w.objects)%3 == 0 {
			quality += " unproven"
		}
		if w.doubts && w.luck.IntN(2) == 0 {
			quality += " doubtful"
		}
		if w.reviewer && !w.flawless && w.luck.IntN(2) == 0 {
			quality += " wrong"
		}
		if done.Commit.Tree = fmt.Sprint(quality, " ", len(w.objects)); s.IsItem() {
			done.Commit.Tree = w.editItem(s, done.Commit.Tree)
		}
		done.Commit.SHA, _ = w.objects.Commit(ctx, done.Commit.Tree, "", s.Base.SHA)
	}
	return done, nil
}

// Consult is the reviewer. It spends all that it may, and some of its answers cannot be used.
func (w worker) Consult(_ context.Context, s loop.State) (engine.Answer, error) {
	if s.Lease.Work != loop.Review {
		return engine.Answer{}, errors.ErrUnsupported
	}
	cost, _ := s.Caps()
	w.checkCost(s, cost)
	answer, work := engine.Answer{Spend: verdict.Spend{Reported: cost}}, w.workIn(s, s.Head().SHA)
	if err := w.write(words("pays for a review of "+work.tree), func() error { return nil }); err != nil {
		return answer, err
	}
	switch {
	case !w.flawless && w.luck.IntN(4) == 0:
		answer.Text = "Looks good."
	case work.wrong():
		answer.Text = fmt.Sprintf(`{"passed": false, "reason": "It has flaw %d."}`, w.luck.IntN(2))
	default:
		answer.Text, w.passed[work.change()] = `{"passed": true, "reason": "It is right."}`, true
	}
	return answer, nil
}

func (w worker) Verify(_ context.Context, s loop.State) (verdict.Verdict, error) {
	if w.call(); s.IsCampaign() {
		return w.verifyCampaign(s), nil
	}
	v, work := verdict.AllSkipped(s.Def), w.workIn(s, s.Subject())
	w.checked[work.tree] = cmp.Or(w.checked[work.tree], time.Now())
	if v.Results[0].Status = verdict.Failed; work.good() {
		if v.Results[0].Status = verdict.Passed; s.Def.Has(spec.KindManual) && s.Baseline != nil {
			v.Results[1].Status = verdict.Asked
		}
		// Neither a starting commit nor a supervised child's work is probed.
		if s.Baseline != nil && !s.Supervised() {
			v = graded(v, work)
		}
	}
	return v, nil
}
