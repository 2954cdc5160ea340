package ledger

import (
	"slices"
	"time"
)

// Inbox says which comments have been dealt with, so that a sweep can apply
// those that were missed, and no others.
type Inbox struct {
	// Since and After are the time and the id up to which nothing is left to do.
	Since   time.Time `json:"since,omitzero"`
	After   int64     `json:"after,omitempty"`
	Applied []int64   `json:"heard,omitempty"` // later commands that were applied
	// First is the earliest command that was applied, if a comment started the repository's first
	// run. Earlier comments may predate the workflow, so only their own events apply them.
	First int64 `json:"first,omitempty"`
}

func (in *Inbox) open(first int64, now time.Time) {
	in.Since = now
	if first != 0 {
		// More may have been written while the first waited for a runner, which GitHub allows for a day.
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

// Covers reports whether a comment is one that a sweep must apply, if its event was lost.
func (in Inbox) Covers(comment int64, written time.Time) bool {
	if in.After == 0 && in.First == 0 {
		return !in.Since.IsZero() && written.After(in.Since)
	}
	return comment > in.After && comment >= in.First
}

// Advance moves the cursor to a comment, all before which are dealt with.
func (in *Inbox) Advance(comment int64, written time.Time) {
	in.After = max(in.After, comment)
	in.Applied = slices.DeleteFunc(in.Applied, func(id int64) bool { return id <= in.After })
	if written.After(in.Since) {
		in.Since = written
	}
}
