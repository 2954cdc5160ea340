package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/core/verdict"
)

// A Status says whether a loop is running or how it ended. Every status but Running is final.
type Status string

// These are the statuses of a loop.
const (
	Running  Status = "running"
	Finished Status = "finished"
	Stopped  Status = "stopped"
	Errored  Status = "errored"
)

// maxTurns is how many of the latest turns a State holds. The log has them all.
const maxTurns = 20

// A State is the fold of an MCP loop's log. Such a loop works in a person's own folder, one action at
// a time. Applying an entry takes the same time however long the log is.
type State struct {
	ID string
	Opened
	Status         Status
	Ending         Closed
	Seq            int
	Began, Updated time.Time

	Iterations int
	Spend      verdict.Spend
	Turns      []Turn
	Summary    Summary

	// VerifierVersion counts the changes of verifier. Passes, Last and Outcomes describe only the current
	// verifier.
	VerifierVersion int
	Passes          int
	Last            *Checked
	Outcomes        []loop.Outcome

	// First is the loop as it was when it first had a verifier.
	First Opened
	// Stale says why the last pass no longer holds for the files. The log has it only at a loop's end.
	Stale string

	bounds    foreign.Bounds
	plan      *Plan
	sinceDue  int // actions since the count for `every` began
	summaries int
}

// A Turn is an action, its observation, and the verifier's result if it ran.
type Turn struct {
	Iteration           int
	Action, Observation Object
	Checked             *Checked
}

// Apply folds the next entry into the state, or says why the entry cannot follow the log so far.
func (s *State) Apply(e Entry) error {
	_, first := e.Fact.(Opened)
	switch {
	case e.Seq != s.Seq+1:
		return fmt.Errorf("event %d follows event %d", e.Seq, s.Seq)
	case first != (e.Seq == 1):
		return fmt.Errorf("event %d is %s, but a log begins with its only started event", e.Seq, e.Fact.Type())
	case !first && e.Loop != s.ID:
		return fmt.Errorf("event %d belongs to the loop %q", e.Seq, e.Loop)
	case !first && s.Status != Running:
		return fmt.Errorf("event %d follows the loop's end", e.Seq)
	}
	if err := checkStoredConfig(e.Fact); err != nil {
		return fmt.Errorf("event %d: %w", e.Seq, err)
	}
	e.Fact.apply(s, e)
	s.Seq, s.Updated = e.Seq, e.At
	return nil
}

// checkStoredConfig refuses a config that is invalid or lacks its defaults. Only an edited log has
// one, and later code relies on the defaults.
func checkStoredConfig(f Fact) error {
	var stored foreign.StartConfig
	switch f := f.(type) {
	case Opened:
		stored = f.Config
	case Reconfigured:
		stored = f.After
	default:
		return nil
	}
	valid, err := stored.Validated()
	if err == nil && !sameJSON(valid, stored) {
		err = fmt.Errorf("its config was %w", loop.ErrNewer)
	}
	return err
}

func sameJSON[T any](a, b T) bool {
	x, _ := json.Marshal(a)
	y, _ := json.Marshal(b)
	return bytes.Equal(x, y)
}

// Entries returns facts as the next entries of the log.
func (s *State) Entries(now time.Time, facts ...Fact) []Entry {
	entries := make([]Entry, len(facts))
	for i, f := range facts {
		seq := s.Seq + 1 + i
		entries[i] = Entry{s.ID + "-" + strconv.Itoa(seq), s.ID, seq, now.UTC().Truncate(time.Millisecond), f}
	}
	return entries
}

// Copy returns a state that later entries do not change.
func (s *State) Copy() *State {
	c := *s
	c.Turns = slices.Clone(c.Turns)
	return &c
}

// Dir returns the folder that the work is in.
func (o Opened) Dir() string {
	if filepath.IsAbs(o.Config.Cwd) {
		return filepath.Clean(o.Config.Cwd)
	}
	return filepath.Join(o.Root, o.Config.Cwd)
}

