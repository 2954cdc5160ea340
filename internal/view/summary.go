package view

import (
	"time"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/spec"
)

// A Summary is a run as programs read it: what --json prints, and the source of
// the action's outputs.
type Summary struct {
	ID      string       `json:"id"`
	Run     int          `json:"run"`
	Phase   loop.Phase   `json:"phase"`
	Reason  loop.Reason  `json:"reason"`
	Message string       `json:"message"`
	Waiting loop.Waiting `json:"waiting"`
	Until   time.Time    `json:"waiting_until,omitzero"`

	Attempts int `json:"attempts"`
	// Cost is what counts against limits.cost. It is null, not 0, when agents ran
	// and nothing was reported or charged.
	Cost         *spec.USD `json:"cost_usd"`
	CostReported spec.USD  `json:"cost_reported_usd"`
	CostKnown    bool      `json:"cost_known"`
	Tokens       int       `json:"tokens"`

	Errors      int       `json:"errors"`
	Timeouts    int       `json:"timeouts"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`

	// Branch and Commit are empty until there is a result. Best is the commit
	// that attempts build on, verified or not.
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	Best   string `json:"best"`
}

// Summarize returns the summary of s.
func Summarize(s loop.State, now time.Time) Summary {
	spend, wait := s.Spent(), s.Waiting(now)
	sum := Summary{
		ID: s.ID, Run: s.Run, Phase: s.Phase(), Reason: s.Reason(),
		Message: Title(s, now) + ". " + style(plain).why(s, now),
		Waiting: wait.For, Until: wait.Until,
		Attempts: s.Attempts, CostReported: spend.Reported, CostKnown: spend.Unknown == 0, Tokens: spend.Tokens,
		Errors: s.Signals.Errors, Timeouts: s.Signals.Timeouts, LastErrorAt: s.Signals.LastErrorAt,
		Best: s.Head().SHA,
	}
	if d := detail(s, now); d != "" {
		sum.Message += "\n" + d
	}
	if sum.CostKnown || spend.Charged() > 0 {
		sum.Cost = new(spend.Charged())
	}
	if s.Delivery != nil {
		sum.Branch, sum.Commit = s.Delivery.Branch, s.Delivery.Commit
	} else if sum.Phase == loop.Done {
		sum.Commit = s.Base.SHA
	}
	return sum
}

// A tick's exit codes.
const (
	CodeContinue  = 0
	CodeEscalated = 1
	CodeEnded     = 2
	CodeError     = 3
)

// TickCode returns the exit code of a tick that left the run in a phase.
func TickCode(phase loop.Phase) int {
	switch phase {
	case loop.Executing, loop.Verifying:
		return CodeContinue
	case loop.Escalated:
		return CodeEscalated
	default:
		return CodeEnded
	}
}
