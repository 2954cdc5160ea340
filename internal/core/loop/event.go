// Package loop holds the rules of a run: the events of its log, the State that
// they fold into, and the decision on what comes Next. It is pure. The time and
// anything random are passed in, and effects are returned as data.
//
// Decisions are recorded as events. The rules on which event may be added are in
// validate, which Draft.Add calls and Fold does not, so a stricter rule in a later
// version cannot stop an old log from opening.
package loop

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"
)

// Version is the format of the events that this program writes.
const Version = 1

// ErrNewer marks a log that holds something this version does not know.
var ErrNewer = errors.New("written by a newer looptick, or edited by hand; upgrade looptick")

// An Event is one line of a run's log.
type Event struct {
	ID      string
	Loop    string
	Seq     int // from 1, with no gaps
	At      time.Time
	Payload Payload
}

// A Payload is the content of an event. Each type of payload has an entry in payloads.
type Payload interface {
	// apply folds the event into s. It may refuse only a log that is malformed: one
	// that breaks the order of leases, or refers to something that is not there.
	// Every other rule belongs in State.validate.
	apply(s *State, e Event) error
}

// payloads names every type of event, grouped by the part of State that it mainly
// changes. The names are stored in logs, so none may change.
var payloads = map[string]Payload{
	// Header
	"requested": Requested{},
	"started":   Started{},
	// Progress
	"executed":  Executed{},
	"verified":  Verified{},
	"suspended": Suspended{},
	"reported":  Reported{},
	"evaluated": Evaluated{},
	"moved":     Moved{},
	"reviewed":  Reviewed{},
	"accepted":  Accepted{},
	// Usage
	"deferred": Deferred{},
	// Execution
	"claimed":     Claimed{},
	"settled":     Settled{},
	"lost":        Lost{},
	"faulted":     Faulted{},
	"interrupted": Interrupted{},
	"handed":      Handed{},
	// Result
	"drafted":      Drafted{},
	"delivered":    Delivered{},
	"woken":        Woken{},
	"ended":        Ended{},
	"base_moved":   BaseMoved{},
	"base_checked": BaseChecked{},
	// Steering
	"continued": Continued{},
	"paused":    Paused{},
	"resumed":   Resumed{},
	"forced":    Forced{},
	"changed":   Changed{},
	// Consultation
	"noted":     Noted{},
	"gated":     Gated{},
	"replanned": Replanned{},
	"convened":  Convened{},
	"taught":    Taught{},
	// Children
	"round_began": RoundBegan{},
	"round_ended": RoundEnded{},
	"spawned":     Spawned{},
	"directed":    Directed{},
	"dropped":     Dropped{},
	"recalled":    Recalled{},
	"tallied":     Tallied{},
	"returned":    Returned{},
	"adopted":     Adopted{},
	// Campaign
	"listed":          Listed{},
	"retriggered":     Retriggered{},
	"relisting":       Relisting{},
	"item_started":    ItemStarted{},
	"requeued":        Requeued{},
	"gathered":        Gathered{},
	"batch_verified":  BatchVerified{},
	"batch_delivered": BatchDelivered{},
	"batch_proposed":  BatchProposed{},
	"batch_closed":    BatchClosed{},
	// AsChild
	"seeded":  Seeded{},
	"ordered": Ordered{},
	// Keeping
	"kept":       Kept{},
	"tasked":     Tasked{},
	"task_ended": TaskEnded{},
	"excused":    Excused{},

	// GitHub
	"replies_claimed": RepliesClaimed{},
	"replied":         Replied{},
	"commanded":       Commanded{},
	"comment_claimed": CommentClaimed{},
	"comment_posted":  CommentPosted{},
	"mirrored":        Mirrored{},
	"issue_claimed":   IssueClaimed{},
	"issue_opened":    IssueOpened{},
	"issue_released":  IssueReleased{},
	"proposed":        Proposed{},
	"pull_ended":      PullEnded{},
	"armed":           Armed{},
}

var typeNames = func() map[reflect.Type]string {
	names := make(map[reflect.Type]string, len(payloads))
	for name, p := range payloads {
		names[reflect.TypeOf(p)] = name
	}
	return names
}()

// TypeOf returns the name that a payload has in the log.
func TypeOf(p Payload) string { return typeNames[reflect.TypeOf(p)] }

// An Envelope is a line of a log as it is stored. MCP loops use it too, and hosts read theirs, so it is public.
type Envelope[P any] struct {
	V         int       `json:"v"`
	ID        string    `json:"id"`
	Loop      string    `json:"loop_id"`
	Seq       int       `json:"seq"`
	Timestamp time.Time `json:"timestamp"`
	Type      string    `json:"type"`
	Payload   P         `json:"payload"`
}

