package simulation_test

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// This file has the probes, and who may let doubtful work through.

// evidenceHistoryOf returns a plain history in which work gets as far as the probes and the reviewer, and people answer.
func evidenceHistoryOf(seed uint64) history {
	h, r := historyOf(seed), rand.New(rand.NewPCG(seed, 4))
	h.able, h.reviewer, h.doubts = true, r.IntN(3) > 0, r.IntN(4) > 0
	h.moves = h.moves[:len(h.moves)/2]
	for range 3 {
		h.moves = slices.Insert(h.moves, r.IntN(len(h.moves)+1), move{kind: settles}, move{judges, r.IntN(1000), r.IntN(1000)})
	}
	return h
}

// judge has the writer or a stranger answer, by a review of the newest draft or by a comment.
func (w *world) judge(m move) {
	by, newest := []string{person, person, stranger}[m.a%3], w.issues[len(w.issues)-1]
	if newest.Open && w.drafts[newest.Number] && m.a%2 == 0 {
		if w.approve(newest.Number, by); by == stranger {
			w.reach(strangerApproves)
		}
		return
	}
	w.commentAs(by, w.comments[0].Issue, []string{"approve", "approve", "reject no", "reject no", "force-pass why"}[m.b%5])
}

// graded adds the probes' evidence to the verdict on work that passes.
func graded(v verdict.Verdict, work *commit) verdict.Verdict {
	if v.Evidence = (&verdict.Evidence{Grade: verdict.Proven}); work.unproven() {
		v.Evidence.Grade = verdict.Unproven
	}
	if work.doubtful() {
		return v.Doubted(verdict.Doubt{Kind: verdict.Settings, Paths: []string{"ignored"}, Text: "The check depends on these files."})
	}
	return v
}

// typed returns the comments in which the writer gave a command.
func (w *world) typed(command string) []ghapi.Comment {
	return slices.DeleteFunc(slices.Clone(w.comments), func(c ghapi.Comment) bool {
		return c.Author != person || !strings.HasPrefix(c.Body, "/loop "+command)
	})
}

func (w *world) forced() bool { return len(w.typed("force-pass")) > 0 }

// unapproved reports whether a commit needs a writer's yes, and cannot have had it. A yes from before the checks
// first saw the work was for something else.
func (w *world) unapproved(commit string) bool {
	for _, approvals := range w.approvals {
		if slices.ContainsFunc(approvals, func(a ghapi.Approval) bool { return a.Commit == commit && a.By == person }) {
			return false
		}
	}
	c := w.objects[commit]
	// Git's own merge of what is on the branch needs nobody's yes.
	if c.merged != "" && strings.HasPrefix(c.tree, w.objects[c.parent].tree+" on ") {
		return false
	}
	inTime := func(yes ghapi.Comment) bool { return !yes.Written.Before(w.checked[c.tree]) }
	return w.needsPerson(c) && !slices.ContainsFunc(w.typed("approve"), inTime) && !w.forced()
}

// needsPerson reports whether a commit has a manual check or a doubt, or lacks the yes of the reviewer, who never gives
// it to wrong work. That yes clears no doubt.
func (w *world) needsPerson(c *commit) bool {
	return strings.Contains(w.definition, "manual") || c.doubtful() || w.reviewer && c.byAgent() && !w.passed[c.change()]
}

// hidesGrade reports whether a run's comment presents unproven work as plainly done.
func (w *world) hidesGrade(run loop.State, comment string) bool {
	return run.Phase() == loop.Done && run.Delivery != nil && run.Forced == nil && w.objects[run.Head().SHA].unproven() && !strings.Contains(comment, "is unproven")
}
