package forge

import (
	"slices"
	"time"
)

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

func (r *Repo) comment(id int64) *Comment {
	for _, c := range r.comments {
		if c.ID == id {
			return c
		}
	}
	return nil
}

func (r *Repo) mustComment(id int64) *Comment {
	r.f.t.Helper()
	c := r.comment(id)
	if c == nil {
		r.f.t.Fatalf("forge: %s has no comment %d", r.FullName, id)
	}
	return c
}
