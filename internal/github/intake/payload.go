package intake

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/github/mirror"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
)

// payload has the fields that looptick reads from any event. go-github's event types have hundreds
// more, any of which could fail to parse.
type payload struct {
	Action string
	Sender account

	Installation struct{ ID int64 }
	Repository   struct {
		ID            int64
		FullName      string `json:"full_name"`
		DefaultBranch string `json:"default_branch"`
	}

	Issue   *wireIssue
	Comment *struct {
		ID        int64
		Body      string
		User      account
		CreatedAt time.Time `json:"created_at"`
	}
	Label       struct{ Name string }
	PullRequest struct {
		Number     int
		Head, Base struct{ Ref, SHA string }
	} `json:"pull_request"`
	MergeGroup struct {
		Head string `json:"head_sha"`
	} `json:"merge_group"`
	Review struct {
		ID          int64
		State, Body string
	}

	Ref, Before, After string
	Deleted            bool

	Schedule    string
	Inputs      struct{ Loop json.RawMessage }
	WorkflowRun struct {
		Branch     string `json:"head_branch"`
		Conclusion string

		ID                int64
		Name, Path, Event string
		Commit            string                 `json:"head_sha"`
		Attempt           int                    `json:"run_attempt"`
		Head              struct{ ID int64 }     `json:"head_repository"`
		Pulls             []struct{ Number int } `json:"pull_requests"`
	} `json:"workflow_run"`
}

type account struct{ Login, Type string }

func (a account) bot() bool { return ghapi.IsBot(a.Login, a.Type) }

type wireIssue struct {
	Number             int
	Title, Body, State string
	User               account
	UpdatedAt          time.Time `json:"updated_at"`
	PullRequest        *struct{} `json:"pull_request"`
}

func (w wireIssue) issue() ghapi.Issue {
	return ghapi.Issue{
		Number: w.Number, Title: w.Title, Body: w.Body, Author: w.User.Login,
		Open: w.State != "closed", Updated: w.UpdatedAt, IsPull: w.PullRequest != nil,
	}
}

var readers = map[string]func(payload) Event{
	"issue_comment": payload.comment, "issues": payload.issue, "push": payload.push, "workflow_run": payload.workflowRun,
	"pull_request": payload.pull, "pull_request_target": payload.pull, "pull_request_review": payload.pull, "pull_request_review_comment": payload.pull,
	"schedule":          func(p payload) Event { return Scheduled{p.Schedule} },
	"workflow_dispatch": payload.dispatch,
	"merge_group":       payload.mergeGroup,
}

// An Envelope is an event with the installation and the repository that its payload names.
type Envelope struct {
	Event                    Event // It is nil for a kind of event that looptick does not read.
	Installation, Repository int64
	FullName, DefaultBranch  string
}

// ReadEnvelope parses the payload of the named event. Only malformed JSON is an error.
func ReadEnvelope(name string, data []byte) (Envelope, error) {
	read, known := readers[name]
	if !known {
		return Envelope{}, nil
	}
	var p payload
	if err := json.Unmarshal(data, &p); err != nil {
		return Envelope{}, fmt.Errorf("reading the %s event: %w", name, err)
	}
	return Envelope{read(p), p.Installation.ID, p.Repository.ID, p.Repository.FullName, p.Repository.DefaultBranch}, nil
}

// Read is ReadEnvelope for a workflow, where any kind of event may start the step's own loop.
func Read(name string, data []byte) (Event, error) {
	e, err := ReadEnvelope(name, data)
	if e.Event == nil && err == nil {
		return Other{}, nil
	}
	return e.Event, err
}

func (p payload) comment() Event {
	if p.Action != "created" || p.Comment == nil || p.Issue == nil {
		return Ignored{"only a new comment is a command, not one that was edited or deleted"}
	}
	author := p.Comment.User
	return commentEvent(ghapi.Comment{
		ID: p.Comment.ID, Issue: p.Issue.Number, Author: author.Login, Bot: author.bot(),
		Body: p.Comment.Body, Written: p.Comment.CreatedAt,
	}, new(p.Issue.issue()))
}

