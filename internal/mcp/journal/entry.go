package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/core/verdict"
)

// An Entry is one line of a loop's log.
type Entry struct {
	ID   string
	Loop string
	Seq  int // from 1, with no gaps
	At   time.Time
	Fact Fact
}

// A Fact is the payload of an entry.
type Fact interface {
	// Type is the fact's name in the log.
	Type() string
	apply(s *State, e Entry)
}

// strictly decodes a fact, and refuses an unknown field, which may be a rule that this version would not enforce.
func strictly[F Fact](data []byte) (f F, err error) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	err = d.Decode(&f)
	return f, err
}

// MarshalJSON implements json.Marshaler.
func (e Entry) MarshalJSON() ([]byte, error) {
	return json.Marshal(loop.Envelope[Fact]{V: loop.Version, ID: e.ID, Loop: e.Loop, Seq: e.Seq, Timestamp: e.At, Type: e.Fact.Type(), Payload: e.Fact})
}

// UnmarshalJSON implements json.Unmarshaler.
func (e *Entry) UnmarshalJSON(data []byte) error {
	var w loop.Envelope[json.RawMessage]
	err := json.Unmarshal(data, &w)
	if err != nil {
		return err
	} else if w.V != loop.Version {
		return fmt.Errorf("event format %d: %w", w.V, loop.ErrNewer)
	}
	*e = Entry{ID: w.ID, Loop: w.Loop, Seq: w.Seq, At: w.Timestamp}
	switch w.Type {
	case Opened{}.Type():
		e.Fact, err = strictly[Opened](w.Payload)
	case Acted{}.Type():
		e.Fact, err = strictly[Acted](w.Payload)
	case Observed{}.Type():
		e.Fact, err = strictly[Observed](w.Payload)
	case Checked{}.Type():
		e.Fact, err = strictly[Checked](w.Payload)
	case Charged{}.Type():
		e.Fact, err = strictly[Charged](w.Payload)
	case Summary{}.Type():
		e.Fact, err = strictly[Summary](w.Payload)
	case Reconfigured{}.Type():
		e.Fact, err = strictly[Reconfigured](w.Payload)
	case Planned{}.Type():
		e.Fact, err = strictly[Planned](w.Payload)
	case Decided{}.Type():
		e.Fact, err = strictly[Decided](w.Payload)
	case Recovered{}.Type():
		e.Fact, err = strictly[Recovered](w.Payload)
	case string(Finished), string(Stopped), string(Errored):
		var c Closed
		c, err = strictly[Closed](w.Payload)
		c.Status = Status(w.Type)
		e.Fact = c
	default:
		return fmt.Errorf("event type %q: %w", w.Type, loop.ErrNewer)
	}
	if err != nil {
		return fmt.Errorf("%s event (%w): %w", w.Type, err, loop.ErrNewer)
	}
	return nil
}

// Opened begins a loop.
type Opened struct {
	Config foreign.StartConfig `json:"config"`
	// Root is the folder that Config.Cwd is relative to. It is stored because another server may recover
	// the loop.
	Root   string `json:"root"`
	Driver string `json:"driver,omitempty"` // the agent that looptick drives, if it does
	Parent string `json:"parent,omitempty"` // the outer loop of an inner one
	// Start is zero outside a git repository, and where Unguarded says why its files could not be read.
	Start     Start  `json:"start,omitzero"`
	Unguarded string `json:"unguarded,omitempty"`
}

// Type implements Fact.
func (Opened) Type() string { return "started" }

func (f Opened) apply(s *State, e Entry) {
	s.ID, s.Status, s.Began, s.Opened, s.bounds = e.Loop, Running, e.At, f, f.Config.Stop.Bounds()
	s.First = f
}

// An Object is a JSON object with any keys.
type Object = json.RawMessage

// Acted records an action. Its payload is the object that the host sent.
type Acted struct{ Object }

// Type implements Fact.
func (Acted) Type() string { return "action" }

func (f Acted) apply(s *State, _ Entry) {
	s.Iterations++
	s.sinceDue++
	s.Turns = append(s.Turns[max(len(s.Turns)-maxTurns+1, 0):], Turn{Iteration: s.Iterations, Action: f.Object})
}

// Observed records the result of an action. Its payload is the object that the host sent.
type Observed struct{ Object }

// Type implements Fact.
func (Observed) Type() string { return "observation" }

