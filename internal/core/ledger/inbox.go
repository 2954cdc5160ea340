package ledger

import (
	"slices"
	"time"
)

// An Inbox records which comments were handled, so that a sweep applies only those that were missed.
type Inbox struct {
	// Since and After form the cursor: every comment up to that time and id has been handled.
	Since   time.Time `json:"since,omitzero"`
	After   int64     `json:"after,omitempty"`
	Applied []int64   `json:"heard,omitempty"` // the applied comments beyond the cursor
	// First is the earliest command that was applied, if a comment started the repository's first
	// run. Earlier comments may predate the workflow, so only their own events apply them.
	First int64 `json:"first,omitempty"`
}

func (in *Inbox) open(first int64, now time.Time) {
	in.Since = now
	if first != 0 {
		// GitHub lets a job wait a day for a runner, and more comments may have been written meanwhile.
		in.Since, in.First = now.Add(-24*time.Hour), first
	}
}

func (in *Inbox) markApplied(comment int64) {
	if comment == 0 || in.Has(comment) {
		return
	}
	in.First, in.Applied = min(in.First, comment), append(in.Applied, comment)
	slices.Sort(in.Applied)
	if len(in.Applied) > maxApplied {
		in.Advance(in.Applied[0], in.Since)
	}
}

// Has reports whether a comment has been applied, or is from before the cursor.
func (in Inbox) Has(comment int64) bool {
	return comment != 0 && (comment <= in.After || slices.Contains(in.Applied, comment))
}

// Covers reports whether a sweep must apply a comment whose webhook was lost.
func (in Inbox) Covers(comment int64, written time.Time) bool {
	if in.After == 0 && in.First == 0 {
		return !in.Since.IsZero() && written.After(in.Since)
	}
	return comment > in.After && comment >= in.First
}

// Advance moves the cursor to a comment. The caller has handled every earlier one.
func (in *Inbox) Advance(comment int64, written time.Time) {
	in.After = max(in.After, comment)
	in.Applied = slices.DeleteFunc(in.Applied, func(id int64) bool { return id <= in.After })
	if written.After(in.Since) {
		in.Since = written
	}
}
