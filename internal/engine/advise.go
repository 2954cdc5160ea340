package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/workspace"
)

// These bound one call for advice, unless a definition's limits are lower.
const (
	adviceCost spec.USD = 1
	adviceTime          = spec.Duration(5 * time.Minute)
)

// AdviceCost returns what one call for advice may spend under a definition.
func AdviceCost(def spec.Definition) spec.USD { return min(adviceCost, def.Limits.AttemptCost) }

// An Adviser is an agent that is asked for advice, outside any lease. It only
// reads, in a checkout that is thrown away, and no setup is run for it.
type Adviser struct {
	Engine *Engine
	// About is the run whose executor reads its best commit. Where there is no
	// run, Def and Base are enough.
	About loop.State
	Topic string   // its LOOPTICK_STAGE
	Cost  spec.USD // the most that a call may spend
}

// Ask puts a prompt to the agent. The spend is valid with an error too.
func (c Adviser) Ask(ctx context.Context, prompt string) (answer string, spend verdict.Spend, err error) {
	e, s := c.Engine, c.About
	who := s.Executor()
	s.Def.Setup, s.Lease = nil, nil
	if err := c.Engine.Store.Restore(ctx, s); err != nil {
		return "", spend, err
	}
	box, err := e.Site.Box(workspace.AgentBox)
	if err != nil {
		return "", spend, err
	}
	if _, err := e.agentCheckout(ctx, s, box); err != nil {
		return "", spend, err
	}
	job, err := agent.NewJob(ctx, e.Workspace, e.project(s), who, box, s.Attempts, nil)
	if err != nil {
		return "", spend, err
	}
	limit := min(adviceTime, s.Def.Limits.AttemptTime)
	job.Prompt, job.Cost, job.Timeout, job.Env = prompt, c.Cost, limit.Std(), append(job.Env, stageVariable+c.Topic)

	e.Observer.Note(fmt.Sprintf("asking %s, for at most %s and %s", e.Workspace.Clean(spec.Headline(who.String(), 40)), c.Cost, limit))
	answer, report, err := agent.Consult(ctx, box, job)
	s.Def.Limits.AttemptCost = c.Cost // An unknown cost is charged at this amount.
	return answer, report.Spend(who, s.UnknownCost()), cmp.Or(err, report.Err())
}

// Secrets returns the secrets to redact from anything that is built from the adviser's answers.
func (c Adviser) Secrets() secret.Set { return c.Engine.Workspace.SecretsOf(c.About.Def) }
