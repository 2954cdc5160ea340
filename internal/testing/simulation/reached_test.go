package simulation_test

import (
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
)

// This file names the cases that the seeds must reach, since a check on what never happens proves nothing.

// No log shows these cases, so the world notes them as they happen.
const (
	severalItems     = "several items are at work"
	strangerApproves = "a stranger approves a draft"
)

func (w *world) reach(name string) { w.reached[name] = true }

// cases are those that a run's log shows.
var cases = map[string]func(store.Run) bool{
	"proven work is delivered":   func(r store.Run) bool { return deliversAs(r, verdict.Proven) },
	"unproven work is delivered": func(r store.Run) bool { return deliversAs(r, verdict.Unproven) },
	"a doubt is approved":        func(r store.Run) bool { return deliversAs(r, verdict.Doubtful) && r.Forced == nil },
	"a doubt is forced":          func(r store.Run) bool { return deliversAs(r, verdict.Doubtful) && r.Forced != nil },
	"a doubt is rejected": func(r store.Run) bool {
		return slices.ContainsFunc(r.Trials, func(t loop.Trial) bool {
			return t.Rejected() && t.Verdict != nil && t.Verdict.Grade() == verdict.Doubtful
		})
	},
	"a doubt waits in a draft": func(r store.Run) bool { return r.AsksInDraft() && r.BestVerdict().Grade() == verdict.Doubtful },
	"a doubt outlasts the reviewer's yes": func(r store.Run) bool {
		return r.AwaitsPerson() && r.BestVerdict().Grade() == verdict.Doubtful && r.Best().Opinion() != nil && !r.Best().Objected()
	},
	"a draft is approved": func(r store.Run) bool { return r.Drafted != nil && r.Delivery != nil && r.Forced == nil },
	"work that the reviewer sent back is done again": func(r store.Run) bool {
		return deliversAs(r, verdict.Proven) && !r.Best().Objected() && slices.ContainsFunc(r.Trials, func(t loop.Trial) bool { return t.Objected() })
	},

	"a campaign is done":              func(r store.Run) bool { return r.Phase() == loop.Done && len(r.Campaign.Delivered) > 1 },
	"a campaign waits for a merge":    func(r store.Run) bool { return r.Waiting(r.Updated).For == loop.ForMerge },
	"a campaign spends each.cost":     func(r store.Run) bool { return r.IsCampaign() && r.Reason() == loop.ReasonCost },
	"a campaign is cancelled":         func(r store.Run) bool { return r.IsCampaign() && r.Phase() == loop.Cancelled && r.Items().Waiting > 0 },
	"a campaign is continued":         func(r store.Run) bool { return r.IsCampaign() && count[loop.Continued](r) > 0 },
	"an item is paused and resumed":   func(r store.Run) bool { return r.IsItem() && count[loop.Resumed](r) > 0 },
	"an item is already green":        func(r store.Run) bool { return r.Campaign.Green > 0 },
	"an item fails":                   func(r store.Run) bool { return len(r.Campaign.Failed) > 0 },
	"an item is doubtful":             func(r store.Run) bool { return r.Reason() == loop.ReasonDoubtful },
	"an item's job dies":              func(r store.Run) bool { return r.IsItem() && count[loop.Lost](r) > 0 },
	"an item conflicts":               func(r store.Run) bool { return misfits(r, "It conflicted") },
	"an item breaks its batch":        func(r store.Run) bool { return misfits(r, "With the other items") },
	"failed items are tried again":    func(r store.Run) bool { return count[loop.Requeued](r) > 0 },
	"a batch is merged":               func(r store.Run) bool { return batchEnds(r, loop.PullMerged) },
	"a batch is closed":               func(r store.Run) bool { return batchEnds(r, loop.PullClosed) },
	"a trigger finds a live campaign": func(r store.Run) bool { return count[loop.Relisting](r) > 0 },
	"a later run inherits a batch":    func(r store.Run) bool { return len(r.Campaign.Inherited) > 0 },
}

func deliversAs(r store.Run, grade verdict.Grade) bool {
	return r.Delivery != nil && r.BestVerdict().Grade() == grade
}

func misfits(r store.Run, why string) bool {
	return slices.ContainsFunc(events[loop.Gathered](r), func(g loop.Gathered) bool {
		return slices.ContainsFunc(g.LeftOut, func(e loop.Entry) bool { return strings.HasPrefix(e.Misfit, why) })
	})
}

func batchEnds(r store.Run, fate loop.Fate) bool {
	return r.IsCampaign() && slices.ContainsFunc(r.Pulls, func(p loop.Pull) bool { return p.Fate == fate })
}

func events[P loop.Payload](r store.Run) (found []P) {
	for _, e := range r.Events {
		if p, ok := e.Payload.(P); ok {
			found = append(found, p)
		}
	}
	return found
}

func count[P loop.Payload](r store.Run) int { return len(events[P](r)) }
