package session

import (
	"errors"
	"fmt"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/mcp/journal"
)

// A Code names a kind of Error.
type Code string

// Hosts match on these codes, so they are public.
const (
	InvalidArgument     Code = "invalid_argument"
	InvalidConfig       Code = "invalid_config"
	ObservationTooLarge Code = "observation_too_large"
	LoopNotFound        Code = "loop_not_found"
	LoopNotRunning      Code = "loop_not_running"
	AlreadyRunning      Code = "already_running"
	AlreadyTerminal     Code = "already_terminal"
	RecoveryFailed      Code = "recovery_failed"
	StorageFailed       Code = "storage_failed"
	SamplingUnsupported Code = "sampling_unsupported"
	HostDriverNotFound  Code = "host_driver_not_found"
	PlanRefused         Code = "plan_refused"
	HandoffFailed       Code = "handoff_failed"
	Internal            Code = "internal_error"
)

// An Error is a failed tool call, with a code and a message that says how to fix it.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// With returns an Error of this kind.
func (c Code) With(format string, args ...any) error { return &Error{c, fmt.Sprintf(format, args...)} }

func notRunning(st *journal.State) error {
	if st.Status == journal.Running {
		return LoopNotRunning.With("the server that had the loop %s has ended; call loop.recover to take it up", st.ID)
	}
	return LoopNotRunning.With("the loop %s is %s, which is final; loop.start begins another", st.ID, st.Status)
}

// readError converts a failure to read a log into an Error. It returns nil if err is nil.
func (s *Session) readError(id string, err error, code Code) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, journal.ErrNotFound):
		return LoopNotFound.With("there is no loop %q in %s; loop.status lists those that there are", spec.Headline(id, 70), s.Folder)
	default:
		return code.With("the log of %s cannot be read: %v", id, err)
	}
}
