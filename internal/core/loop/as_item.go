package loop

import (
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
)

// IsItem reports whether the run is for one item of a campaign. It is an ordinary run, except that it asks nobody, and
// leaves its result for its parent to deliver.
func (s State) IsItem() bool { return s.IsChild() && s.Origin.Parent.Item != "" }

// Supervised reports whether the run is a child whose parent judges its work.
func (s State) Supervised() bool { return s.IsChild() && !s.IsItem() }

// itemStarted returns the first event of an item's run.
func (s State) itemStarted(c Child) Started {
	def, o, item := s.Def.ForItem(c.Item.Name), s.Origin, c.Item
	if def.Limits = c.Limits; s.Handed != nil {
		def.Agent, def.Next = s.Handed.To, nil
	}
	guidance := s.Guidance
	if item.Again != "" {
		guidance = append(slices.Clip(guidance), "An earlier change for this item had to be dropped. The checkout now has the other items' work. "+item.Again)
	}
	return Started{Run: s.Run, Definition: def, Base: c.base, Guidance: guidance, Origin: Origin{
		By: o.By, Parent: &Parent{ID: s.ID, Item: item.Name}, Upstream: o.Upstream, Issue: item.Issue, Title: item.Title, Text: item.Text,
		Workflow: o.Workflow, App: o.App,
	}}
}

// adaptItem ends an item's run where another would deliver, or ask a person.
func (s State) adaptItem(step Step) Step {
	switch step {
	case Deliver{}:
		return end(Done, ReasonVerified, "")
	case Wait{For: ForReview}:
		return end(Stopped, ReasonDoubtful, "")
	default:
		return step
	}
}

// Unjudged reports whether the best commit's checks passed before the work too, and no model has read it.
func (s State) Unjudged() bool {
	return s.GreenBeforeWork() && !s.Def.Has(spec.KindJudge) && s.Best().Opinion() == nil
}

// itemStatus returns what a campaign is told of an item's run, which is nothing new until that has ended or waits for
// money. Its share of each.cost stays reserved meanwhile.
func (s State) itemStatus(known ChildStatus) ChildStatus {
	if s.Ending == nil || s.Lease != nil {
		if known.Waiting = ""; s.Deferred != nil {
			known.Waiting = ForMoney
		}
		return known
	}
	t := ChildStatus{Phase: s.Phase(), Reason: s.Reason(), Attempts: s.Attempts, Spend: s.Spent(), Worked: s.Worked}
	if s.Phase() == Done && s.Undelivered() {
		t.Work = s.Head()
	} else if failures := s.BestVerdict().Failures(); len(failures) > 0 {
		t.Failing = failures[0].Name
	}
	return t
}