func (f Observed) apply(s *State, _ Entry) {
	cost, _ := f.Cost() // the session refuses an invalid cost before storing it
	s.Spend.Reported = s.Spend.Reported.Plus(cost)
	if n := len(s.Turns); n > 0 {
		s.Turns[n-1].Observation = f.Object
	}
}

// Checked records the verifier's result for the work up to an action.
type Checked struct {
	Iteration int            `json:"iteration"`
	Passed    bool           `json:"passed"`
	Result    verdict.Result `json:"result"`
	Outcome   loop.Outcome   `json:"outcome"`
	Guarded
}

// Type implements Fact.
func (Checked) Type() string { return "verifier_result" }

func (f Checked) apply(s *State, _ Entry) {
	if f.Passed {
		s.Passes++
	}
	// Judges run concurrently, so a late result for an earlier action must not replace Last.
	if s.Last == nil || f.Iteration >= s.Last.Iteration {
		s.Last, s.Outcomes = &f, append(s.Outcomes, f.Outcome)
	}
	if i := slices.IndexFunc(s.Turns, func(t Turn) bool { return t.Iteration == f.Iteration }); i >= 0 {
		s.Turns[i].Checked = &f
	}
}

// Charged records the cost of a call that looptick made to an agent or a model.
type Charged struct {
	For string `json:"for"`
	verdict.Spend
}

// Type implements Fact.
func (Charged) Type() string { return "runtime_cost" }

func (f Charged) apply(s *State, _ Entry) { s.Spend = s.Spend.Plus(f.Spend) }

// A Summary condenses the log up to an entry.
type Summary struct {
	Through int    `json:"through_seq"`
	Text    string `json:"summary"`
	ByModel bool   `json:"by_model"`
}

// Type implements Fact.
func (Summary) Type() string { return "condensed" }

func (f Summary) apply(s *State, _ Entry) {
	s.Summary = f
	s.summaries++
}

// Reconfigured records a change to a running loop's config.
type Reconfigured struct {
	Before  foreign.StartConfig `json:"before"`
	After   foreign.StartConfig `json:"after"`
	Changed []string            `json:"changed_fields"`
	// Reset starts the count for the verifier's `every` again.
	Reset bool `json:"reset_every_counter,omitempty"`
	// VoidsResults is true if the verifier or its folder changed, so that earlier results no longer count.
	VoidsResults bool `json:"voids_results,omitempty"`
}

// Type implements Fact.
func (Reconfigured) Type() string { return "config_changed" }

func (f Reconfigured) apply(s *State, _ Entry) {
	s.Config, s.bounds = f.After, f.After.Stop.Bounds()
	if s.First.Config.Verifier == nil {
		s.First = s.Opened
	}
	if f.Reset {
		s.sinceDue = 0
	}
	if f.VoidsResults {
		s.Passes, s.Last, s.Outcomes = 0, nil, nil
		s.VerifierVersion++
	}
}

// Planned records a revised plan.
type Planned struct {
	Feedback string        `json:"feedback"`
	Plan     Plan          `json:"plan"`
	Revision loop.Revision `json:"revision"`
}

// Type implements Fact.
func (Planned) Type() string { return "plan_revised" }

func (f Planned) apply(s *State, _ Entry) {
	s.plan = &f.Plan
	if f.Revision.Cut > 0 {
		s.bounds.Iterations = max(s.bounds.Iterations-f.Revision.Cut, 1)
		s.Config.Stop = s.bounds.Stop()
	}
}

// Decided records a decision of the outer judge.
type Decided struct{ loop.Decision }

// Type implements Fact.
func (Decided) Type() string { return "outer_decision" }

func (Decided) apply(*State, Entry) {}

// Recovered records that a new process owns the loop.
type Recovered struct {
	TornLine bool `json:"torn_line,omitempty"`
}

// Type implements Fact.
func (Recovered) Type() string { return "resumed" }

func (Recovered) apply(*State, Entry) {}

// Closed ends a loop.
type Closed struct {
	Status   Status `json:"-"`
	Reason   string `json:"reason"`
	Message  string `json:"message,omitempty"`
	Verified bool   `json:"verified"`
	Stale    string `json:"stale,omitempty"` // as in State
}

// Type implements Fact.
func (f Closed) Type() string { return string(f.Status) }

func (f Closed) apply(s *State, _ Entry) { s.Status, s.Ending, s.Stale = f.Status, f, f.Stale }
