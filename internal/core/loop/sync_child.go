package loop

import (
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// SyncChild passes a parent's orders to a child, and then the child's status to the parent. Every
// write to either log calls it and stores both, so the two never disagree.
func SyncChild(parent, child *Draft) {
	number := child.Address().Child()
	i := parent.childIndex(number)
	if i < 0 {
		return
	}
	record := parent.Children.List[i]
	child.Add(parent.orderEvents(record, child.State)...)
	child.Add(parent.limitEvents(child.State)...)
	child.Add(parent.controlEvents(record, child.State)...)
	status := child.childStatus()
	if child.IsItem() {
		status = child.itemStatus(record.ChildStatus)
	}
	switch {
	case status.Resting() && !record.Resting():
		parent.Add(Returned{Child: number, ChildStatus: status})
	case status != record.ChildStatus:
		parent.Add(Tallied{Child: number, ChildStatus: status})
	}
}

// orderEvents returns the events that start a child, or give it the order that it has not
// received.
func (s State) orderEvents(record Child, child State) []Payload {
	switch {
	case s.IsCampaign() && child.Seq == 0:
		return []Payload{s.itemStarted(record)}
	case s.IsCampaign():
		return nil
	case child.Seq == 0:
		started := s.childStarted(record)
		return []Payload{started, s.seed(started.Definition), Ordered{Order{Direction: record.Direction, Limits: record.Limits}}}
	case child.orders > record.orders: // The first order came with Started, and the record does not count it.
		return nil
	case record.order.Conflict != "":
		return []Payload{Ordered{*record.order}, s.seed(child.Def)}
	default:
		return []Payload{Ordered{*record.order}}
	}
}

// limitEvents returns the event that passes a person's change of the per-attempt limits on to a
// child.
func (s State) limitEvents(child State) []Payload {
	after, own := child.Def, s.Def.Limits
	l := &after.Limits
	l.Stall, l.Errors, l.AttemptTime, l.AttemptCost = own.Stall, own.Errors, own.AttemptTime, min(l.AttemptCost, own.AttemptCost)
	if *l == child.Def.Limits || child.Ending != nil || s.Changed == nil {
		return nil
	}
	return []Payload{Changed{By: s.Changed.By, Key: s.Changed.Key, Before: child.Def, After: after}}
}

// controlEvents returns the events that cancel a child, or pause and resume it with its parent.
func (s State) controlEvents(record Child, child State) []Payload {
	switch {
	case child.Ending != nil:
		return nil
	// Work on an item is paid for, and still wanted once a person has answered the campaign.
	case s.Ending != nil && (!s.IsCampaign() || !s.Live()), s.Forced != nil, record.Dropped != "", record.recalled, s.hasResult():
		return []Payload{Ended{Phase: Cancelled, Reason: ReasonCancelled, By: s.Name()}}
	case s.PausedBy == child.PausedBy:
		return nil
	case s.PausedBy != "":
		return []Payload{Paused{By: s.PausedBy}}
	default:
		return []Payload{Resumed{}}
	}
}

// childStarted returns a child's first event. The child has its parent's guard. A child with a
// part of the goal has only the checks that can run before the parts are merged.
func (s State) childStarted(c Child) Started {
	def, o := s.Def, s.Origin
	parent := &Parent{ID: s.ID, Part: def.Supervise.Mode == spec.Evolve, Needs: c.Needs}
	def.Supervise, def.On, def.Learn, def.WhenGreen, def.Limits = spec.Supervise{}, spec.Triggers{}, false, spec.GreenWork, c.Limits
	def.Reviewer = nil // The parent has its own result reviewed.
	def.Escalate = spec.Escalate{OnRegression: def.Escalate.OnRegression, After: def.Escalate.After}
	if c.Agent.Given() {
		def.Agent, def.Next = c.Agent, nil
	}
	if parent.Part {
		def.Verify = s.PartChecks()
	}
	guidance := slices.Clone(s.Guidance)
	for _, t := range s.Trials {
		if t.Rejected() {
			guidance = append(guidance, t.Review.Reason)
		}
	}
	return Started{Run: s.Run, Definition: def, Base: s.Base, Guidance: guidance, Answers: s.Answers, Origin: Origin{
		By: o.By, Parent: parent, Upstream: o.Upstream, Issue: o.Issue, Title: o.Title, Text: o.Text, Closing: o.Closing,
		Typed: o.Typed, Workflow: o.Workflow, App: o.App,
	}}
}

// PartChecks returns the checks that a child with a part of the goal is held to.
func (s State) PartChecks() []spec.Check {
	return slices.DeleteFunc(slices.Clone(s.Def.Verify), func(c spec.Check) bool { return !c.Local() })
}

// seed returns the parent's best commit and verdicts, reduced to the checks in a child's
// definition.
func (s State) seed(def spec.Definition) Seeded {
	only := func(v verdict.Verdict) verdict.Verdict {
		v.Spend, v.Results = verdict.Spend{}, slices.DeleteFunc(slices.Clone(v.Results), func(r verdict.Result) bool {
			return !slices.ContainsFunc(def.Verify, func(c spec.Check) bool { return c.Name == r.Name })
		})
		if len(v.Results) == 0 {
			v.Results = nil
		}
		return v
	}
	seeded := Seeded{Baseline: only(*s.Baseline)}
	if best := s.Best(); best != nil && s.Head().Tree != s.Base.Tree {
		seeded.Work = &Seed{Commit: best.Commit, Changes: best.Changes, Verdict: only(*best.Verdict)}
		if best.Objected() {
			seeded.Work.Objection = best.Opinion()
		}
	}
	return seeded
}