// MarshalJSON implements json.Marshaler.
func (e Event) MarshalJSON() ([]byte, error) {
	name := TypeOf(e.Payload)
	if name == "" {
		return nil, fmt.Errorf("%T is not in the table of payloads, so it could not be read back", e.Payload)
	}
	return json.Marshal(Envelope[Payload]{Version, e.ID, e.Loop, e.Seq, e.At, name, e.Payload})
}

// UnmarshalJSON implements json.Unmarshaler.
func (e *Event) UnmarshalJSON(data []byte) error {
	var w Envelope[json.RawMessage]
	if err := json.Unmarshal(data, &w); err != nil {
		return err
	}
	if w.V != Version {
		return fmt.Errorf("event format %d: %w", w.V, ErrNewer)
	}
	zero, known := payloads[w.Type]
	if !known {
		return fmt.Errorf("event type %q: %w", w.Type, ErrNewer)
	}
	p := reflect.New(reflect.TypeOf(zero))
	d := json.NewDecoder(bytes.NewReader(w.Payload))
	// An unknown field may be a rule that this version would fail to enforce.
	d.DisallowUnknownFields()
	if err := d.Decode(p.Interface()); err != nil {
		return fmt.Errorf("%s event (%w): %w", w.Type, err, ErrNewer)
	}
	*e = Event{w.ID, w.Loop, w.Seq, w.Timestamp, p.Elem().Interface().(Payload)}
	return nil
}

// Fold returns the state that a run's events lead to.
func Fold(events []Event) (State, error) { return FoldOnto(State{}, events) }

// FoldOnto returns the state that the events after s lead to.
func FoldOnto(s State, events []Event) (State, error) {
	for _, e := range events {
		if err := s.apply(e); err != nil {
			return State{}, err
		}
	}
	return s, nil
}

func (s *State) apply(e Event) error {
	_, started := e.Payload.(Started)
	_, requested := e.Payload.(Requested)
	first := requested || started && s.Request == nil
	switch {
	case e.Seq != s.Seq+1:
		return fmt.Errorf("event %d follows event %d", e.Seq, s.Seq)
	case first != (e.Seq == 1):
		return fmt.Errorf("event %d is %s, but a log begins with its only started event", e.Seq, TypeOf(e.Payload))
	case !first && e.Loop != s.ID:
		return fmt.Errorf("event %d belongs to the loop %q", e.Seq, e.Loop)
	}
	if err := e.Payload.apply(s, e); err != nil {
		return e.refused(err)
	}
	s.Seq = e.Seq
	if _, keeps := e.Payload.(interface{ keepsPosition() }); !keeps {
		s.Position, s.Updated = e.Seq, e.At
	}
	return nil
}

// A Draft is a state together with events that are not stored yet.
type Draft struct {
	State
	New []Event
	Now time.Time

	nonce   string
	preview bool
	err     error
}

// NewDraft begins to extend s. The nonce makes the new events' ids unique.
func NewDraft(s State, now time.Time, nonce string) *Draft {
	return &Draft{State: s, Now: now.UTC().Truncate(time.Millisecond), nonce: nonce}
}

// NewPreview returns a draft that is never stored, and so ignores what validate says. A tick uses
// it to build on its own results, even if the run has been cancelled meanwhile.
func NewPreview(s State, now time.Time) *Draft {
	d := NewDraft(s, now, "")
	d.preview = true
	return d
}

// Add validates and appends events. Once one is refused, it adds no more, and Err says why.
func (d *Draft) Add(events ...Payload) {
	for _, p := range events {
		if d.err != nil {
			return
		}
		e := Event{ID: fmt.Sprintf("%s-%d", d.nonce, d.Seq+1), Loop: d.ID, Seq: d.Seq + 1, At: d.Now, Payload: p}
		d.err = d.add(e)
	}
}

func (d *Draft) add(e Event) error {
	after := d.State
	if err := after.apply(e); err != nil {
		return err
	}
	if err := d.validate(e.Payload); err != nil && !d.preview {
		return e.refused(err)
	}
	d.State, d.New = after, append(d.New, e)
	return nil
}

func (e Event) refused(why error) error {
	return fmt.Errorf("event %d (%s): %w", e.Seq, TypeOf(e.Payload), why)
}

// Err returns the reason why an event was refused, if one was.
func (d *Draft) Err() error { return d.err }
