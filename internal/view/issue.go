package view

import (
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// IssueTitle is the title of a run's escalation issue.
func IssueTitle(s loop.State) string {
	switch {
	case s.Phase() == loop.Escalated:
		return fmt.Sprintf("Loop %s needs a person: %s", s.ID, reasons[s.Reason()])
	case s.AwaitsPerson():
		return fmt.Sprintf("Loop %s needs a review", s.ID)
	default:
		return fmt.Sprintf("Loop %s needed a person", s.ID)
	}
}

// Issue is the text of a run's escalation issue.
func (r Reader) Issue(s loop.State, patch string, now time.Time) string {
	r.OnThread = true
	lead := "The loop " + markdown.Code(s.ID)
	if n := s.Origin.Thread(); n != 0 {
		lead += fmt.Sprintf(", on #%d,", n)
	}
	lead += " has stopped, and makes no attempt until you answer. Comment one of the commands at the end. Closing this issue cancels the run."
	if !s.NeedsIssue() {
		lead = "**Closed:** " + movedOn(s, now)
	}
	return lead + "\n\n" + r.Report(s, patch, now)
}

// Closing is the comment that closes an escalation issue.
func Closing(s loop.State, now time.Time) string { return "Closed: " + movedOn(s, now) }

func movedOn(s loop.State, now time.Time) string {
	switch {
	case s.Phase() == loop.Cancelled:
		return "the run is cancelled. " + style(markdown.Code).why(s, now)
	case s.Ending != nil:
		return "the run has ended. " + Title(s, now) + "."
	case s.Forced != nil:
		return markdown.Code(s.Forced.By) + " overrode the checks."
	case s.Continued != nil:
		return markdown.Code(s.Continued.By) + " continued the run. This issue reopens if it needs a person again."
	default:
		return "the run has had its answer, and carries on. This issue reopens if it needs a person again."
	}
}

// Duplicate is the text of an issue that was opened twice.
func Duplicate(of int) string { return fmt.Sprintf("Duplicate of #%d", of) }

// PullTitle names a run's result in the title of its pull request.
func PullTitle(s loop.State) string { return subject(s) }

// PullAddition is what a pull request's text gains when a later run adds a commit.
// It is short, since the run has its report in a comment there.
func (r Reader) PullAddition(s loop.State, now time.Time) string {
	return withoutSkips(paragraphs("---", Brief(s, now), goalLine(s), Evidence(resultOf(s)), table(s), "<sub>"+r.footer(s)+"</sub>"))
}

// Pull is the text of the pull request for a run's result.
func (r Reader) Pull(s loop.State, now time.Time) string {
	r.OnThread, r.inPull = true, true
	text := r.Report(s, "", now)
	if s.Issue.Number != 0 {
		text += fmt.Sprintf("\nIt needed a person in #%d.\n", s.Issue.Number)
	}
	if s.Origin.Issue != 0 {
		text += fmt.Sprintf("\nCloses #%d\n", s.Origin.Issue)
	}
	return withoutSkips(text)
}

// proposal says how to merge a result that is on a branch of its own.
func (r Reader) proposal(s loop.State) string {
	switch {
	case r.Repository == "" || r.inPull || s.Pull.Number != 0 && s.Pull.Number == s.Origin.PR || s.Pushed == nil || s.Pull.Commit != s.Pushed.Commit:
		return ""
	case s.Pull.Number != 0:
		return fmt.Sprintf("**Pull request:** #%d", s.Pull.Number)
	default:
		return fmt.Sprintf("**No pull request was opened:** %s. [Open one from %s](%s/compare/%s?expand=1).",
			markdown.Sentence(s.Pull.Refused, 1000), markdown.Code(s.Pushed.Branch), r.Repository, s.Pushed.Branch)
	}
}

// escalation links a run's comment to its issue, or says that there is none.
func (r Reader) escalation(s loop.State) string {
	switch {
	case r.Repository == "" || r.OnThread || !s.NeedsIssue():
		return ""
	case s.Issue.Off:
		return "This repository has issues switched off, so none was opened."
	case s.Issue.Number != 0:
		return fmt.Sprintf("**Issue:** #%d", s.Issue.Number)
	default:
		return ""
	}
}
