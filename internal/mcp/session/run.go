package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/mcp/journal"
)

// A RunRequest asks for a loop whose agent looptick drives.
type RunRequest struct {
	Config   *foreign.StartConfig `json:"config"`
	Driver   string               `json:"host_driver" jsonschema:"The agent: claude, codex, opencode, gemini, copilot, or a name in LOOP_HOST_DRIVERS."`
	Model    string               `json:"model,omitempty" jsonschema:"The model, as a named agent calls it."`
	MaxSteps *int                 `json:"max_steps,omitempty" jsonschema:"The most calls of the agent. By default max_iter, or else 20."`
}

// A RunResult reports how a driven loop ended.
type RunResult struct {
	Ending
	Steps int         `json:"steps"`
	Inner []InnerLoop `json:"inner_loops,omitzero"`
}

// Progress receives messages about what a long call is doing.
type Progress func(message string)

// A drivenLoop is a running loop in which looptick calls the agent.
type drivenLoop struct {
	*Session
	loop     *ownedLoop
	driver   driver
	maxSteps int // max_steps, or 0
	progress Progress
}

// A halt is an error that ends a driven loop with a status and a reason.
type halt struct {
	status          journal.Status
	reason, message string
}

func (h halt) Error() string { return h.reason }

// Run drives an agent until a stop condition holds, or ctx ends.
func (s *Session) Run(ctx context.Context, d RunRequest, progress Progress) (RunResult, error) {
	return s.drive(ctx, d, progress, func(ctx context.Context, run drivenLoop) error {
		for {
			report, err := run.step(ctx, nil, "")
			if err != nil {
				return err
			} else if report.Blocked != "" {
				return halt{journal.Stopped, "blocked", report.Blocked}
			}
		}
	})
}

// prepare validates a request, and creates its loop.
func (s *Session) prepare(ctx context.Context, d RunRequest, progress Progress) (run drivenLoop, err error) {
	run = drivenLoop{Session: s, maxSteps: *cmp.Or(d.MaxSteps, new(0)), progress: progress}
	if run.driver, err = s.driver(d.Driver); err != nil {
		return run, err
	}
	run.driver.agent.Model = d.Model
	switch {
	case d.Model != "" && !run.driver.agent.Named():
		return run, InvalidArgument.With("model belongs to a named agent; put it in the driver's own args")
	case d.MaxSteps != nil && run.maxSteps < 1:
		return run, InvalidArgument.With("max_steps must be above 0")
	case d.Config.Verifier == nil && d.Config.Metadata.Task() == "":
		return run, InvalidConfig.With("the agent would have nothing to go by; give metadata.task, a verifier, or both")
	}
	if err := s.canJudge(*d.Config); err != nil {
		return run, err
	}
	run.loop, err = s.open(ctx, journal.Opened{Config: *d.Config, Driver: d.Driver})
	return run, err
}

// drive creates a loop, calls work, and records the ending that work's error stands for.
func (s *Session) drive(ctx context.Context, d RunRequest, progress Progress, work func(context.Context, drivenLoop) error) (RunResult, error) {
	run, err := s.prepare(ctx, d, progress)
	if err != nil {
		return RunResult{}, err
	}
	progress("loop " + run.loop.state().ID + " has started")
	ctx, cancel := run.loop.bind(ctx)
	defer cancel()

	err = work(ctx, run)
	why, halted := errors.AsType[halt](err)
	if !halted && ctx.Err() != nil {
		why = halt{journal.Stopped, "cancelled", "The call was cancelled."}
	} else if !halted {
		why = halt{journal.Errored, "error", s.Secrets.Redact(err.Error())}
	}
	// If this fails, the loop has already ended, and its state says how.
	_ = s.end(run.loop, why.status, why.reason, why.message)
	st := run.loop.state()
	return RunResult{Ending: endingOf(st), Steps: st.Iterations}, nil
}

// halted returns a halt if no further step may begin.
func (run drivenLoop) halted() error {
	st := run.loop.state()
	switch reason := st.StopReason(time.Now()); {
	case reason == foreign.VerifierPass:
		return halt{status: journal.Finished, reason: string(reason)}
	case reason != "":
		return halt{status: journal.Stopped, reason: string(reason)}
	case st.StepsLeft(run.maxSteps) == 0:
		return halt{status: journal.Stopped, reason: "max_steps"}
	default:
		return nil
	}
}

