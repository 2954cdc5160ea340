package mcp

import (
	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/mcp/journal"
	"github.com/looptick/looptick/internal/mcp/session"
)

// These types are the tools' arguments. A field without omitempty is required.
type (
	noArgs   struct{}
	loopArgs struct {
		LoopID string `json:"loop_id"`
	}
	startArgs struct {
		Config *foreign.StartConfig `json:"config"`
	}
	observeArgs struct {
		LoopID      string         `json:"loop_id"`
		Action      journal.Object `json:"action" jsonschema:"What you did, with any keys."`
		Observation journal.Object `json:"observation" jsonschema:"What came of it, with any keys. cost_usd counts towards max_cost."`
	}
	finishArgs struct {
		LoopID  string          `json:"loop_id"`
		Outcome session.Outcome `json:"outcome"`
	}
	replayArgs struct {
		LoopID string `json:"loop_id"`
		After  int    `json:"after_seq,omitempty" jsonschema:"Leave out the events up to this one."`
		Limit  int    `json:"limit,omitempty" jsonschema:"The most events to return. By default, all."`
	}
	amendArgs struct {
		LoopID string `json:"loop_id"`
		journal.Amendment
	}
	taskArgs struct {
		Task string `json:"task"`
	}
	suggestArgs struct {
		Task  string        `json:"task"`
		Hints session.Hints `json:"hints,omitempty"`
	}
	planArgs struct {
		LoopID   string `json:"loop_id"`
		Feedback string `json:"feedback,omitempty" jsonschema:"What should change."`
	}
)

func tools() []tool {
	return []tool{
		newTool("loop.start", "Start a loop that you drive. Then act, call loop.observe after each action until should_stop is true, and call loop.finish.",
			func(c call, in startArgs) (session.Started, error) { return c.loops.Start(c.ctx, *in.Config) }),
		newTool("loop.observe", "Record one action and what came of it, in at most 256 KiB together, and learn whether to stop. "+
			"It runs the verifier: act on verifier_feedback, and while verifier_pending is true call loop.poll.",
			func(c call, in observeArgs) (session.PollResult, error) {
				return c.loops.Observe(c.ctx, in.LoopID, in.Action, in.Observation)
			}),
		newTool("loop.poll", "Say whether a loop should stop, and what its verifier last said. It records and starts nothing.",
			func(c call, in loopArgs) (session.PollResult, error) { return c.loops.Poll(in.LoopID) }).asReadOnly(),
		newTool("loop.finish", "End a loop. A pass holds only for the files as they were, so call loop.observe after your last edit. Tell the person what `verified` and `message` say: completed is only your own word.",
			func(c call, in finishArgs) (session.Ending, error) { return c.loops.Finish(in.LoopID, in.Outcome) }),
		newTool("loop.replay", "Return a loop's events, oldest first.",
			func(c call, in replayArgs) (session.Replay, error) {
				return c.loops.Replay(in.LoopID, in.After, in.Limit)
			}).asReadOnly(),
		newTool("loop.recover", "Take up a running loop after the server that had it has ended.",
			func(c call, in loopArgs) (session.Recovery, error) { return c.loops.Recover(in.LoopID) }),
		newTool("loop.update_verifier", "Change a running loop's verifier, stop conditions, time-out or folder. The change is logged. In a git repository the first verifier must pass too. Ask the person before you weaken a check.",
			func(c call, in amendArgs) (session.Amended, error) { return c.loops.Amend(in.LoopID, in.Amendment) }),
		newTool("loop.templates", "List configs for common loops, each with the keys to fill in.",
			func(c call, _ noArgs) (session.Templates, error) { return c.loops.Templates() }).asReadOnly(),
		newTool("loop.suggest", "Draft a config for a task. It starts no loop.",
			func(c call, in suggestArgs) (session.Suggestion, error) {
				return c.loops.Suggest(c.ctx, in.Task, in.Hints)
			}).asReadOnly(),
		newTool("loop.run", "Have another agent work in cwd, step by step, until a stop condition holds. It returns when the loop has ended; cancelling the call stops the agent.",
			withProgress((*session.Session).Run)),
		newTool("loop.run_bilevel", "As loop.run, with an outer judge that spawns, resumes, updates or kills inner loops. The config's limits bind them all together.",
			withProgress((*session.Session).RunBilevel)),
		newTool("loop.diagnose", "Say whether a task is worth a loop and, if it is, how to go about it.",
			func(c call, in taskArgs) (advise.Diagnosis, error) { return c.loops.Diagnose(c.ctx, in.Task) }).asReadOnly(),
		newTool("loop.evaluate", "Say how a loop is going, and whether to continue, abort or revise its plan.",
			func(c call, in loopArgs) (advise.Evaluation, error) { return c.loops.Evaluate(c.ctx, in.LoopID) }),
		newTool("loop.plan", "Return a loop's plan or, with feedback, revise it. A revision cannot weaken the criteria, and cuts the iterations left unless the loop is improving.",
			func(c call, in planArgs) (session.Plan, error) { return c.loops.Plan(c.ctx, in.LoopID, in.Feedback) }),
		newTool("loop.handoff", "Turn a loop into a definition for CI, on a new git branch, with its history as context. It changes no file and pushes nothing. Show the person `next` and `notes`.",
			func(c call, in session.HandoffRequest) (session.HandoffResult, error) {
				return c.loops.Handoff(c.ctx, in)
			}),
		newTool("loop.status", "List this server's loops, and the repository's: local ones, and those in CI.",
			func(c call, in session.StatusRequest) (session.Status, error) { return c.loops.Status(c.ctx, in) }).asReadOnly(),
	}
}
