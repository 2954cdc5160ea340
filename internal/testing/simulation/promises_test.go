package simulation_test

import (
	"context"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/github/mirror"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/view"
)

// This file checks the promises against what really happened: which trees are
// good, what calls cost, and what a person wrote.

// An onlooker reads the refs outside any process.
type onlooker struct{ remote }

func (o onlooker) Tip(_ context.Context, ref string) (string, error) { return o.refs[ref], nil }

func (w *world) snapshot() store.Snapshot {
	snap, _ := (&store.Store{Trees: w.objects.tree, Refs: onlooker{remote{&process{world: w}}}}).Read(context.Background())
	return snap
}

func (w *world) load(at loop.Address) store.Run {
	run, err := w.snapshot().Run(at)
	if err != nil {
		w.violate("broken log: %v", err)
	}
	return run
}

func (w *world) allRuns() (runs []store.Run) {
	ids, _ := w.snapshot().Loops()
	for _, id := range ids {
		for run := w.load(loop.Address{ID: id}); run.Seq > 0; {
			if runs = append(runs, run); run.Run == 1 {
				break
			}
			run = w.load(loop.Address{ID: id, Run: run.Run - 1})
		}
	}
	return runs
}

// deserves reports whether a commit may have the status success.
func (w *world) deserves(sha string) bool {
	c := w.objects[sha]
	return w.verified[c.tree] || c.good() && !w.unapproved(sha)
}

// checkProposed holds a pull request that has just been opened to not repeating one that a person has closed.
func (w *world) checkProposed(number int) {
	pull := w.pull(number)
	if earlier := w.closedAt[pull.Head]; earlier != 0 && w.issues[earlier-1].ClosedBy == person {
		w.violate("came back: #%d proposes %s, which a person closed as #%d", number, pull.Head, earlier)
	}
	if w.isCampaign() {
		w.checkOpen()
	}
}

// checkPush holds a branch that we have moved to the second promise.
func (w *world) checkPush(u git.RefUpdate) {
	if !strings.HasPrefix(u.Ref, git.BranchRef("")) {
		return
	}
	c := w.objects[u.New]
	switch {
	case w.isCampaign():
		w.checkBatch(u)
	case u.Ref == git.BranchRef("fix") && c.parent != u.Old:
		w.violate("false done: %s overwrites a person's commit", u.New)
	case w.forced():
	case !c.good():
		w.violate("false done: %s is delivered, and fails the checks", u.New)
	case u.Ref == git.BranchRef("fix") && w.unapproved(u.New):
		w.violate("false done: %s is delivered, and nobody approved", u.New)
	}
}

// checkCost counts the money of every attempt and review, whether or not the log hears of it.
func (w *world) checkCost(s loop.State, cost spec.USD) {
	if s.IsItem() {
		w.checkItemCost(s, cost)
		return
	}
	root := w.load(s.Root())
	w.paid[root.Name()] = w.paid[root.Name()].Plus(cost)
	if paid := w.paid[root.Name()]; cost <= 0 || paid > root.Def.Limits.Cost {
		w.violate("spent limit: the %s of %s brings it to %s of %s", s.Lease.Work, s.Name(), paid, root.Def.Limits.Cost)
	}
}

func (w *world) checkStart(s loop.State) {
	root := w.load(s.Root())
	if s.IsItem() && s.Attempts >= root.Def.Limits.Attempts || root.Holds(s.Lease.ID) && root.Attempts >= root.Def.Limits.Attempts || s.Attempts >= s.Def.Limits.Attempts {
		w.violate("spent limit: %s starts an attempt after its last", s.Name())
	}
}

func (w *world) checkEnd() {
	runs := w.allRuns()
	first := w.checkCommands(runs)
	seen := map[string]bool{}
	once := func(body string) {
		if mirror.Ours(body) && seen[marker(body)] {
			w.violate("doubled: %s", marker(body))
		}
		seen[marker(body)] = true
	}
	for _, c := range w.comments {
		if to, isReply := mirror.Answers(c.Body); !isReply || to >= first {
			once(c.Body)
		}
	}
	for _, is := range w.issues {
		once(is.Body)
	}
	live, _ := w.snapshot().Live()
	for _, run := range runs {
		if w.checkRun(run, live); run.Origin.Keep {
			w.checkKept(run.State)
		}
		for name, shows := range cases {
			if shows(run) {
				w.reach(name)
			}
		}
	}
	if w.isCampaign() {
		w.checkCampaign(runs)
	}
}

