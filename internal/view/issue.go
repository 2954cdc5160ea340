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
	case s.IsCampaign() && s.Phase() != loop.Escalated:
		return "Campaign " + s.ID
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
	if s.IsCampaign() {
		lead = "This issue tracks the campaign " + markdown.Code(s.ID) + ". Comment one of the commands at the end. Closing this issue cancels the campaign."
	}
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
	case s.AsksInDraft():
		return "the work now waits in a draft pull request."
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

// DraftLeft is the text of a draft pull request that a run has left to the person who pushed to it.
func DraftLeft(s loop.State, branch string) string {
	return fmt.Sprintf("Someone has pushed to this draft, so %s has left it as it is, unapproved. Its later work is in the pull request from %s.",
		markdown.Code(s.Name()), markdown.Code(branch))
}

// draftLink links a report to the run's draft pull request, or says why there is none.
func draftLink(s loop.State) string {
	switch refusal := s.DraftRefusal(); {
	case refusal != "" && s.DraftIsBest():
		return fmt.Sprintf("**No draft pull request was opened:** %s. The work is on %s.", markdown.Sentence(refusal, 1000), markdown.Code(s.Drafted.Branch))
	case refusal != "":
		return "**The work could not be pushed for a draft pull request:**\n\n" + markdown.Block(refusal, 1000)
	case s.Pull.Number != 0:
		return fmt.Sprintf("**Draft pull request:** #%d", s.Pull.Number)
	default:
		return ""
	}
}

// proposal says how to merge a result that is on a branch of its own.
func (r Reader) proposal(s loop.State) string {
	switch {
	case r.Repository == "" || r.inPull:
		return ""
	case s.HasDraft() || s.DraftRefusal() != "":
		return draftLink(s)
	case s.Pull.Number != 0 && s.Pull.Number == s.Origin.PR || s.Pushed == nil || s.NeedsPull() || s.Pull.Commit != s.Pushed.Commit:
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
