package loop

import (
	"errors"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// A Batch is the work on some of a campaign's items, one commit each, on top of Base.
type Batch struct {
	Base    verdict.Commit
	Entries []Entry
	// Again are the items whose work did not fit, and is to be done again on top of the rest.
	Again    []Item
	Hosts    verdict.Hosts
	Verified bool
	stale    bool // it has to be put together anew
}

// Head returns the batch's last commit.
func (b Batch) Head() verdict.Commit {
	if len(b.Entries) == 0 {
		return b.Base
	}
	return b.Entries[len(b.Entries)-1].Commit
}

// An Entry is one item's commit in a batch.
type Entry struct {
	Item    Item           `json:"item"`
	Child   int            `json:"child"`
	Commit  verdict.Commit `json:"commit,omitzero"`
	Subject string         `json:"subject,omitempty"`
	Grade   verdict.Grade  `json:"grade,omitempty"`
	// Unjudged says that the checks passed before the work too, and that no reviewer or judge has read it.
	Unjudged bool `json:"unjudged,omitempty"`
	// ChangesTests says that the work changes a test, as `allow` permits.
	ChangesTests bool `json:"changes_tests,omitempty"`
	// Misfit says why the commit cannot stay in the batch.
	Misfit string `json:"misfit,omitempty"`
}

func (c *Campaign) editBatch(edit func(*Batch)) {
	if c.Batch != nil {
		c.Batch = new(*c.Batch)
		edit(c.Batch)
	}
}

// ToGather returns the children whose work joins the batch now.
func (s State) ToGather() []Child {
	ready := s.Ready()
	if s.Campaign.Batch != nil {
		return slices.DeleteFunc(ready, func(c Child) bool { return !isRedo(c) })
	}
	return ready[:min(len(ready), s.Def.Each.Batch)]
}

// Gathered puts the batch together on Base, from which later items start too. Of the entries that are left out, one with
// no Misfit has turned out to change nothing.
type Gathered struct {
	Base    verdict.Commit `json:"base"`
	Entries []Entry        `json:"entries,omitempty"`
	LeftOut []Entry        `json:"left_out,omitempty"`
	// Hosts are those that the items' checks may reach.
	Hosts verdict.Hosts `json:"hosts,omitempty"`
}

func (p Gathered) apply(s *State, _ Event) error {
	c := &s.Campaign
	b := Batch{Base: p.Base, Entries: p.Entries, Hosts: p.Hosts, Verified: len(p.Entries) == 0}
	if c.Batch != nil {
		b.Again = slices.Clone(c.Batch.Again)
	}
	for _, e := range slices.Concat(p.Entries, p.LeftOut) {
		s.removeChild(e.Child)
	}
	for _, e := range p.LeftOut {
		switch {
		case e.Misfit == "":
			c.Green++
		case e.Item.Again != "":
			c.Failed = append(slices.Clip(c.Failed), FailedItem{Item: e.Item, Child: e.Child, Reason: ReasonMisfit})
		default:
			e.Item.Again = e.Misfit
			b.Again = append(b.Again, e.Item)
		}
	}
	if c.Batch, s.Base = &b, p.Base; c.newHead != nil && s.Origin.Target != "" {
		c.newHead = &p.Base
	}
	return nil
}

// BatchVerified records the verdict on a batch. If Child is set, the checks of some item fail from that child's commit on.
type BatchVerified struct {
	Commit string `json:"commit"`
	Child  int    `json:"child,omitempty"`
	Misfit string `json:"misfit,omitempty"`
}

func (p BatchVerified) apply(s *State, _ Event) error {
	if s.Campaign.Batch == nil || len(s.Campaign.Batch.Entries) == 0 || p.Commit != s.Subject() {
		return errNotOpen
	}
	s.Signals.clearFaults()
	if c := &s.Campaign; p.Child != c.Batch.Entries[0].Child {
		c.firstBlamed = 0
	} else if c.firstBlamed++; c.firstBlamed >= PilotSize {
		return s.requireLease() // The branch is the likelier cause, so the work stays.
	}
	s.Campaign.editBatch(func(b *Batch) {
		b.Verified, b.stale, b.Entries = p.Child == 0, b.stale || p.Child != 0, slices.Clone(b.Entries)
		for i, e := range b.Entries {
			if e.Child == p.Child {
				b.Entries[i].Misfit = p.Misfit
			}
		}
	})
	return s.requireLease()
}

// assessBatch returns the event for a verdict on the batch.
func (s State) assessBatch(v verdict.Verdict) BatchVerified {
	b, event := s.Campaign.Batch, BatchVerified{Commit: s.Subject()}
	if v.NoFailures() {
		return event
	}
	event.Child, event.Misfit = b.Entries[min(max(v.Breaker, 1), len(b.Entries))-1].Child, "With the other items' commits, a check fails."
	if failures := v.Failures(); len(failures) > 0 {
		r := failures[0]
		// The agent is told this, so a quiet check's output stays out.
		if event.Misfit = "With the other items' commits, this fails: " + r.Name; !s.isQuiet(r.Name) {
			event.Misfit += "\n" + r.Output
		}
	}
	return event
}

func (s State) isQuiet(check string) bool {
	return slices.ContainsFunc(s.Def.Verify, func(c spec.Check) bool { return c.Name == check && c.Quiet })
}

// Pushed is a batch that is on a branch.
type Pushed struct {
	Branch  string  `json:"branch"`
	Commit  string  `json:"commit"`
	Entries []Entry `json:"entries"`
	Hold    Hold    `json:"hold,omitempty"`
	// Number is its pull request, and Refused why GitHub would open none.
	Number  int    `json:"number,omitempty"`
	Refused string `json:"refused,omitempty"`
	Closed  bool   `json:"-"`
}

// OpenBatches returns the batches that wait for a person to merge them, an earlier run's included.
func (s State) OpenBatches() (open []Pushed) {
	for _, list := range [][]Pushed{s.Campaign.Inherited, s.Campaign.Delivered} {
		for _, p := range list {
			if !p.Closed && s.Origin.Workflow != "" {
				open = append(open, p)
			}
		}
	}
	return open
}

// Unproposed returns the batches that have yet to get their pull requests.
func (s State) Unproposed() []Pushed {
	return slices.DeleteFunc(s.OpenBatches(), func(p Pushed) bool { return p.Number != 0 || p.Refused != "" })
}

func (c *Campaign) editPushed(branch string, edit func(*Pushed)) error {
	for _, list := range []*[]Pushed{&c.Delivered, &c.Inherited} {
		if i := slices.IndexFunc(*list, func(p Pushed) bool { return p.Branch == branch }); i >= 0 {
			*list = slices.Clone(*list)
			edit(&(*list)[i])
			return nil
		}
	}
	return errors.New("no batch is on this branch")
}

// BatchDelivered records that the batch is on a branch, by the same atomic update that makes that. It has no branch if
// no commit was left in the batch.
type BatchDelivered struct {
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
	Hold   Hold   `json:"hold,omitempty"`
}

func (p BatchDelivered) apply(s *State, _ Event) error {
	c := &s.Campaign
	if c.Batch == nil || !c.Batch.Verified {
		return errors.New("no batch has been verified")
	}
	if len(c.Batch.Entries) > 0 {
		c.Delivered = append(slices.Clip(c.Delivered), Pushed{Branch: p.Branch, Commit: p.Commit, Entries: c.Batch.Entries, Hold: p.Hold})
	}
	for _, item := range c.Batch.Again { // No money was left for these.
		item.Again = ""
		c.Todo = slices.Concat([]Item{item}, c.Todo)
	}
	c.Batch = nil
	return nil
}

// BatchProposed records a batch's pull request, or why GitHub refused to open one.
type BatchProposed struct {
	bookkeeping
	Branch  string `json:"branch"`
	Number  int    `json:"number,omitempty"`
	Refused string `json:"refused,omitempty"`
}

func (p BatchProposed) apply(s *State, e Event) error {
	return s.Campaign.editPushed(p.Branch, func(batch *Pushed) {
		batch.Number, batch.Refused = p.Number, p.Refused
		s.pushedTo(p.Number, batch.Commit, e.At)
	})
}

// BatchClosed records that a batch's pull request was merged or closed, which makes room for another.
type BatchClosed struct {
	Branch string `json:"branch"`
}

func (p BatchClosed) apply(s *State, _ Event) error {
	if len(s.Working()) == 0 && s.Campaign.Batch == nil {
		s.followBranch() // The next items build on what was merged.
	}
	return s.Campaign.editPushed(p.Branch, func(batch *Pushed) { batch.Closed = true })
}