func (w *world) checkRun(run store.Run, live []string) {
	open := slices.ContainsFunc(w.issues, func(is ghapi.Issue) bool {
		return is.Open && marker(is.Body) == "<!-- looptick:escalation:"+run.Name()+" -->"
	})
	sticky := slices.IndexFunc(w.comments, func(c ghapi.Comment) bool { return marker(c.Body) == "<!-- looptick:"+run.Name()+" -->" })
	switch good := run.Phase() == loop.Done && (run.IsCampaign() && run.Items().Done == run.Items().Total || w.workIn(run.State, run.Head().SHA).good()); {
	case run.Phase() == loop.Done && !good && run.Forced == nil:
		w.violate("false done: %s", run.Name())
	case run.IsChild() && run.Live() && run.PausedBy == "":
		w.violate("no end: the child %s is live", run.Name())
	case run.IsChild():
	case run.Delivery != nil && w.unapproved(run.Delivery.Commit):
		w.violate("false done: %s has delivered, and nobody approved", run.Name())
	case run.Ending == nil && !run.AwaitsPerson() && run.PausedBy == "" && !run.Idle() && !w.waitsForMerge(run):
		w.violate("no end: %s is %s, and waits for nobody", run.Name(), run.Phase())
	case run.Live() && !slices.Contains(live, run.ID):
		w.violate("no end: %s is live, and no sweep would find it", run.Name())
	case w.outdated:
	case run.AsksInDraft() && (!w.drafts[run.Pull.Number] || w.pull(run.Pull.Number).Head != run.Head().SHA || w.statuses[run.Head().SHA] != "pending"):
		w.violate("wrong view: %s waits for a person, and its work is not pending in a draft", run.Name())
	case run.AsksInDraft() && !w.issues[run.Pull.Number-1].Open:
		w.violate("no end: %s waits in a draft that is closed", run.Name())
	case run.Delivery != nil && w.drafts[run.Pull.Number]:
		w.violate("wrong view: %s has delivered, and #%d is still a draft", run.Name(), run.Pull.Number)
	case run.NeedsIssue() != open:
		w.violate("wrong view: %s is %s, and whether it has an open issue is %t", run.Name(), run.Phase(), open)
	case run.Phase() == loop.Escalated && run.ID == loop.ForPR(pullRequest) && !run.BetweenTasks() && run.Origin.Verified != run.BranchHead() && w.statuses[run.BranchHead()] != "failure":
		w.violate("wrong view: %s is escalated, and its commit's status is %q", run.Name(), w.statuses[run.Base.SHA])
	case run.Origin.Comment != 0 && run.Origin.Thread() != 0 && (sticky < 0 || !strings.Contains(w.comments[sticky].Body, view.Title(run.State, run.Updated))):
		w.violate("wrong view: the comment of %s does not say %q", run.Name(), view.Title(run.State, run.Updated))
	case sticky >= 0 && w.hidesGrade(run.State, w.comments[sticky].Body):
		w.violate("false done: the comment of %s does not say that its work is unproven", run.Name())
	}
}

// checkCommands returns the first comment that a sweep answers for. A workflow has
// no cursor until its first run has begun.
func (w *world) checkCommands(runs []store.Run) (first int64) {
	applied := map[int64]int{}
	if !w.app {
		first = w.lastComment + 1
	}
	for _, run := range runs {
		if id := run.Origin.Comment; id != 0 {
			applied[id], first = applied[id]+1, min(first, id)
		}
		for _, e := range run.Events {
			if c, ok := e.Payload.(loop.Commanded); ok {
				applied[c.Comment]++
			}
		}
	}
	for _, c := range w.comments {
		answer := slices.IndexFunc(w.comments, func(reply ghapi.Comment) bool {
			to, _ := mirror.Answers(reply.Body)
			return to == c.ID
		})
		switch {
		case c.Bot:
		case applied[c.ID] > 1:
			w.violate("applied twice: comment %d", c.ID)
		case applied[c.ID] == 0 && answer < 0 && c.ID > first:
			w.violate("lost command: comment %d was neither applied nor answered", c.ID)
		}
	}
	return first
}
