package loop

import (
	"slices"
	"time"
)

// GitHub holds what the log knows of a run's comment, issue, pull requests and
// workflow dispatches.
//
// Its events are all bookkeeping, and Next never reads it.
type GitHub struct {
	Sticky      Sticky
	Issue       Issue
	Pull        Proposed
	LessonsPull Proposed
	Pulls       []Pull // every pull request that has had the run's work
	Replies     Replies
	commands    []int64 // the comments whose commands were applied
	mirrored    int     // the last position that GitHub is known to show
	arming      Arming
}

// bookkeeping is embedded in the events that do not change the run's position, so that they do not
// make a queued dispatch stale.
type bookkeeping struct{}

func (bookkeeping) keepsPosition() {}

// Commanded records that a comment's command was applied, so that it is applied once.
type Commanded struct {
	bookkeeping
	Comment int64 `json:"comment"`
	Issue   int   `json:"issue,omitempty"` // the issue or pull request that has the comment
}

func (p Commanded) apply(s *State, e Event) error {
	if p.Issue != 0 && p.Issue == s.Issue.Number {
		s.Issue.commanded = e.Seq
	}
	s.commands = append(slices.Clip(s.commands), p.Comment)
	return nil
}

// CommandsSince returns the comments whose commands were applied after an earlier state.
func (s State) CommandsSince(before State) []int64 {
	return s.commands[min(len(before.commands), len(s.commands)):]
}

// A Reservation is one process's right to create a comment or an issue, so that two processes do
// not both create it.
type Reservation struct {
	Holder   Holder    `json:"holder"`
	Deadline time.Time `json:"deadline"`
}

// CommentClaimed reserves the right to post the sticky comment.
type CommentClaimed struct {
	bookkeeping
	Reservation
}

func (p CommentClaimed) apply(s *State, _ Event) error {
	s.Sticky = Sticky{Claim: &p.Reservation}
	return nil
}

// CommentPosted records the sticky comment's id, which is 0 if its issue has been deleted.
type CommentPosted struct {
	bookkeeping
	ID int64 `json:"id"`
}

func (p CommentPosted) apply(s *State, _ Event) error {
	s.Sticky = Sticky{ID: p.ID, Gone: p.ID == 0}
	return nil
}

// Sticky is what the log knows of the run's one comment.
type Sticky struct {
	ID    int64
	Claim *Reservation
	Gone  bool // the issue or pull request has been deleted
}

// Mirrored records that GitHub shows the run's state as of a position. It is written only when the
// run ends or waits for a person or a trigger.
type Mirrored struct {
	bookkeeping
	Position int `json:"position"`
}

func (p Mirrored) apply(s *State, _ Event) error {
	s.mirrored = max(s.mirrored, p.Position)
	return nil
}

// Shown reports whether GitHub is known to show the run's current state, or the run has nothing to
// show there.
func (s State) Shown() bool {
	return s.Origin.Workflow == "" || s.IsChild() && s.Resting() || s.mirrored >= s.Position
}

// Issue is what the log knows of the run's one escalation issue.
type Issue struct {
	Number int
	Claim  *Reservation
	// Open is set after looptick opens the issue and cleared before it closes it, so an
	// issue that is closed while it is set was closed by a person.
	Open bool
	Off  bool // the repository has issues disabled

	commanded int // the last event that records a command on the issue
}

// MovedFromIssue reports whether a command on the escalation issue caused the run's latest change.
func (s State) MovedFromIssue() bool {
	return s.Issue.commanded != 0 && s.Position == s.Issue.commanded+1
}

// NeedsIssue reports whether the run waits for a person who has to be told: it is escalated, or
// awaits a review and has no thread to ask in. A draft pull request takes the issue's place. A campaign
// that has items is tracked in its issue for as long as it is live.
func (s State) NeedsIssue() bool {
	if s.IsCampaign() && s.Live() && s.Items().Total > 0 {
		return true
	}
	return (s.Phase() == Escalated || s.AwaitsPerson() && s.Origin.Thread() == 0) && !s.AsksInDraft()
}

// OwesIssue reports whether a campaign has stopped before it got its issue. It gets one even so, since nothing else on
// GitHub would say that it stopped, or which items failed.
func (s State) OwesIssue() bool {
	return s.IsCampaign() && s.Phase() == Stopped && s.Items().Total > 0 && s.Issue.Number == 0 && !s.Issue.Off && !s.Shown()
}

// IssueClaimed reserves the right to open the escalation issue.
type IssueClaimed struct {
	bookkeeping
	Reservation
}

func (p IssueClaimed) apply(s *State, _ Event) error {
	s.Issue = Issue{Claim: &p.Reservation}
	return nil
}

// IssueOpened records that the escalation issue is open. It has no number when
// the repository has issues switched off.
type IssueOpened struct {
	bookkeeping
	Number int `json:"number,omitempty"`
}

func (p IssueOpened) apply(s *State, _ Event) error {
	s.Issue = Issue{Number: p.Number, Open: p.Number != 0, Off: p.Number == 0}
	return nil
}

// IssueReleased records that looptick is about to close the escalation issue.
type IssueReleased struct{ bookkeeping }

func (IssueReleased) apply(s *State, _ Event) error {
	s.Issue.Open = false
	return nil
}

// Proposed records the pull request for a commit on the loop's own branch, or why GitHub refused
// to open one.
type Proposed struct {
	bookkeeping
	Commit  string `json:"commit"`
	Number  int    `json:"number,omitempty"`
	Title   string `json:"title,omitempty"` // looptick's title, even if a person has replaced it
	Refused string `json:"refused,omitempty"`
	Lessons bool   `json:"lessons,omitempty"` // the commit holds lessons, not the run's work
	// Draft says that the commit has yet to be approved, and Branch is then where it is.
	Draft  bool   `json:"draft,omitempty"`
	Branch string `json:"branch,omitempty"`
}

func (p Proposed) apply(s *State, e Event) error {
	if p.Lessons {
		s.LessonsPull = p
	} else {
		s.Pull = p
		s.pushedTo(p.Number, p.Commit, e.At)
	}
	return nil
}

// NeedsPull reports whether the run has delivered a commit to the loop's own branch, and no pull
// request describes that delivery yet.
func (s State) NeedsPull() bool {
	return s.Pushed != nil && s.Proposes(s.Pushed.Branch) && (s.Pull.Commit != s.Pushed.Commit || s.Pull.Draft)
}

// Proposes reports whether a delivery to a branch goes to a pull request of the loop's own.
func (s State) Proposes(branch string) bool {
	return s.ID != ForPR(s.Origin.PR) || branch != s.Origin.Branch
}

// Armed reserves the workflow dispatch for a position, so that only one of the App's replicas or
// the workflow sends it.
type Armed struct {
	bookkeeping
	Position int       `json:"position"`
	Holder   Holder    `json:"holder"`
	Deadline time.Time `json:"deadline"`
	// After is the latest workflow run that is known not to be this tick.
	After int64 `json:"after,omitempty"`
}

func (p Armed) apply(s *State, e Event) error {
	s.arming = Arming{Armed: p, At: e.At, Tries: s.Arming().Tries + 1}
	return nil
}
