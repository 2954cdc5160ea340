package simulation_test

import (
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
)

// This file checks a campaign's promises against its branches, its pull requests and what was paid.

// A campaignRecord is what has really happened in a campaign.
type campaignRecord struct {
	verified  map[string]bool     // the trees whose items have passed together
	delivered map[string]shipment // by item, the latest
	merged    map[int]bool        // by pull request
}

type shipment struct {
	branch string
	run    int
}

// batchCommits returns the commits that a branch adds to main, the last first.
func (w *world) batchCommits(sha string) (commits []*commit) {
	for c := w.objects[sha]; c.files == nil; c = w.objects[c.parent] {
		commits = append(commits, c)
	}
	return commits
}

// startedOver reports whether a person's `retry` began one of the runs after the first of two, up to the second.
func (w *world) startedOver(after, upTo int) bool {
	for n := after + 1; n <= upTo; n++ {
		id := w.load(loop.Address{ID: campaignName, Run: n}).Origin.Comment
		if slices.ContainsFunc(w.comments, func(c ghapi.Comment) bool { return c.ID == id && strings.HasPrefix(c.Body, "/loop retry") }) {
			return true
		}
	}
	return false
}

// checkNotDelivered holds a run to leaving alone an item that has been delivered, whatever became of its pull request.
func (w *world) checkNotDelivered(item string, run int) {
	if was, ok := w.delivered[item]; ok && (w.openPull(was.branch).Open || !w.startedOver(was.run, run)) {
		w.violate("came back: %s is taken up again after %s", item, was.branch)
	}
}

// checkBatch holds a branch that a campaign has just pushed to its promises.
func (w *world) checkBatch(u git.RefUpdate) {
	run, commits := w.load(loop.Address{ID: campaignName}), w.batchCommits(u.New)
	if u.Old != "" || len(commits) == 0 || len(commits) > w.each.Batch {
		w.violate("wrong batch: %s moves from %q, and has %d commits", u.Ref, u.Old, len(commits))
	}
	for _, c := range commits {
		before, after := w.objects[c.parent].items(), c.items()
		changed := slices.DeleteFunc(after.names(), func(item string) bool { return before[item] == after[item] })
		if len(changed) != 1 {
			w.violate("wrong batch: a commit of %s changes %v", u.Ref, changed)
			return
		}
		if work := commits[0].part(changed[0]); !w.verified[commits[0].tree] || !work.good() {
			w.violate("false done: %s has not passed with the other items of %s", changed[0], u.Ref)
		} else if w.needsPerson(work) {
			w.violate("false done: %s is delivered as %q, and nobody approved", changed[0], work.tree)
		}
		w.checkNotDelivered(changed[0], run.Run)
		w.delivered[changed[0]] = shipment{strings.TrimPrefix(u.Ref, git.BranchRef("")), run.Run}
	}
}

// checkOpen holds a campaign that has just opened a pull request to each.open.
func (w *world) checkOpen() {
	if open := w.openBatches(); len(open) > w.each.Open {
		w.violate("too many: the pull requests %v are open", open)
	}
}

// checkItemCost holds a paid call for an item to the item's limits, each.cost and each.parallel.
func (w *world) checkItemCost(s loop.State, cost spec.USD) {
	root := w.load(s.Root())
	granted := 1 + min(count[loop.Continued](root), len(w.typed("continue")))
	for name, most := range map[string]spec.USD{s.Name(): root.Def.Limits.Cost, root.Name(): w.each.Cost * spec.USD(granted)} {
		w.paid[name] = w.paid[name].Plus(cost)
		if cost <= 0 || w.paid[name] > most {
			w.violate("spent limit: the %s of %s takes it or its campaign past a limit on cost", s.Lease.Work, s.Name())
		}
	}
	ids, _ := w.snapshot().Live()
	working := slices.DeleteFunc(ids, func(id string) bool { return id == campaignName || w.load(loop.Address{ID: id}).Ending != nil })
	if len(working) > w.each.Parallel {
		w.violate("too many: %v are at work", working)
	} else if len(working) > 1 {
		w.reach(severalItems)
	}
	// A job whose item was cancelled or taken over learns of that only as it settles.
	if now := w.load(s.Address()); now.Holds(s.Lease.ID) && !now.LeaseObsolete() {
		w.checkNotDelivered(s.Origin.Parent.Item, s.Run)
	}
}

// wasGreen reports whether an item has ever passed on main.
func (w *world) wasGreen(item string) bool {
	for c := w.main(); c != nil; c = w.objects[c.parent] {
		if c.part(item).good() {
			return true
		}
	}
	return false
}

func (w *world) issueOf(run store.Run) (found ghapi.Issue) {
	for _, is := range w.issues {
		if marker(is.Body) == "<!-- looptick:escalation:"+run.Name()+" -->" {
			found = is
		}
	}
	return found
}

// checkCampaign accounts for every item, once all is at rest. The latest of the runs is the first.
func (w *world) checkCampaign(runs []store.Run) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r store.Run) bool { return !r.IsCampaign() })
	failedIn, listed, givenUp := map[string]int{}, map[string]bool{}, false
	for _, run := range slices.Backward(runs) {
		for _, event := range events[loop.Listed](run) {
			for _, item := range event.Items {
				if n := failedIn[item.Name]; n != 0 && !w.startedOver(n, run.Run) {
					w.violate("came back: %s failed in run %d, and %s lists it", item.Name, n, run.Name())
				}
				listed[item.Name] = true
				delete(failedIn, item.Name)
			}
		}
		for _, failed := range run.Campaign.Failed {
			if failedIn[failed.Name] = run.Run; !w.outdated && run.Phase() != loop.Cancelled && !strings.Contains(w.issueOf(run).Body, failed.Name) {
				w.violate("wrong view: the issue of %s does not say that %s has failed", run.Name(), failed.Name)
			}
		}
		// After a cancellation or a stop, only `retry` is sure to take up the items that were waiting.
		givenUp = givenUp && (!run.Origin.Afresh || !run.Campaign.HasListed()) || run.Phase() == loop.Cancelled || run.Phase() == loop.Stopped
	}
	waiting := 0
	for n, item := range w.main().items().names() {
		was, delivered := w.delivered[item]
		if delivered && len(w.pullsFrom(was.branch)) == 0 {
			w.violate("lost item: %s is on %s, which has no pull request", item, was.branch)
		}
		// The trigger for an item that was added later may have been lost.
		if (n < len(w.items) || listed[item]) && !delivered && failedIn[item] == 0 && !w.wasGreen(item) {
			waiting++
		}
	}
	if len(runs) > 0 && !givenUp && runs[0].Campaign.HasListed() && waiting > runs[0].Items().Waiting {
		w.violate("lost item: %d are neither delivered, green nor reported, and %s has %+v", waiting, runs[0].Name(), runs[0].Items())
	}
	for _, is := range w.issues[task:] {
		if !is.IsPull && strings.Contains(marker(is.Body), campaignName+"+") {
			w.violate("doubled: an item has an issue, %s", marker(is.Body))
		}
	}
}

// waitsForMerge reports whether a campaign waits for a person to merge, and has reason to.
func (w *world) waitsForMerge(run store.Run) bool {
	return run.IsCampaign() && run.Waiting(run.Updated).For == loop.ForMerge && len(w.openBatches()) >= w.each.Open
}