func commentEvent(c ghapi.Comment, on *ghapi.Issue) Event {
	text, found := Find(c.Body)
	switch {
	case c.Bot:
		return Ignored{"the comment is a bot's"}
	case mirror.Ours(c.Body):
		// With a personal token, our own comments come from a person.
		return Ignored{"the comment is looptick's own"}
	case !found:
		return Ignored{"no line of the comment starts with /loop"}
	case c.Edited:
		return Ignored{"the comment was edited, which any writer can do"}
	}
	return Comment{c, text, on}
}

func (p payload) issue() Event {
	switch {
	case p.Issue == nil:
		return Ignored{"the event names no issue"}
	case p.Action == "closed":
		return Closed{p.Issue.Number}
	case mirror.Ours(p.Issue.Body):
		return Ignored{"the issue is looptick's own"}
	case p.Sender.bot():
		return Ignored{"a bot changed the issue, and only a writer starts a loop"}
	case p.Issue.State == "closed" || p.Action == "deleted" || p.Action == "transferred" || p.Action == "unlabeled":
		return Ignored{"the issue is closed or gone, or has only lost a label"}
	}
	return IssueChanged{By: p.Sender.Login, Action: p.Action, Label: p.Label.Name, Issue: p.Issue.issue()}
}

func (p payload) pull() Event {
	e := PullChanged{Number: p.PullRequest.Number, Review: p.Review.ID != 0 || p.Comment != nil}
	id, body := p.Review.ID, p.Review.Body
	if p.Comment != nil {
		id, body = p.Comment.ID, p.Comment.Body
	}
	if e.Matters = slices.Contains([]string{"opened", "reopened", "labeled", "synchronize"}, p.Action); e.Review {
		e.Matters = (p.Action == "submitted" || p.Action == "created") && !p.Sender.bot() && !mirror.Ours(body)
	}
	if _, found := Find(body); found && e.Matters {
		e.Ask = id
	}
	approves := p.Action == "ready_for_review" || p.Action == "submitted" && strings.EqualFold(p.Review.State, "approved")
	switch {
	case p.PullRequest.Number == 0:
		return Ignored{"the event names no pull request"}
	case p.Action == "closed":
		return Closed{p.PullRequest.Number}
	case approves && !p.Sender.bot() && store.Owns(p.PullRequest.Head.Ref):
		return Approved(e)
	}
	e.NewHead = p.newHead()
	return e
}

const ownBranch = "the branch is looptick's own"

func (p payload) push() Event {
	branch, isBranch := strings.CutPrefix(p.Ref, git.BranchRef(""))
	switch {
	case p.Deleted:
		return Ignored{"the push deleted a ref"}
	case !isBranch:
		return Other{}
	case branch == store.Branch:
		return StateChanged{}
	case store.Owns(branch):
		// With a personal token, a loop's result would otherwise start the loop.
		return Ignored{ownBranch}
	case p.Sender.Login == ghapi.WorkflowBot:
		// GitHub starts no workflow for these, but it does tell an App.
		return Ignored{"a workflow made the push"}
	}
	return Pushed{By: p.Sender.Login, Branch: branch, Before: p.Before, After: p.After}
}

func (p payload) dispatch() Event {
	var address string
	_ = json.Unmarshal(p.Inputs.Loop, &address) // Anything but a string names no loop.
	return Dispatched{strings.TrimSpace(address)}
}

func (p payload) workflowRun() Event {
	if p.Action != "completed" {
		return Ignored{"the workflow run has not ended"}
	}
	run := p.WorkflowRun
	file, _, _ := strings.Cut(run.Path, "@") // A ref may follow.
	e := WorkflowEnded{Ours: strings.HasPrefix(run.Branch, store.CIPrefix), Died: ghapi.Died(run.Conclusion), Run: ghapi.CIRun{
		ID: run.ID, Attempt: run.Attempt, Name: run.Name, File: path.Base(file), Event: run.Event,
		Branch: run.Branch, Commit: run.Commit, Conclusion: run.Conclusion, Fork: run.Head.ID != p.Repository.ID,
	}}
	for _, pull := range run.Pulls {
		e.Pulls = append(e.Pulls, pull.Number)
	}
	return e
}
