package forge

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/google/go-github/v66/github"
)

// Issue describes an issue to open. Author defaults to the repository's owner.
type Issue struct {
	Author, Title, Body string
	Labels, Assignees   []string
	Reviewers           []string // who was asked to review a pull request
}

// Snapshot is an issue or a pull request as it stands.
type Snapshot struct {
	Issue
	Number int
	// State is "open" or "closed". A pull request has no StateReason.
	State, StateReason, ClosedBy string
	// Head, Base, Merged and Draft are a pull request's.
	Head, Base    string
	Merged, Draft bool
}

type issue struct {
	Issue
	id                       int64
	number                   int
	created, updated, closed time.Time
	reason, closedBy         string
	locked                   bool
	pull                     *pull
	events                   []issueEventJSON
}

func (i *issue) state() string {
	if i.closed.IsZero() {
		return "open"
	}
	return "closed"
}

// scope is the token permission that covers the issue and its comments.
func (i *issue) scope() string {
	if i.pull != nil {
		return "pull-requests"
	}
	return "issues"
}

// OpenIssue opens an issue and returns its number.
func (r *Repo) OpenIssue(i Issue) int {
	defer r.f.lock()()
	return r.open(i, nil).number
}

func (r *Repo) open(given Issue, p *pull) *issue {
	given.Author, given.Title = cmp.Or(given.Author, r.Owner), cmp.Or(given.Title, "Untitled")
	r.f.userID(given.Author)
	i := &issue{Issue: given, id: r.f.nextID(), number: len(r.issues) + 1, created: now(), pull: p}
	r.issues = append(r.issues, i)
	if p != nil {
		r.followHead(i)
	}
	r.issueEvent(i, i.Author, payload{Action: "opened"})
	for _, name := range i.Labels {
		r.record(i, i.Author, "labeled", r.labelJSON(name))
		r.issueEvent(i, i.Author, payload{Action: "labeled", Label: r.labelJSON(name)})
	}
	return i
}

// EditIssue changes the title and the body of an issue or a pull request. What is "" stays.
func (r *Repo) EditIssue(number int, login, title, body string) {
	r.f.t.Helper()
	defer r.f.lock()()
	i := r.mustIssue(number)
	r.edit(i, login, cmp.Or(title, i.Title), cmp.Or(body, i.Body))
}

func (r *Repo) edit(i *issue, login, title, body string) {
	var changes github.EditChange
	if title != i.Title {
		changes.Title = &github.EditTitle{From: new(i.Title)}
	}
	if body != i.Body {
		changes.Body = &github.EditBody{From: new(i.Body)}
	}
	if changes != (github.EditChange{}) {
		i.Title, i.Body = title, body
		r.issueEvent(i, login, payload{Action: "edited", Changes: &changes})
	}
}

// Label adds a label as a user, whatever their role.
func (r *Repo) Label(number int, login, name string) {
	r.f.t.Helper()
	defer r.f.lock()()
	r.label(r.mustIssue(number), login, name, true)
}

// Unlabel takes a label off.
func (r *Repo) Unlabel(number int, login, name string) {
	r.f.t.Helper()
	defer r.f.lock()()
	r.label(r.mustIssue(number), login, name, false)
}

func (r *Repo) label(i *issue, login, name string, on bool) {
	switch at := slices.Index(i.Labels, name); {
	case on && at < 0:
		i.Labels = append(slices.Clone(i.Labels), name)
		r.record(i, login, "labeled", r.labelJSON(name))
		r.issueEvent(i, login, payload{Action: "labeled", Label: r.labelJSON(name)})
	case !on && at >= 0:
		i.Labels = slices.Delete(slices.Clone(i.Labels), at, at+1)
		r.record(i, login, "unlabeled", r.labelJSON(name))
		r.issueEvent(i, login, payload{Action: "unlabeled", Label: r.labelJSON(name)})
	}
}

// Close closes an issue or a pull request as the owner.
func (r *Repo) Close(number int) {
	r.f.t.Helper()
	r.CloseAs(number, r.Owner, "")
}

// CloseAs closes it as a user. An issue's reason is "completed", the default, or "not_planned".
func (r *Repo) CloseAs(number int, login, reason string) {
	r.f.t.Helper()
	defer r.f.lock()()
	r.close(r.mustIssue(number), login, reason)
}

func (r *Repo) close(i *issue, login, reason string) {
	if !i.closed.IsZero() {
		return
	}
	i.closed, i.closedBy = now(), login
	if i.pull == nil {
		i.reason = cmp.Or(reason, "completed")
	}
	r.issueEvent(i, login, payload{Action: "closed"})
}

// Reopen reopens an issue or a pull request.
func (r *Repo) Reopen(number int, login string) {
	r.f.t.Helper()
	defer r.f.lock()()
	if refusal := r.reopen(r.mustIssue(number), login); refusal != "" {
		r.f.t.Fatalf("forge: cannot reopen %d: %s", number, refusal)
	}
}

func (r *Repo) reopen(i *issue, login string) (refusal string) {
	switch p := i.pull; {
	case i.closed.IsZero():
		return ""
	case p == nil:
		i.reason = "reopened"
	case p.mergeSHA != "":
		return "state cannot be changed. The pull request has been merged."
	case p.from.branches()[p.head] == "":
		return fmt.Sprintf("state cannot be changed. The %s branch has been deleted.", p.head)
	case r.hasOpenPull(p):
		return fmt.Sprintf("state cannot be changed. There is already an open pull request from %s to %s.", p.head, p.base)
	default:
		r.followHead(i)
	}
	i.closed, i.closedBy = time.Time{}, ""
	r.issueEvent(i, login, payload{Action: "reopened"})
	return ""
}

// Issues lists the issues, without the pull requests, oldest first.
func (r *Repo) Issues() []Snapshot { return r.snapshots("issues") }

// Pulls lists the pull requests, oldest first.
func (r *Repo) Pulls() []Snapshot { return r.snapshots("pull-requests") }

// snapshots locks.
func (r *Repo) snapshots(scope string) (all []Snapshot) {
	defer r.f.lock()()
	for _, i := range r.issues {
		if i.scope() != scope {
			continue
		}
		s := Snapshot{Issue: i.Issue, Number: i.number, State: i.state(), StateReason: i.reason, ClosedBy: i.closedBy}
		if p := i.pull; p != nil {
			s.Head, s.Base, s.Merged, s.Draft = p.head, p.base, p.mergeSHA != "", p.draft
		}
		all = append(all, s)
	}
	return all
}

func (r *Repo) issue(number int) *issue {
	if number < 1 || number > len(r.issues) {
		return nil
	}
	return r.issues[number-1]
}

func (r *Repo) mustIssue(number int) *issue {
	r.f.t.Helper()
	i := r.issue(number)
	if i == nil {
		r.f.t.Fatalf("forge: %s has no issue or pull request %d", r.FullName, number)
	}
	return i
}
