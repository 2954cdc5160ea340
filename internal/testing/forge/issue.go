package forge

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Issue describes an issue to open. Author defaults to the repository's owner.
type Issue struct {
	Author, Title, Body string
	Labels              []string
}

// Pull describes a pull request to open. Author defaults to the owner of the head's repository.
type Pull struct {
	Author, Title, Body string
	Labels              []string
	// Head and Base are branches; Base defaults to main.
	Head, Base string
	// From is the fork that holds Head, if one does.
	From *Repo
}

// Comment is a comment on an issue or a pull request.
type Comment struct {
	ID               int64
	Issue            int
	Author, Body     string
	Created, Updated time.Time
	Reactions        []Reaction
}

// Reaction is a user's reaction to a comment, such as "eyes".
type Reaction struct {
	ID              int64
	Author, Content string
}

type issue struct {
	Issue
	id              int64
	number          int
	created, closed time.Time
	pull            *pull
}

type pull struct {
	from                *Repo
	head, base, baseSHA string
	headSHA             string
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
	return r.open(i, nil)
}

// OpenPull opens a pull request and returns its number.
func (r *Repo) OpenPull(p Pull) int {
	r.f.t.Helper()
	defer r.f.lock()()
	pr := &pull{from: cmp.Or(p.From, r), head: p.Head, base: cmp.Or(p.Base, defaultBranch)}
	pr.baseSHA = r.branches()[pr.base]
	if pr.baseSHA == "" || pr.from.branches()[pr.head] == "" {
		r.f.t.Fatalf("forge: cannot open a pull request from %q to %q: commit to both branches first", pr.head, pr.base)
	}
	defer r.syncPulls()
	return r.open(Issue{Author: cmp.Or(p.Author, pr.from.Owner), Title: p.Title, Body: p.Body, Labels: p.Labels}, pr)
}

func (r *Repo) open(i Issue, p *pull) int {
	i.Author, i.Title = cmp.Or(i.Author, r.Owner), cmp.Or(i.Title, "Untitled")
	r.f.userID(i.Author)
	r.issues = append(r.issues, &issue{Issue: i, id: r.f.nextID(), number: len(r.issues) + 1, created: now(), pull: p})
	return len(r.issues)
}

// Close closes an issue or a pull request.
func (r *Repo) Close(number int) {
	r.f.t.Helper()
	defer r.f.lock()()
	r.mustIssue(number).closed = now()
}

// syncPulls makes refs/pull/N/head follow the head of each open pull request.
func (r *Repo) syncPulls() {
	for _, i := range r.issues {
		if i.pull == nil || !i.closed.IsZero() {
			continue
		}
		switch sha := i.pull.from.branches()[i.pull.head]; sha {
		case i.pull.headSHA:
		case "":
			i.closed = now()
		default:
			ref := fmt.Sprintf("refs/pull/%d/head", i.number)
			if i.pull.from != r {
				r.git("fetch", "--quiet", "--no-tags", i.pull.from.Dir, "refs/heads/"+i.pull.head)
			}
			r.git("update-ref", ref, sha)
			i.pull.headSHA = sha
		}
	}
}

// Comment comments as a user or a bot, whatever their role, and returns the comment's id.
func (r *Repo) Comment(number int, login, body string) int64 {
	r.f.t.Helper()
	defer r.f.lock()()
	return r.addComment(r.mustIssue(number), login, body).ID
}

// EditComment changes a comment as a user.
func (r *Repo) EditComment(id int64, login, body string) {
	r.f.t.Helper()
	defer r.f.lock()()
	c := r.mustComment(id)
	if c.Created.Equal(now()) {
		c.Created = c.Created.Add(-time.Second) // or the edit would not show in the timestamps
	}
	r.editComment(c, login, body)
}

// DeleteComment deletes a comment as the owner.
func (r *Repo) DeleteComment(id int64) {
	r.f.t.Helper()
	defer r.f.lock()()
	r.deleteComment(r.mustComment(id), r.Owner)
}

// Comments lists the comments on an issue or a pull request, oldest first.
func (r *Repo) Comments(number int) []Comment {
	defer r.f.lock()()
	return r.commentsOn(number)
}

func (r *Repo) commentsOn(number int) (all []Comment) {
	for _, c := range r.comments {
		if c.Issue == number {
			snapshot := *c
			snapshot.Reactions = slices.Clone(c.Reactions)
			all = append(all, snapshot)
		}
	}
	return all
}

func (r *Repo) addComment(i *issue, login, body string) *Comment {
	r.f.userID(login)
	at := now()
	c := &Comment{ID: r.f.nextID(), Issue: i.number, Author: login, Body: body, Created: at, Updated: at}
	r.comments = append(r.comments, c)
	r.commentEvent(login, "created", c)
	return c
}

func (r *Repo) editComment(c *Comment, login, body string) {
	c.Body, c.Updated = body, now()
	r.commentEvent(login, "edited", c)
}

func (r *Repo) deleteComment(c *Comment, login string) {
	r.comments = slices.DeleteFunc(r.comments, func(other *Comment) bool { return other == c })
	r.commentEvent(login, "deleted", c)
}

func (r *Repo) issue(number int) *issue {
	if number < 1 || number > len(r.issues) {
		return nil
	}
	return r.issues[number-1]
}

func (r *Repo) comment(id int64) *Comment {
	for _, c := range r.comments {
		if c.ID == id {
			return c
		}
	}
	return nil
}

func (r *Repo) mustIssue(number int) *issue {
	r.f.t.Helper()
	i := r.issue(number)
	if i == nil {
		r.f.t.Fatalf("forge: %s has no issue or pull request %d", r.FullName, number)
	}
	return i
}

func (r *Repo) mustComment(id int64) *Comment {
	r.f.t.Helper()
	c := r.comment(id)
	if c == nil {
		r.f.t.Fatalf("forge: %s has no comment %d", r.FullName, id)
	}
	return c
}