// step calls the agent once, and runs the verifier if it is due. If inner is not nil, the agent sees
// that loop's history, and the events are copied to it.
func (run drivenLoop) step(ctx context.Context, inner *ownedLoop, guidance string) (agent.Report, error) {
	report, err := run.work(ctx, inner, guidance)
	if err != nil {
		return report, err
	}
	action, _ := json.Marshal(struct {
		Driver   string `json:"driver"`
		Guidance string `json:"guidance,omitempty"`
	}{run.driver.name, guidance})
	observation, _ := json.Marshal(struct {
		Summary  string `json:"summary"`
		Blocked  string `json:"blocked,omitempty"`
		TimedOut bool   `json:"timed_out,omitempty"`
	}{report.Summary, report.Blocked, report.TimedOut})
	facts := []journal.Fact{journal.Acted{Object: action}, journal.Observed{Object: observation}}
	due, err := run.recordTurn(run.loop, facts...)
	if err == nil && inner != nil {
		err = run.record(inner, facts...)
	}
	if err == nil && due != nil {
		err = run.check(ctx, inner, due)
	} else if err == nil {
		err = run.condense(run.loop)
	}
	if err != nil {
		return report, err
	}
	return report, run.halted()
}

func (run drivenLoop) check(ctx context.Context, inner *ownedLoop, due *journal.State) error {
	run.progress(fmt.Sprintf("step %d: verifying", due.Iterations))
	answer, err := run.verify(ctx, run.loop, due, journal.Guarded{})
	if err != nil || answer == nil {
		return cmp.Or(err, ctx.Err())
	}
	run.progress(fmt.Sprintf("step %d: %s", due.Iterations, spec.Headline(verifierFeedback(*answer), 200)))
	if inner == nil {
		return nil
	}
	return run.change(inner, func(st *journal.State) ([]journal.Fact, error) {
		f := st.Assess(st.Iterations, answer.Result)
		f.Guarded = answer.Guarded
		return []journal.Fact{f}, nil
	})
}

// work calls the agent, and retries after a temporary fault. As in a run, a fault does not count as a
// step.
func (run drivenLoop) work(ctx context.Context, inner *ownedLoop, guidance string) (agent.Report, error) {
	var faults loop.State // this empty run only supplies the back-off rule
	for {
		if err := run.halted(); err != nil {
			return agent.Report{}, err
		}
		report, err := run.call(ctx, cmp.Or(inner, run.loop).state(), guidance)
		if err != nil || report.Fault == nil {
			return report, err
		}
		retry := faults.FaultEvent(*report.Fault, verdict.Spend{}, time.Now()).RetryAt
		if faults.Signals.InARow++; report.Fault.Permanent || faults.Signals.InARow == spec.DefaultLimits().Errors {
			return report, halt{journal.Errored, "driver_failed", report.Fault.Message}
		}
		_, left := run.loop.state().Caps(time.Now())
		wait := min(time.Until(retry), left)
		run.progress(fmt.Sprintf("waiting %s: %s", spec.Duration(wait).Rounded(), spec.Headline(report.Fault.Message, 200)))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return report, ctx.Err()
		}
	}
}

// call starts the agent once, with the history of own, and records what that cost.
func (run drivenLoop) call(ctx context.Context, own *journal.State, guidance string) (report agent.Report, err error) {
	st := run.loop.state()
	job := agent.Job{Agent: run.driver.agent, Dir: cmp.Or(run.driver.dir, st.Dir()), Env: []string{"LOOPTICK_ATTEMPT=" + strconv.Itoa(st.Iterations+1)}}
	job.Cost, job.Timeout = st.Caps(time.Now())
	if job.Prompt, err = stepPrompt(st, own, guidance, st.StepsLeft(run.maxSteps)); err != nil {
		return report, err
	}
	run.progress(fmt.Sprintf("step %d: %s is working", st.Iterations+1, run.driver.name))
	err = run.withScratch(job, history(st, len(st.Turns), latestTurnBytes), func(box agent.Runner, job agent.Job) (err error) {
		report, err = agent.Execute(ctx, box, job)
		return err
	})
	return report, cmp.Or(run.record(run.loop, charge("driver", report.Spend(job.Agent, job.Cost))...), err)
}
