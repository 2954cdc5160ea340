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

// This file has the calls of a host that drives a loop itself.

// MaxObservation is the most bytes of JSON in an action and its observation together.
const MaxObservation = 256 << 10

// Started is a new loop.
type Started struct {
	LoopID string         `json:"loop_id"`
	State  journal.Status `json:"state"`
	Note   string         `json:"note,omitempty"`
}

// Start begins a loop.
func (c *Coordinator) Start(config foreign.StartConfig) (Started, error) {
	l, err := c.open(journal.Opened{Config: config})
	if err != nil {
		return Started{}, err
	}
	h := l.state()
	s := Started{LoopID: h.ID, State: h.Status}
	if err := c.canJudge(config); err != nil {
		s.Note = "The judge cannot pass: " + err.Error() + "."
	}
	return s, nil
}

// A Standing tells the host whether to go on.
type Standing struct {
	State      journal.Status `json:"state"`
	ShouldStop bool           `json:"should_stop"`
	StopReason *string        `json:"stop_reason"`
	Pending    bool           `json:"verifier_pending"`
	// Passed and Feedback are the verifier's latest answer, and nil before its first.
	Passed     *bool   `json:"verifier_passed"`
	Feedback   *string `json:"verifier_feedback"`
	Iterations int     `json:"iter_count"`
}

func standingOf(h *journal.State, pending bool) Standing {
	s := Standing{State: h.Status, Iterations: h.Iterations}
	reason := h.Ending.Reason
	if h.Status == journal.Running {
		reason, s.Pending = string(h.StopReason(time.Now())), pending
	}
	if s.ShouldStop = reason != ""; s.ShouldStop {
		s.StopReason = &reason
	}
	if h.Last != nil {
		s.Passed, s.Feedback = &h.Last.Passed, new(verifierSaid(h.Last.Result))
	}
	return s
}

func (l *owned) standing() Standing {
	l.mu.Lock()
	defer l.mu.Unlock()
	return standingOf(l.log.State, l.pending > 0)
}

// Observe records an action and what came of it. If the verifier is due, a
// command is run at once, and a judge in the background.
func (c *Coordinator) Observe(ctx context.Context, id string, action, observation journal.Object) (Standing, error) {
	if size := len(action) + len(observation); size > MaxObservation {
		return Standing{}, ObservationTooLarge.With("the action and observation are %d bytes of JSON, and may be %d; nothing was recorded. Send the part that matters", size, MaxObservation)
	}
	if !bytes.HasPrefix(action, []byte("{")) || !bytes.HasPrefix(observation, []byte("{")) {
		return Standing{}, InvalidArgument.With(`action and observation must both be objects, such as {"summary": "…"}`)
	}
	seen := journal.Observed{Object: redactJSON(c.Secrets, observation)}
	if _, err := seen.Cost(); err != nil {
		return Standing{}, InvalidArgument.With("observation.%v", err)
	}
	l, err := c.running(id)
	if err != nil {
		return Standing{}, err
	}
	due, err := c.turn(l, journal.Acted{Object: redactJSON(c.Secrets, action)}, seen)
	switch {
	case err != nil:
	case due == nil:
		err = c.condense(l)
	case due.Config.Verifier.Type == foreign.Judge:
		// The host learns of a failure to store the answer from the loop's state.
		c.background.Go(func() { _, _ = c.verify(l.life, l, due) })
	default:
		_, err = c.verify(ctx, l, due)
	}
	return l.standing(), err
}

// Poll says where a loop stands, and starts nothing.
func (c *Coordinator) Poll(id string) (Standing, error) {
	if l := c.find(id); l != nil {
		return l.standing(), nil
	}
	h, err := c.load(id)
	if err != nil {
		return Standing{}, err
	}
	if h.Status == journal.Running && !c.Folder.Owned(id) {
		return Standing{}, notRunning(h)
	}
	return standingOf(h, false), nil
}

// An Outcome is the host's word on a loop that it ends.
type Outcome string

// The outcomes.
const (
	Completed Outcome = "completed"
	Aborted   Outcome = "aborted"
)

