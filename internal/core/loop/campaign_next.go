package loop

import (
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
)

// PilotSize is how many items are tried before the rest. If they all fail, a person is asked.
const PilotSize = 3

// MaxInARow is how many items may fail in a row after that.
const MaxInARow = 10

// campaignStep decides what a campaign's parent does next. Items are started by NextItem, in every write.
func (s State) campaignStep() Step {
	if step, due := s.campaignWork(); due {
		return step
	}
	c := s.Campaign
	_, starts := s.nextItem()
	switch left := s.Items().Waiting > 0; {
	case starts || len(s.Working()) > 0:
		return Wait{For: ForChildren}
	case len(s.Children.List) > 0:
		return Wait{For: ForMerge}
	case s.sampled() && len(c.Failed) > 0:
		return end(Stopped, ReasonSample, "")
	case s.sampled() && left:
		return end(Done, ReasonSample, "")
	case left && s.pilotFailed():
		return end(Escalated, ReasonPilot, "")
	case left && !s.affordsItem() && s.Def.Limits.Then == spec.ThenStop:
		return end(Stopped, ReasonCost, "")
	case left && !s.affordsItem():
		return end(Escalated, ReasonCost, "")
	case left:
		return Wait{For: ForMerge}
	case len(c.Failed) > 0:
		return end(Escalated, ReasonItems, "")
	case len(c.Delivered) == 0:
		return end(Done, ReasonAlreadyGreen, "")
	default:
		return end(Done, ReasonVerified, "")
	}
}

// campaignWork returns what the parent has to do itself, if anything.
func (s State) campaignWork() (Step, bool) {
	c, b := s.Campaign, s.Campaign.Batch
	redone := slices.ContainsFunc(s.Ready(), isRedo)
	switch {
	case b == nil && c.newHead != nil:
		return Record{[]Payload{Relisting{}}}, true
	case !c.listed && s.Def.Each.Run != "" && s.Baseline == nil:
		return Do{Verify}, true
	case !c.listed && s.Baseline != nil && s.Baseline.Setup != nil:
		return end(Escalated, ReasonSetup, ""), true
	case !c.listed:
		return List{}, true
	case b == nil:
		return Gather{}, s.gatherDue()
	case slices.ContainsFunc(s.Working(), isRedo):
		return nil, false
	case c.firstBlamed >= PilotSize:
		return end(Escalated, ReasonBranchFails, ""), true
	case b.stale || redone:
		return Gather{}, true
	case !b.Verified:
		return Do{Verify}, true
	default:
		return DeliverBatch{}, len(b.Again) == 0 || !s.affordsItem()
	}
}

func isRedo(c Child) bool { return c.Item.Again != "" }

// Ready returns the children whose work passes, and waits for a batch.
func (s State) Ready() []Child {
	return slices.DeleteFunc(slices.Clone(s.Children.List), func(c Child) bool { return !c.Resting() })
}

// Finished returns the numbers of the children whose work has passed, and is on no branch yet.
func (s State) Finished() (children []int) {
	for _, child := range s.Ready() {
		children = append(children, child.Number)
	}
	if b := s.Campaign.Batch; b != nil {
		for _, entry := range b.Entries {
			children = append(children, entry.Child)
		}
	}
	return children
}

// gatherDue reports whether a batch is full, or no more work will come for it.
func (s State) gatherDue() bool {
	ready := len(s.Ready())
	_, starts := s.nextItem()
	return ready > 0 && s.freePulls() > 0 && (ready >= s.Def.Each.Batch || ready == len(s.Children.List) && !starts)
}

// freePulls returns how many more pull requests may be open. A run from the command line opens none.
func (s State) freePulls() int {
	if s.Origin.Workflow == "" {
		return MaxItems
	}
	return s.Def.Each.Open - len(s.OpenBatches())
}

// CampaignCost returns each.cost, with what `continue` has added.
func (s State) CampaignCost() spec.USD { return s.Def.Each.Cost.Plus(s.Campaign.moreCost) }

// meanCost is what an item that needed work has cost so far.
func (c Campaign) meanCost() spec.USD { return (c.triedCost / spec.USD(max(c.tried, 1))).Plus(0) }

// affordsItem reports whether what is left of each.cost would pay for a usual item.
func (s State) affordsItem() bool {
	left := s.CampaignCost().Plus(-s.Spend.Charged())
	return !s.Campaign.short && left > 0 && left >= s.Campaign.meanCost()
}

// ExpectedCost returns what the whole campaign will cost at the rate of the items so far, once the pilot has ended.
func (s State) ExpectedCost() (spec.USD, bool) {
	c := s.Campaign
	rate := c.triedCost / spec.USD(max(c.tried+c.Green, 1))
	enough := c.tried >= PilotSize || s.sampled()
	return s.Spend.Charged().Plus(rate * spec.USD(len(c.Todo)+len(s.Working()))), enough && len(c.Todo) > 0 && (c.triedCost > 0 || s.Spend.Known())
}

func (s State) pilotFailed() bool {
	return !s.Campaign.proved && s.Campaign.tried-s.Campaign.pilotFrom >= PilotSize || s.Campaign.inARow >= MaxInARow
}

func (s State) sampled() bool { return s.Origin.Sample > 0 && s.Campaign.tried >= s.Origin.Sample }

// nextItem returns the event that would start another item, were a worker free for it.
func (s State) nextItem() (ItemStarted, bool) {
	c, working := s.Campaign, s.Working()
	// An item gets less than its limit only when no other may still leave some over.
	cost := min(s.Def.Limits.Cost, s.CampaignCost().Plus(-s.Spend.Charged()).Plus(-s.Reserved().Cost))
	if !s.affordsItem() || cost < s.Def.Limits.Cost && len(working) > 0 {
		return ItemStarted{}, false
	}
	unbatched, b := len(s.Children.List), c.Batch
	if b != nil {
		// Items are done again one at a time, so that each builds on all the others.
		if b.Verified && !b.stale && len(b.Again) > 0 && !slices.ContainsFunc(s.Children.List, isRedo) {
			return ItemStarted{b.Again[0].Name, cost}, true
		}
		unbatched += s.Def.Each.Batch
	}
	piloting := !c.proved || c.tried < PilotSize
	switch {
	case len(c.Todo) == 0, s.pilotFailed(),
		piloting && c.tried-c.pilotFrom+len(working) >= PilotSize,
		s.Origin.Sample > 0 && c.tried+len(working) >= s.Origin.Sample,
		unbatched >= s.freePulls()*s.Def.Each.Batch:
		return ItemStarted{}, false
	default:
		return ItemStarted{c.Todo[0].Name, cost}, true
	}
}

// NextItem returns the event that starts another item, if a worker is free for one. The parent's own work takes
// a worker too, and comes first.
func (s State) NextItem() (ItemStarted, bool) {
	if !s.IsCampaign() || s.Ending != nil || s.PausedBy != "" {
		return ItemStarted{}, false
	}
	busy := len(s.Working())
	if s.Lease != nil {
		busy++
	} else if _, works := s.campaignWork(); works {
		return ItemStarted{}, false
	}
	event, starts := s.nextItem()
	return event, starts && busy < s.Def.Each.Parallel
}
