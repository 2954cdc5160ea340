package loop

import "errors"

// Drafted records that the best commit, which waits for a person, is on a branch of the loop's own,
// for a draft pull request. It is stored by the same atomic update that moves the branch. If
// Refused says why the commit could not be pushed, it has no branch.
type Drafted struct {
	Branch  string `json:"branch,omitempty"`
	Commit  string `json:"commit"`
	From    string `json:"from,omitempty"` // as in Delivered
	Hold    Hold   `json:"hold,omitempty"`
	Patch   string `json:"patch,omitempty"` // the work's PatchID
	Refused string `json:"refused,omitempty"`
}

func (p Drafted) apply(s *State, _ Event) error {
	if best := s.Best(); best == nil || best.Commit.SHA != p.Verified() {
		return errors.New("this is not the best commit")
	}
	if s.lastDraft = p; p.Branch != "" {
		s.Drafted = &p
	}
	return nil
}

// workAwaitsPerson reports whether approve and reject apply to the best commit, and not to a note.
func (s State) workAwaitsPerson() bool { return s.AwaitsPerson() && s.AtGate() == nil }

// DraftDue reports whether the best commit is to be pushed for a draft pull request, because it
// waits for a person on GitHub and the run has no other pull request for its work.
func (s State) DraftDue() bool {
	hasPull := s.Origin.Branch != "" || s.Pushed != nil
	return s.Origin.Workflow != "" && !s.IsChild() && !hasPull && s.Lease == nil &&
		s.workAwaitsPerson() && s.Undelivered() && s.lastDraft.Verified() != s.Head().SHA
}

// HasDraft reports whether the run has pushed work for a draft pull request, and has delivered none.
func (s State) HasDraft() bool { return s.Drafted != nil && s.Pushed == nil }

// DraftIsBest reports whether the draft holds the best commit.
func (s State) DraftIsBest() bool { return s.HasDraft() && s.Drafted.Verified() == s.Head().SHA }

// AsksInDraft reports whether a person's answer is awaited in the draft pull request, which is open
// or about to be.
func (s State) AsksInDraft() bool {
	return s.DraftIsBest() && s.workAwaitsPerson() && s.DraftRefusal() == ""
}

// DraftGoesAhead reports whether the draft's commit is on its way to delivery, with nothing more to ask.
func (s State) DraftGoesAhead() bool {
	best := s.Best()
	if !s.DraftIsBest() || best == nil || s.Ending != nil || s.AwaitsPerson() {
		return false
	}
	return s.Forced != nil || !best.Rejected() && (best.Review != nil || s.Last().AcceptedBy != "")
}

// DraftRefusal returns why the work that waits for a person has no draft pull request, if one was refused.
func (s State) DraftRefusal() string {
	switch {
	case !s.workAwaitsPerson() || s.lastDraft.Verified() != s.Head().SHA:
		return ""
	case s.Pull.Commit == s.lastDraft.Commit:
		return s.Pull.Refused
	default:
		return s.lastDraft.Refused
	}
}

// DraftWithdrawn reports whether the run has ended with its draft undelivered, and not because a
// person closed something. Closing the draft is then looptick's own act, and declines nothing.
func (s State) DraftWithdrawn() bool { return s.HasDraft() && !s.Live() && s.Reason() != ReasonClosed }

// DraftPull returns the number of the run's draft pull request from a branch, or 0.
func (s State) DraftPull(branch string) int {
	if s.Pull.Draft && s.Pull.Branch == branch {
		return s.Pull.Number
	}
	return 0
}

// LastPush returns the work that the run last put on a branch, as a delivery or as a draft, or nil.
func (s State) LastPush() *Delivered {
	if d := s.Drafted; s.HasDraft() {
		return &Delivered{Branch: d.Branch, Commit: d.Commit, From: d.From, Patch: d.Patch, Hold: d.Hold}
	}
	return s.Pushed
}
