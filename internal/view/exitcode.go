package view

import "github.com/looptick/looptick/internal/core/loop"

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
