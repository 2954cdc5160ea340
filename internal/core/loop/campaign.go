package loop

import (
	"cmp"
	"errors"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// Campaign holds the items of a run whose definition has `each`. Each item is worked on by a child.
//
// An item is in one place at a time: Todo, the parent's Children, Batch, a delivered batch, Failed, or the count Green.
// A child leaves Children when its item moves on, so that no event costs more as the campaign grows.
type Campaign struct {
	Todo      []Item
	Batch     *Batch // the one that is being put together
	Delivered []Pushed
	// Inherited are an earlier run's batches whose pull requests are still open.
	Inherited []Pushed
	Failed    []FailedItem
	Green     int // items that needed no change

	listed  bool
	names   []string        // of all items that have been listed, with those that an earlier run had
	newHead *verdict.Commit // where a trigger found the branch, until the items are listed there
	started int             // children so far

	tried     int // items whose runs have ended, and were not green to begin with
	triedCost spec.USD
	pilotFrom int  // tried, when a person last had the failures tried again
	proved    bool // an item has been done
	inARow    int  // items that have failed since the last one passed
	// firstBlamed counts the batch's verdicts in a row that have blamed its first commit, which has only the branch below it.
	firstBlamed int

	moreCost spec.USD // what `continue` has added to each.cost
	short    bool     // an item has run out of the last of each.cost
}

// An Item is one piece of a campaign's work. Its texts are untrusted.
type Item struct {
	Name  string `json:"name"`
	Issue int    `json:"issue,omitempty"`
	Title string `json:"title,omitempty"`
	Text  string `json:"text,omitempty"`
	// Again says why work on the item did not fit into its batch, if it is being done again for that.
	Again string `json:"again,omitempty"`
}

// A FailedItem is an item whose run ended with nothing to deliver.
type FailedItem struct {
	Item
	Child  int
	Reason Reason
	Check  string // the first that failed, if one did
}

// IsCampaign reports whether the run is the parent of a campaign's items.
func (s State) IsCampaign() bool { return s.Def.IsCampaign() }

// ItemCounts says where a campaign's items stand. Done are those that are delivered or needed no change.
type ItemCounts struct {
	Total   int `json:"total"`
	Done    int `json:"done"`
	Failed  int `json:"failed"`
	Waiting int `json:"waiting"`
}

// Items counts a campaign's items.
func (s State) Items() ItemCounts {
	c := s.Campaign
	n := ItemCounts{Done: c.Green, Failed: len(c.Failed), Waiting: len(c.Todo) + len(s.Children.List)}
	for _, batch := range c.Delivered {
		n.Done += len(batch.Entries)
	}
	if c.Batch != nil {
		n.Waiting += len(c.Batch.Entries) + len(c.Batch.Again)
	}
	n.Total = n.Done + n.Failed + n.Waiting
	return n
}

func (c Campaign) failedItems() (items []Item) {
	for _, f := range c.Failed {
		f.Again = ""
		items = append(items, f.Item)
	}
	return items
}

// ItemStarted starts a child for the next item, and reserves Cost for it out of each.cost.
type ItemStarted struct {
	Name string   `json:"name"`
	Cost spec.USD `json:"cost"`
}

func (p ItemStarted) apply(s *State, _ Event) error {
	c := &s.Campaign
	child := Child{ChildSpec: ChildSpec{Limits: s.Def.Limits}, Number: c.started + 1, base: s.Base}
	switch b := c.Batch; {
	case b != nil && len(b.Again) > 0 && b.Again[0].Name == p.Name:
		rest := *b
		child.Item, child.base, rest.Again, c.Batch = b.Again[0], b.Head(), b.Again[1:], &rest
	case len(c.Todo) > 0 && c.Todo[0].Name == p.Name:
		child.Item, c.Todo = c.Todo[0], c.Todo[1:]
	default:
		return errors.New("this item is not the next")
	}
	child.Limits.Cost, child.Limits.AttemptCost = p.Cost, min(p.Cost, child.Limits.AttemptCost)
	c.started, s.Children.List = child.Number, append(slices.Clip(s.Children.List), child)
	return nil
}

// takeResult files the item of a child that has just ended. Work that passes stays with its child until it is gathered.
func (s *State) takeResult(child Child) {
	c := &s.Campaign
	passes, wasShort := child.Phase == Done, child.Reason == ReasonCost && child.Limits.Cost < s.Def.Limits.Cost
	if child.Item.Again == "" && child.Phase != Cancelled && child.Reason != ReasonAlreadyGreen && !wasShort {
		c.tried, c.triedCost, c.proved = c.tried+1, c.triedCost.Plus(child.Spend.Charged()), c.proved || passes
		if c.inARow++; passes {
			c.inARow = 0
		}
	}
	switch {
	case passes && child.Work.SHA != "":
		return
	case passes:
		c.Green++
	case child.Reason == ReasonClosed: // Someone has closed its issue.
	case child.Phase == Cancelled, wasShort:
		child.Item.Again = ""
		c.Todo, c.short = slices.Concat([]Item{child.Item}, c.Todo), c.short || wasShort
	default:
		c.Failed = append(slices.Clip(c.Failed), FailedItem{child.Item, child.Number, child.Reason, child.Failing})
	}
	s.removeChild(child.Number)
}

func (s *State) removeChild(number int) {
	s.Children.List = slices.DeleteFunc(slices.Clone(s.Children.List), func(c Child) bool { return c.Number == number })
}

// Requeued has the failed items tried again.
type Requeued struct {
	By       string `json:"by"`
	Guidance string `json:"guidance,omitempty"`
}

func (p Requeued) apply(s *State, _ Event) error {
	if p.Guidance != "" {
		s.Guidance = append(slices.Clip(s.Guidance), p.Guidance)
	}
	s.followBranch()
	if s.Campaign.requeue(); s.Reason() == ReasonItems || s.Reason() == ReasonPilot {
		s.reopen()
	}
	return nil
}

func (c *Campaign) requeue() {
	c.Todo, c.Failed, c.pilotFrom, c.inARow = slices.Concat(c.failedItems(), c.Todo), nil, c.tried, 0
}

// followBranch has the batch, even an empty one, put together anew. That moves the campaign to its branch's head, where
// a person may have fixed something.
func (s *State) followBranch() {
	if c := &s.Campaign; c.listed {
		c.Batch, c.firstBlamed = cmp.Or(c.Batch, &Batch{Base: s.Base}), 0
		c.editBatch(func(b *Batch) { b.stale = true })
	}
}

// continueCampaign does what `continue` means for the reason that the campaign has escalated.
func (s *State) continueCampaign() {
	switch c := &s.Campaign; s.Reason() {
	case ReasonItems, ReasonPilot:
		c.requeue()
	case ReasonCost:
		c.moreCost, c.short = c.moreCost.Plus(s.Def.Each.Cost), false
	default:
	}
	s.followBranch()
}