// Cost returns the observation's cost_usd.
func (f Observed) Cost() (spec.USD, error) {
	if !bytes.Contains(f.Object, []byte("cost_usd")) {
		return 0, nil
	}
	var keys map[string]json.RawMessage
	var cost spec.USD
	_ = json.Unmarshal(f.Object, &keys) // a value that is not an object has no cost
	if said, has := keys["cost_usd"]; has && (json.Unmarshal(said, &cost) != nil || cost < 0 || cost > 1e9) {
		return 0, errors.New("cost_usd must be a number of US dollars, 0 or more")
	}
	return cost, nil
}

// Bounds returns the stop conditions in force. A loop with neither max_iter nor max_time gets the
// longest allowed time, so that every loop ends.
func (s *State) Bounds() foreign.Bounds {
	b := s.bounds
	if b.Iterations == 0 {
		b.Time = cmp.Or(b.Time, foreign.LongestTime)
	}
	return b
}

// Elapsed returns how long the loop has run, or ran.
func (s *State) Elapsed(now time.Time) time.Duration {
	if s.Status != Running {
		now = s.Updated
	}
	return max(now.Sub(s.Began), 0)
}

// StopReason returns a stop condition that holds, or "" if none does. Passes count only while the
// verifier's latest result is a pass.
func (s *State) StopReason(now time.Time) foreign.StopType {
	switch b := s.Bounds(); {
	case b.Passes > 0 && s.Passes >= b.Passes && s.Last.Passed:
		return foreign.VerifierPass
	case b.Cost > 0 && s.Spend.Charged() >= b.Cost:
		return foreign.MaxCost
	case b.Time > 0 && s.Elapsed(now) >= b.Time:
		return foreign.MaxTime
	case b.Iterations > 0 && s.Iterations >= b.Iterations:
		return foreign.MaxIter
	default:
		return ""
	}
}

// IterationsLeft returns the iterations that are left, if max_iter bounds them.
func (s *State) IterationsLeft() (left int, bounded bool) {
	return max(s.bounds.Iterations-s.Iterations, 0), s.bounds.Iterations > 0
}

// VerifierDue reports whether the verifier must run after the latest action.
func (s *State) VerifierDue() bool {
	return s.Config.Verifier != nil && s.sinceDue > 0 && s.sinceDue%*s.Config.Verifier.Every == 0
}

// SummaryDue reports whether condense asks for a summary. Summaries do not count towards the next.
func (s *State) SummaryDue() bool {
	k := s.Config.Condense
	return k != nil && k.Every > 0 && s.Status == Running && s.Seq-s.Summary.Through-min(s.summaries, 1) >= k.Every
}

// Close returns the fact that ends the loop. The fact records whether the work is verified, whatever
// the status.
func (s *State) Close(status Status, reason, message string) Closed {
	verified, _ := s.Verified()
	return Closed{status, reason, message, verified, s.Stale}
}

// Assess returns the fact that records the verifier's result for an iteration. Changes in a person's
// folder are never reverted, so Discarded only means that the result got worse.
func (s *State) Assess(iteration int, r verdict.Result) Checked {
	f := Checked{Iteration: iteration, Passed: r.Status == verdict.Passed, Result: r, Outcome: loop.Outcome{Kept: true}}
	if s.Last == nil {
		f.Outcome.Progress = f.Passed
		return f
	}
	switch c, before := s.Config.Check(), s.Last.Result; {
	case r.Behind(c, before), r.Tests != nil && before.Tests != nil && r.Tests.Failed > before.Tests.Failed && r.Tests.Passed <= before.Tests.Passed:
		f.Outcome.Stall = loop.Discarded
	case r.Ahead(c, before), r.Tests != nil && before.Tests != nil && r.Tests.Failed < before.Tests.Failed:
		f.Outcome.Progress = true
	case r.Fingerprint != "" && r.Fingerprint == before.Fingerprint:
		f.Outcome.Stall = loop.SameFailure
	}
	return f
}
