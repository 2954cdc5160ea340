package loop

import (
	"slices"
	"time"
)

// A note is an event of book-keeping. It leaves the run's position alone, so
// that it does not make a queued re-arm stale.
type note interface{ isNote() }

type bookkeeping struct{}

func (bookkeeping) isNote() {}

// Commanded records that a comment's command was applied, so that it is applied once.
type Commanded struct {
	bookkeeping
	Comment int64 `json:"comment"`
}

// Type implements Payload.
func (Commanded) Type() string { return "commanded" }

func (p Commanded) apply(s *State, _ Event) error {
	s.commands = append(slices.Clip(s.commands), p.Comment)
	return nil
}

// Heard reports whether a comment was applied to this run, or came before it.
func (s State) Heard(comment int64) bool {
	return comment != 0 && (comment <= s.Origin.Comment || slices.Contains(s.commands, comment))
}

// CommentClaimed reserves the making of the sticky comment, so that two
// processes do not both post it.
type CommentClaimed struct {
	bookkeeping
	Holder   Holder    `json:"holder"`
	Deadline time.Time `json:"deadline"`
}

// Type implements Payload.
func (CommentClaimed) Type() string { return "comment_claimed" }

func (p CommentClaimed) apply(s *State, _ Event) error {
	s.Sticky = Sticky{Claim: &p}
	return nil
}

// CommentPosted records the sticky comment's id.
type CommentPosted struct {
	bookkeeping
	ID int64 `json:"id"`
}

// Type implements Payload.
func (CommentPosted) Type() string { return "comment_posted" }

func (p CommentPosted) apply(s *State, _ Event) error {
	s.Sticky = Sticky{ID: p.ID}
	return nil
}

// Sticky is what the log knows of the run's one comment.
type Sticky struct {
	ID    int64
	Claim *CommentClaimed
}

// Mirrored records that GitHub shows the run as it stood at a position. It is
// written only when the run comes to rest.
type Mirrored struct {
	bookkeeping
	Position int `json:"position"`
}

// Type implements Payload.
func (Mirrored) Type() string { return "mirrored" }

func (p Mirrored) apply(s *State, _ Event) error {
	s.mirrored = max(s.mirrored, p.Position)
	return nil
}

// Shown reports whether GitHub is known to show the run as it stands, or the
// run has nothing to show there.
func (s State) Shown() bool { return s.Origin.Workflow == "" || s.mirrored >= s.Position }
