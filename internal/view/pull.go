package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// PullTitle names a run's result in the title of its pull request.
func PullTitle(s loop.State) string {
	d := s.Described()
	return subject(s, cmp.Or(d.Title, d.Commit))
}

// Pull is the text of the pull request for a run's result: what changed and why, the evidence, and then the attempts.
func (r Reader) Pull(s loop.State, now time.Time) string {
	if s.Origin.Issue == 0 {
		return r.pull(s, "", now)
	}
	return r.pull(s, fmt.Sprintf("Closes #%d", s.Origin.Issue), now)
}

func (r Reader) pull(s loop.State, closes string, now time.Time) string {
	r.OnThread, r.inPull = true, true
	return withoutSkips(paragraphs(whatAndWhy(s), closes, "---", r.Report(s, "", now)))
}

// PullAddition is what a pull request's text gains when a later run adds a commit.
func (r Reader) PullAddition(s loop.State, now time.Time) string {
	return "---\n\n## " + markdown.Sentence(PullTitle(s), 300) + "\n\n" + r.pull(s, "", now)
}

// DraftPull is the text of the draft pull request for work that has not been approved.
func (r Reader) DraftPull(s loop.State, now time.Time) string {
	lead := "**This commit is not approved.** The loop's next work replaces it. Closing this pull request cancels the run."
	switch {
	case !s.Live():
		lead = "**The run has ended,** and this commit was never delivered."
	case s.AsksInDraft():
		lead = "**This work waits for a person.** A writer's approving review, or marking it ready for review, counts as `/loop approve`. " +
			"If nothing follows, comment `/loop status`. Closing this pull request cancels the run."
	case s.DraftGoesAhead():
		lead = "**The loop has had its answer,** and delivers the work next."
	}
	return lead + "\n\n" + r.Pull(s, now)
}

// whatAndWhy presents the best commit in the agent's words, or else by the run's goal.
func whatAndWhy(s loop.State) string {
	return cmp.Or(described(s), paragraphs(goalLine(s), lastSummary(s)))
}

// described shows the agent's description of the best commit, or returns "".
func described(s loop.State) string {
	text := markdown.Document(s.Described().Text, verdict.MaxDescription)
	if text == "" {
		return ""
	}
	// A squash merge may make this a commit's message, in which code is no shelter.
	return withoutActions(text) + "\n\n<sub>The agent wrote this description, and nothing has checked it.</sub>"
}

// lastSummary stands in for a missing description. That of a command may be its output, so it is shown as it is.
func lastSummary(s loop.State) string {
	for _, t := range slices.Backward(s.Trials) {
		if t.Outcome.Kept && !t.Repeat() {
			if t.Summary == "" || t.Child != 0 {
				return ""
			}
			return "The agent's summary, which nothing has checked:\n\n" + withoutActions(markdown.Block(t.Summary, 1000))
		}
	}
	return ""
}

// toldInPull reports whether the text of the loop's own pull request presents the work as it stands.
func toldInPull(s loop.State) bool {
	pushed := s.LastPush()
	return pushed != nil && s.Pull.Number != 0 && s.Pull.Commit == pushed.Commit && (s.Delivery != nil && !s.NeedsPull() || s.AsksInDraft())
}

// attempts tells how the run went. Once there is a result to look at, that is folded away.
func (r Reader) attempts(s loop.State) string {
	text := paragraphs(
		style(markdown.Code).family(s, "**Children** (%s):\n\n"),
		table(s),
		style(markdown.Code).blockedIn(s),
		trendLine(s),
	)
	if s.Delivery == nil && !r.inPull {
		return text
	}
	if s.Issue.Number != 0 && r.inPull {
		text = paragraphs(text, fmt.Sprintf("It needed a person in #%d.", s.Issue.Number))
	}
	return folded(Count(s.Attempts, "attempt"), paragraphs(text, saidByAgent(s)), false)
}

func saidByAgent(s loop.State) string {
	return paragraphs(
		folded("What the agent said (not verified)", accounts(s), false),
		folded(notesTitle(s)+" (not verified)", stageNotes(s, reportNote), false),
	)
}
