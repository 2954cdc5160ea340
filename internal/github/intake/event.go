package intake

import (
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// An Event is a GitHub event, reduced to what looptick reads. Its sender's permission has not been
// checked.
type Event interface{ isEvent() }

type (
	// Ignored is an event that needs no action.
	Ignored struct{ Why string }
	// A Comment is one that is addressed to looptick.
	Comment struct {
		ghapi.Comment
		Text string // Text is what follows /loop.
		// On is the issue or pull request as it stood, or nil for a comment that was missed.
		On *ghapi.Issue
	}
	// Pushed is a push to a person's branch.
	Pushed struct{ By, Branch, Before, After string }
	// IssueChanged is something that was done to an issue, short of closing it.
	IssueChanged struct {
		By, Action, Label string
		Issue             ghapi.Issue
	}
	// PullChanged is something that was done to a pull request, short of closing it.
	PullChanged struct {
		Number  int
		NewHead NewHead // NewHead is zero if the change left the head as it was.
		// Review says that the event is about a review or a line comment. Ask is its id, if it has /loop in it.
		Review bool
		Ask    int64
		// Matters says that keeping may have to act on it.
		Matters bool
	}
	// Approved is a person's approving review of a pull request from a branch of looptick's, or their marking it ready.
	Approved PullChanged
	// Closed is the closing of an issue or a pull request.
	Closed struct{ Number int }
	// Scheduled is a run of the workflow by one of its cron lines.
	Scheduled struct{ Cron string }
	// Dispatched is a run of the workflow for a loop's address, or with none for the step's own loop.
	Dispatched struct{ Address string }
	// WorkflowEnded is the end of a workflow run.
	WorkflowEnded struct {
		// Ours says that it was the CI check of one of our runs.
		Ours  bool
		Died  bool
		Run   ghapi.CIRun
		Pulls []int // Pulls are the open pull requests from its branch.
	}
	// StateChanged is a push to the state branch.
	StateChanged struct{}
	// Other is any other event. It concerns only a step that names its own loop.
	Other struct{}
)

func (Ignored) isEvent()       {}
func (Comment) isEvent()       {}
func (Pushed) isEvent()        {}
func (IssueChanged) isEvent()  {}
func (PullChanged) isEvent()   {}
func (Approved) isEvent()      {}
func (Closed) isEvent()        {}
func (Scheduled) isEvent()     {}
func (Dispatched) isEvent()    {}
func (WorkflowEnded) isEvent() {}
func (StateChanged) isEvent()  {}
func (Other) isEvent()         {}

// Matters reports whether keeping or on.ci-failure may have to act on the event.
func (e WorkflowEnded) Matters() bool { return failed(e.Run.Conclusion) || e.Run.Attempt > 1 }

func (c Comment) sender() command.Sender {
	return command.Sender{Name: c.Author, Comment: c.ID, Issue: c.Issue, Written: c.Written}
}