// An Ending is how a loop ended.
type Ending struct {
	LoopID     string         `json:"loop_id"`
	FinalState journal.Status `json:"final_state"`
	Reason     string         `json:"reason"`
	Verified   bool           `json:"verified"`
	Message    string         `json:"message"`
	Events     int            `json:"event_count"`
	DurationMS int64          `json:"duration_ms"`
}

func endingOf(h *journal.State) Ending {
	_, how := h.Verified()
	return Ending{h.ID, h.Status, h.Ending.Reason, h.Ending.Verified, strings.TrimSpace(how + " " + h.Ending.Message), h.Seq, h.Elapsed(time.Now()).Milliseconds()}
}

// Finish ends a loop, and stops any verifier that is still at work.
func (c *Coordinator) Finish(id string, outcome Outcome) (Ending, error) {
	state := journal.Finished
	if outcome == Aborted {
		state = journal.Stopped
	} else if outcome != Completed {
		return Ending{}, InvalidArgument.With("outcome must be completed or aborted")
	}
	l, err := c.running(id)
	if err != nil {
		return Ending{}, err
	}
	err = c.end(l, state, string(outcome), "")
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
func (c *Coordinator) Replay(id string, after, limit int) (Replay, error) {
	if after < 0 || limit < 0 {
		return Replay{}, InvalidArgument.With("after_seq and limit must be 0 or more")
	}
	events := []json.RawMessage{}
	r, err := c.Folder.Read(id, func(e journal.Entry, line []byte) {
		if e.Seq > after && (limit == 0 || len(events) < limit) {
			events = append(events, line)
		}
	})
	return Replay{events, r.Seq, r.Torn}, c.unreadable(id, err, StorageFailed)
}

// A Recovery is a loop that this process has taken up.
type Recovery struct {
	LoopID     string         `json:"loop_id"`
	State      journal.Status `json:"state"`
	Recovered  bool           `json:"recovered"`
	Events     int            `json:"event_count"`
	Iterations int            `json:"iter_count"`
	Passes     int            `json:"verifier_pass_count"`
}

// Recover takes up a running loop whose process has ended.
func (c *Coordinator) Recover(id string) (Recovery, error) {
	terminal := func(h *journal.State) error {
		return AlreadyTerminal.With("the loop %s is %s, which is final; loop.replay shows its events", id, h.Status)
	}
	if l := c.find(id); l != nil {
		if h := l.state(); h.Status != journal.Running {
			return Recovery{}, terminal(h)
		}
		return Recovery{}, AlreadyRunning.With("the loop %s is running in this server; go on with loop.observe", id)
	}
	log, err := c.Folder.Own(id)
	if errors.Is(err, journal.ErrOwned) {
		return Recovery{}, AlreadyRunning.With("the loop %s is running in another server; go on there, or end that server first", id)
	} else if err != nil {
		return Recovery{}, c.unreadable(id, err, RecoveryFailed)
	}
	if log.Status != journal.Running {
		log.Close()
		return Recovery{}, terminal(log.State)
	}
	if err := log.Append(time.Now(), journal.Recovered{TornLine: log.Torn}); err != nil {
		log.Close()
		return Recovery{}, RecoveryFailed.With("the log of %s cannot be written: %v", id, err)
	}
	h := c.keep(log).state()
	return Recovery{id, h.Status, true, h.Seq, h.Iterations, h.Passes}, nil
}

// Amended is a loop after a change.
type Amended struct {
	State   journal.Status      `json:"state"`
	Config  foreign.StartConfig `json:"config"`
	Changed []string            `json:"changed_fields"`
}

// Amend changes a running loop's config, in whole or not at all.
func (c *Coordinator) Amend(id string, a journal.Amendment) (Amended, error) {
	l, err := c.running(id)
	if err != nil {
		return Amended{}, err
	}
	var f journal.Reconfigured
	err = c.change(l, func(h *journal.State) (_ []journal.Fact, err error) {
		if f, err = h.Amend(a); err != nil {
			return nil, InvalidConfig.With("%v; nothing was changed", err)
		}
		if f.After, err = c.storable(f.After); err != nil {
			return nil, err
		}
		return []journal.Fact{f}, isFolder(journal.Opened{Config: f.After, Root: h.Root})
	})
	return Amended{journal.Running, f.After, f.Changed}, err
}
