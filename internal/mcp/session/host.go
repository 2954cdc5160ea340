package session

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/mcp/journal"
)

// This file has the tools for a host that does the work itself. run.go has those in which looptick drives an agent.

// MaxObservation is the most bytes of JSON in an action and its observation together.
const MaxObservation = 256 << 10

// Started is the result of Start.
type Started struct {
	LoopID string         `json:"loop_id"`
	State  journal.Status `json:"state"`
	Note   string         `json:"note,omitempty"`
}

// Start begins a loop.
func (s *Session) Start(ctx context.Context, config foreign.StartConfig) (Started, error) {
	l, err := s.open(ctx, journal.Opened{Config: config})
	if err != nil {
		return Started{}, err
	}
	st := l.state()
	out := Started{LoopID: st.ID, State: st.Status}
	if err := s.canJudge(config); err != nil {
		out.Note = "The judge cannot pass: " + err.Error() + "."
	}
	if st.Unguarded != "" {
		out.Note = strings.TrimSpace(out.Note + " " + st.NoGuard())
	}
	return out, nil
}

// A PollResult tells the host whether to go on.
type PollResult struct {
	State      journal.Status `json:"state"`
	ShouldStop bool           `json:"should_stop"`
	StopReason *string        `json:"stop_reason"`
	Pending    bool           `json:"verifier_pending"`
	// Passed and Feedback hold the verifier's latest result. They are nil until it has run.
	Passed     *bool   `json:"verifier_passed"`
	Feedback   *string `json:"verifier_feedback"`
	Iterations int     `json:"iter_count"`
}

func pollResultOf(st *journal.State, pending bool) PollResult {
	s := PollResult{State: st.Status, Iterations: st.Iterations}
	reason := st.Ending.Reason
	if st.Status == journal.Running {
		reason, s.Pending = string(st.StopReason(time.Now())), pending
	}
	if s.ShouldStop = reason != ""; s.ShouldStop {
		s.StopReason = &reason
	}
	if st.Last != nil {
		s.Passed, s.Feedback = &st.Last.Passed, new(verifierFeedback(*st.Last))
	}
	return s
}

func (l *ownedLoop) pollResult() PollResult {
	l.mu.Lock()
	defer l.mu.Unlock()
	return pollResultOf(l.log.State, l.pending > 0)
}

// Observe records an action and its observation. If the verifier is due, Observe waits for a shell
// verifier, but starts a judge in the background.
func (s *Session) Observe(ctx context.Context, id string, action, observation journal.Object) (PollResult, error) {
	if size := len(action) + len(observation); size > MaxObservation {
		return PollResult{}, ObservationTooLarge.With("the action and observation are %d bytes of JSON, and may be %d; nothing was recorded. Send the part that matters", size, MaxObservation)
	}
	if !bytes.HasPrefix(action, []byte("{")) || !bytes.HasPrefix(observation, []byte("{")) {
		return PollResult{}, InvalidArgument.With(`action and observation must both be objects, such as {"summary": "…"}`)
	}
	seen := journal.Observed{Object: redactJSON(s.Secrets, observation)}
	if _, err := seen.Cost(); err != nil {
		return PollResult{}, InvalidArgument.With("observation.%v", err)
	}
	l, err := s.running(id)
	if err != nil {
		return PollResult{}, err
	}
	due, err := s.recordTurn(l, journal.Acted{Object: redactJSON(s.Secrets, action)}, seen)
	switch {
	case err != nil:
	case due == nil:
		err = s.condense(l)
	case due.Config.Verifier.Type == foreign.Judge:
		// The host goes on while the judge works, so the files are read first.
		seen := s.files(ctx, due)
		// The host learns of a failure to store the answer from the loop's state.
		s.background.Go(func() { _, _ = s.verify(l.ctx, l, due, seen) })
	default:
		_, err = s.verify(ctx, l, due, journal.Guarded{})
	}
	return l.pollResult(), err
}

// Poll reports whether a loop should stop. It records and starts nothing.
func (s *Session) Poll(id string) (PollResult, error) {
	if l := s.find(id); l != nil {
		return l.pollResult(), nil
	}
	st, err := s.load(id)
	if err != nil {
		return PollResult{}, err
	}
	if st.Status == journal.Running && !s.Folder.Owned(id) {
		return PollResult{}, notRunning(st)
	}
	return pollResultOf(st, false), nil
}

// An Outcome is the host's own claim about a loop that it ends. It does not affect whether the work
// counts as verified.
type Outcome string

// These are the outcomes that loop.finish accepts.
const (
	Completed Outcome = "completed"
	Aborted   Outcome = "aborted"
)

