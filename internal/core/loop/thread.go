package loop

import "slices"

// A Thread is a review's conversation about some lines.
type Thread struct {
	ID   string `json:"id"`
	Path string `json:"path"`
	// From and To are the first and the last line, counted from 1. They are 0 if the thread is about the whole file,
	// or about lines that the pull request's head does not have.
	From    int      `json:"from,omitempty"`
	To      int      `json:"to,omitempty"`
	Hunk    string   `json:"hunk,omitempty"`
	Remarks []Remark `json:"remarks"`
}

// A ThreadAnswer is what the agent says of a thread, by its number in the task, counted from 1.
type ThreadAnswer struct {
	Thread  int    `json:"thread"`
	Changed bool   `json:"changed,omitempty"`
	Text    string `json:"text,omitempty"`
}

// A Reply is what a thread is told.
type Reply struct {
	Thread string `json:"thread"`
	// Changed says that the delivered commit changes what the thread is about, so that it can be resolved.
	Changed bool   `json:"changed,omitempty"`
	Text    string `json:"text,omitempty"` // the agent's words
}

// An Edit says how far the delivered commit touches what a thread is about.
type Edit int

// The extents of an edit.
const (
	Untouched Edit = iota
	InFile
	InLines
)

// ReplyTo returns the reply to one of the task's threads, by its index. The diff decides what has changed. The agent's
// word counts only against that, or where the thread names no lines.
func (s State) ReplyTo(thread int, edit Edit) Reply {
	t := s.Task.Threads[thread]
	reply := Reply{Thread: t.ID, Changed: edit == InLines}
	for _, trial := range s.TaskTrials() {
		if !trial.Outcome.Kept && trial.Outcome.Stall != NoChange || trial.Repeat() {
			continue
		}
		if i := slices.IndexFunc(trial.Answers, func(a ThreadAnswer) bool { return a.Thread == thread+1 }); i >= 0 {
			said := trial.Answers[i]
			reply.Text, reply.Changed = said.Text, said.Changed && (edit == InLines || edit == InFile && t.To == 0)
		} else if len(trial.Answers) == 0 && reply.Text == "" {
			reply.Text = trial.Summary
		}
	}
	return reply
}

// Replies is what the log knows of the replies to review threads.
type Replies struct {
	Tasks int // the past tasks before this index have had theirs
	Claim *Reservation
}

// OwesReplies reports whether a past task's threads have yet to get their replies.
func (s State) OwesReplies() bool {
	return slices.ContainsFunc(s.Tasks[s.Replies.Tasks:], func(t PastTask) bool { return len(t.Replies) > 0 })
}

// RepliesClaimed reserves the right to post the replies.
type RepliesClaimed struct {
	bookkeeping
	Reservation
}

func (p RepliesClaimed) apply(s *State, _ Event) error {
	s.Replies.Claim = &p.Reservation
	return nil
}

// Replied records that the first so many tasks have had their replies.
type Replied struct {
	bookkeeping
	Tasks int `json:"tasks"`
}

func (p Replied) apply(s *State, _ Event) error {
	s.Replies = Replies{Tasks: min(max(p.Tasks, s.Replies.Tasks), len(s.Tasks))}
	return nil
}
