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
	"github.com/looptick/looptick/internal/sys/workflow"
)

// A request asks for a new run.
type request struct {
	id     string
	goal   string // goal is as a person typed it.
	origin loop.Origin
	retry  bool // retry cancels a live run first.
	// resumes says that the request only wakes the loop if that is live, as a dispatch does.
	resumes bool
	pushed  string            // pushed is the commit, if a push is the trigger.
	changed time.Time         // changed is when the issue changed, if that is the trigger.
	queued  *ledger.QueuedRun // queued is set if the trigger waited for an earlier run.
}

// maxIssueText bounds what an issue adds to the log and to each prompt.
const maxIssueText = 64 << 10

// forIssue returns the request to resolve an issue. It copies the issue's text, so that later edits do
// not reach the agent.
func (h *Handler) forIssue(issue ghapi.Issue, origin loop.Origin) request {
	origin.Issue = issue.Number
	origin.Title = spec.Headline(h.Commands.Secrets.Redact(Visible(issue.Title)), 256)
	origin.Text = output.Cut(h.Commands.Secrets.Redact(Visible(issue.Body)), maxIssueText)
	return request{id: loop.ForIssue(issue.Number), origin: origin}
}

// start begins a run and shows it on GitHub. On command.ErrLive or command.ErrDuplicateComment, the
// result names the loop's latest run.
func (h *Handler) start(ctx context.Context, req request) error {
	req.origin.Workflow, req.origin.Typed, req.origin.App = h.Workflow, req.goal != "", h.App != nil
	begin := h.begin
	if h.App != nil || h.defersDefinition {
		begin = h.beginUndefined
	}
	s, err := begin(ctx, req)
	if err != nil {
		if s.Seq > 0 && !h.result.Tick {
			h.result.Run = s.Address()
		}
		return err
	}
	for _, warning := range s.Def.Warnings() {
		h.Log.Warn(warning)
	}
	if err := h.wake(ctx, s.Address()); err != nil {
		h.Log.Warn(err.Error())
	}
	if _, err = h.Mirror.Show(ctx, s.Address()); ghapi.IsPermanent(err) {
		h.result.Tick = false
		_, err = h.halt(ctx, s.Address(), err)
		return shownError{err}
	} else if err != nil {
		h.Log.Warn(err.Error()) // The tick shows the run again.
	}
	return nil
}

// A shownError is already reported in the run's own comment, so it needs no reply.
type shownError struct{ error }

func (e shownError) Unwrap() error { return e.error }

// begin logs the run that a request asks for, with its definition.
func (h *Handler) begin(ctx context.Context, req request) (s loop.State, err error) {
	head, err := h.placer().Place(ctx, req.id, &req.origin, req.origin.Comment != 0)
	if err != nil {
		return s, err
	}
	def, err := h.definitions().resolve(ctx, &req)
	if err != nil {
		return s, err
	}
	if h.mayTickAgain(def) || req.origin.Keep {
		if err := h.checkDispatch(ctx); err != nil {
			return s, err
		}
	}
	base, err := h.Store.Commit(ctx, head)
	if err != nil {
		return s, err
	}
	return h.startAs(ctx, req, def, base)
}

// startAs logs a run that has been placed and defined.
func (h *Handler) startAs(ctx context.Context, req request, def spec.Definition, base verdict.Commit) (loop.State, error) {
	if err := h.placer().FindUpstream(ctx, def, &req.origin); err != nil {
		return loop.State{}, err
	}
	started := loop.Started{Definition: def, Base: base, Origin: req.origin}
	if req.retry {
		return h.Commands.Retry(ctx, req.id, started)
	}
	return h.Commands.Start(ctx, req.id, started)
}

// placer must be called after FindDefault.
func (h *Handler) placer() Placer {
	return Placer{Forge: h.Forge, Commands: h.Commands, DefaultBranch: h.Mirror.DefaultBranch, DefaultTip: h.tip}
}

// mayTickAgain reports whether a run is likely to need a second tick. With one
// attempt it seldom does, so a plain job can do without the means to start one.
func (h *Handler) mayTickAgain(def spec.Definition) bool {
	return def.Limits.Attempts > 1 || def.Has(spec.KindCI) || def.Learn || len(def.Escalate.Council) > 0 || h.Step.Split || def.IsCampaign()
}

// checkDispatch fails if a second tick could not be dispatched, so that the run stops before it spends
// money.
func (h *Handler) checkDispatch(ctx context.Context) error {
	files, err := h.Store.Repo.ReadDir(h.tip, workflow.Dir)
	if err != nil {
		return err
	}
	if slices.Contains(files, h.Workflow) {
		file, err := h.Store.Repo.ReadFile(h.tip, path.Join(workflow.Dir, h.Workflow), spec.MaxSize)
		if err != nil {
			return err
		}
		if !workflow.TakesDispatch(file) {
			return ghapi.CannotDispatch(h.Workflow)
		}
	} else if h.Workflow != h.Step.Running && len(files) > 0 {
		return ghapi.CannotDispatch(h.Workflow)
	}
	return h.Forge.MayDispatch(ctx, h.Step.Running)
}