// An Ending reports how a loop ended.
type Ending struct {
	LoopID     string         `json:"loop_id"`
	FinalState journal.Status `json:"final_state"`
	Reason     string         `json:"reason"`
	Verified   bool           `json:"verified"`
	Message    string         `json:"message"`
	Events     int            `json:"event_count"`
	DurationMS int64          `json:"duration_ms"`
}

func endingOf(st *journal.State) Ending {
	_, how := st.Verified()
	return Ending{st.ID, st.Status, st.Ending.Reason, st.Ending.Verified, strings.TrimSpace(how + " " + st.Ending.Message), st.Seq, st.Elapsed(time.Now()).Milliseconds()}
}

// Finish ends a loop, and stops any verifier that is still at work.
func (s *Session) Finish(id string, outcome Outcome) (Ending, error) {
	status := journal.Finished
	if outcome == Aborted {
		status = journal.Stopped
	} else if outcome != Completed {
		return Ending{}, InvalidArgument.With("outcome must be completed or aborted")
	}
	l, err := s.running(id)
	if err != nil {
		return Ending{}, err
	}
	err = s.end(l, status, string(outcome), "")
	return endingOf(l.state()), err
}

// A Replay is a loop's log, or a part of it.
type Replay struct {
	Events []json.RawMessage `json:"events"`
	Total  int               `json:"total_count"`
	// Truncated says that a torn last line was skipped.
	Truncated bool `json:"truncated"`
}

// Replay returns the events after a position: all of them, or at most limit if that is not 0.
func (s *Session) Replay(id string, after, limit int) (Replay, error) {
	if after < 0 || limit < 0 {
		return Replay{}, InvalidArgument.With("after_seq and limit must be 0 or more")
	}
	events := []json.RawMessage{}
	r, err := s.Folder.Read(id, func(e journal.Entry, line []byte) {
		if e.Seq > after && (limit == 0 || len(events) < limit) {
			events = append(events, line)
		}
	})
	return Replay{events, r.Seq, r.Torn}, s.readError(id, err, StorageFailed)
}

// A Recovery is the result of Recover.
type Recovery struct {
	LoopID     string         `json:"loop_id"`
	State      journal.Status `json:"state"`
	Recovered  bool           `json:"recovered"`
	Events     int            `json:"event_count"`
	Iterations int            `json:"iter_count"`
	Passes     int            `json:"verifier_pass_count"`
}

// Recover makes this process the owner of a running loop whose previous owner has exited.
func (s *Session) Recover(id string) (Recovery, error) {
	terminal := func(st *journal.State) error {
		return AlreadyTerminal.With("the loop %s is %s, which is final; loop.replay shows its events", id, st.Status)
	}
	if l := s.find(id); l != nil {
		if st := l.state(); st.Status != journal.Running {
			return Recovery{}, terminal(st)
		}
		return Recovery{}, AlreadyRunning.With("the loop %s is running in this server; go on with loop.observe", id)
	}
	log, err := s.Folder.Own(id)
	if errors.Is(err, journal.ErrOwned) {
		return Recovery{}, AlreadyRunning.With("the loop %s is running in another server; go on there, or end that server first", id)
	} else if err != nil {
		return Recovery{}, s.readError(id, err, RecoveryFailed)
	}
	if log.Status != journal.Running {
		log.Close()
		return Recovery{}, terminal(log.State)
	}
	if err := log.Append(time.Now(), journal.Recovered{TornLine: log.Torn}); err != nil {
		log.Close()
		return Recovery{}, RecoveryFailed.With("the log of %s cannot be written: %v", id, err)
	}
	st := s.register(log).state()
	return Recovery{id, st.Status, true, st.Seq, st.Iterations, st.Passes}, nil
}

// Amended is the result of Amend.
type Amended struct {
	State   journal.Status      `json:"state"`
	Config  foreign.StartConfig `json:"config"`
	Changed []string            `json:"changed_fields"`
}

// Amend changes a running loop's config. If any part of the amendment is invalid, nothing changes.
func (s *Session) Amend(id string, a journal.Amendment) (Amended, error) {
	l, err := s.running(id)
	if err != nil {
		return Amended{}, err
	}
	var f journal.Reconfigured
	err = s.change(l, func(st *journal.State) (_ []journal.Fact, err error) {
		if f, err = st.Amend(a); err != nil {
			return nil, InvalidConfig.With("%v; nothing was changed", err)
		}
		if f.After, err = s.storable(f.After); err != nil {
			return nil, err
		}
		return []journal.Fact{f}, checkFolder(journal.Opened{Config: f.After, Root: st.Root})
	})
	return Amended{journal.Running, f.After, f.Changed}, err
}
