package intake

import (
	"context"
	"path"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/output"
)

// A request asks for a new run.
type request struct {
	id     string
	goal   string // as a person typed it
	origin loop.Origin
	retry  bool // a live run gives way to it
	// resumes says that the request only wakes the loop if that is live, as a dispatch does.
	resumes bool
	pushed  string            // the commit, if the trigger is a push
	changed time.Time         // when the issue was, if that is the trigger
	queued  *ledger.QueuedRun // if the trigger has waited for an earlier run
}

// maxIssueText bounds what an issue adds to the log and to each prompt.
const maxIssueText = 64 << 10

// forIssue returns the request to resolve an issue as it stands.
func (r *Handler) forIssue(issue ghapi.Issue, origin loop.Origin) request {
	origin.Issue = issue.Number
	origin.Title = spec.Headline(r.Commands.Secrets.Redact(Visible(issue.Title)), 256)
	origin.Text = output.Cut(r.Commands.Secrets.Redact(Visible(issue.Body)), maxIssueText)
	return request{id: loop.ForIssue(issue.Number), origin: origin}
}

// start begins a run and shows it, having made sure that it could go on. With
// control.ErrLive or ErrHeard, the result's run is the loop's latest.
func (r *Handler) start(ctx context.Context, req request) error {
	req.origin.Workflow, req.origin.Typed, req.origin.App = r.Workflow, req.goal != "", r.App != nil
	begin := r.begin
	if r.App != nil {
		begin = r.beginUndefined
	}
	s, err := begin(ctx, req)
	if err != nil {
		if s.Seq > 0 && !r.result.Tick {
			r.result.Run = s.Address()
		}
		return err
	}
	for _, warning := range s.Def.Warnings() {
		r.Log.Warn(warning)
	}
	if err := r.wake(ctx, s.Address()); err != nil {
		r.Log.Warn(err.Error())
	}
	if _, err = r.Mirror.Show(ctx, s.Address()); ghapi.IsPermanent(err) {
		r.result.Tick = false
		_, err = r.halt(ctx, s.Address(), err)
		return shownError{err}
	} else if err != nil {
		r.Log.Warn(err.Error()) // the tick shows the run again
	}
	return nil
}

// A shownError is one that the run's own comment tells of.
type shownError struct{ error }

func (e shownError) Unwrap() error { return e.error }

// begin logs the run that a request asks for, with its definition.
func (r *Handler) begin(ctx context.Context, req request) (s loop.State, err error) {
	head, err := r.placer().Place(ctx, req.id, &req.origin, req.origin.Comment != 0)
	if err != nil {
		return s, err
	}
	def, err := r.definition(ctx, &req)
	if err != nil {
		return s, err
	}
	if r.mayTickAgain(def) {
		if err := r.canRearm(ctx); err != nil {
			return s, err
		}
	}
	base, err := r.Store.Commit(ctx, head)
	if err != nil {
		return s, err
	}
	return r.startAs(ctx, req, def, base)
}

// startAs logs a run that has been placed and defined.
func (r *Handler) startAs(ctx context.Context, req request, def spec.Definition, base verdict.Commit) (loop.State, error) {
	if err := r.placer().FindUpstream(ctx, def, &req.origin); err != nil {
		return loop.State{}, err
	}
	started := loop.Started{Definition: def, Base: base, Origin: req.origin}
	if req.retry {
		return r.Commands.Retry(ctx, req.id, started)
	}
	return r.Commands.Start(ctx, req.id, started)
}

// placer returns what places a new run, with the default branch as FindDefault found it.
func (r *Handler) placer() Placer {
	return Placer{Forge: r.Forge, Commands: r.Commands, DefaultBranch: r.Mirror.DefaultBranch, DefaultTip: r.tip}
}

// mayTickAgain reports whether a run is likely to need a second tick. With one
// attempt it seldom does, so a plain job can do without the means to start one.
func (r *Handler) mayTickAgain(def spec.Definition) bool {
	return def.Limits.Attempts > 1 || def.Has(spec.KindCI) || def.Learn || len(def.Escalate.Council) > 0 || r.Step.Split
}

// canRearm finds out before any spend whether a second tick could be started.
func (r *Handler) canRearm(ctx context.Context) error {
	files, err := r.Store.Repo.ReadDir(r.tip, ghapi.WorkflowDir)
	if err != nil {
		return err
	}
	if slices.Contains(files, r.Workflow) {
		file, err := r.Store.Repo.ReadFile(r.tip, path.Join(ghapi.WorkflowDir, r.Workflow), spec.MaxSize)
		if err != nil {
			return err
		}
		if !ghapi.TakesDispatch(file) {
			return ghapi.CannotDispatch(r.Workflow)
		}
	} else if r.Workflow != r.Step.Running && len(files) > 0 {
		return ghapi.CannotDispatch(r.Workflow)
	}
	return r.Forge.MayDispatch(ctx, r.Step.Running)
}
