package mirror

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/github"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/store"
)

// Each of our comments starts with a marker, by which it is found again.
const markerStart = "<!-- looptick"

// workflowBot is the author of whatever a workflow's own token posts.
const workflowBot = "github-actions[bot]"

// claimTime is how long the making of a comment is reserved.
const claimTime = 5 * time.Minute

// Ours reports whether a comment's body is one of ours.
func Ours(body string) bool { return strings.HasPrefix(body, markerStart) }

func marker(of string) string { return markerStart + ":" + of + " -->" }

// comment writes the run's sticky comment, and makes it if it is not there.
func (m *Mirror) comment(ctx context.Context, run store.Run) error {
	body := marker(run.Name()) + "\n" + m.Report(run)
	if body == m.body {
		return nil
	}
	err := github.ErrNotFound
	if run.Sticky.ID != 0 {
		err = m.Forge.EditComment(ctx, run.Sticky.ID, body)
	}
	if errors.Is(err, github.ErrNotFound) {
		return m.create(ctx, run.State, body)
	}
	if err == nil {
		m.body = body
	}
	return err
}

// create claims the comment in the log, posts it, and records its id.
func (m *Mirror) create(ctx context.Context, s loop.State, body string) error {
	var claimed, doubtful bool
	_, err := m.Store.Update(ctx, s.Address(), func(c *store.Change) error {
		earlier := c.Sticky.Claim
		doubtful = earlier != nil
		claimed = c.Sticky.ID == s.Sticky.ID && (earlier == nil || earlier.Holder == m.Holder || m.Abandoned(ctx, earlier.Holder, earlier.Deadline))
		if claimed {
			c.Add(loop.CommentClaimed{Holder: m.Holder, Deadline: c.Now.Add(claimTime)})
		}
		return nil
	})
	if !claimed || err != nil {
		return err
	}
	id, err := m.postOnce(ctx, s.Origin.PR, time.Time{}, body, doubtful)
	if err != nil {
		return err
	}
	m.body = body
	_, err = m.Store.Update(ctx, s.Address(), func(c *store.Change) error {
		c.Add(loop.CommentPosted{ID: id})
		return nil
	})
	return err
}

// postOnce leaves one comment of ours with body's marker. If an earlier try may
// have got through, it looks before it posts.
func (m *Mirror) postOnce(ctx context.Context, issue int, since time.Time, body string, doubtful bool) (int64, error) {
	mark, _, _ := strings.Cut(body, "\n")
	for tries := 1; ; tries++ {
		var marked []github.Comment
		var err error
		if doubtful {
			if marked, err = m.marked(ctx, issue, since, mark); err != nil {
				return 0, err
			}
		}
		// Anyone can write a marker, so the author has to match too.
		if i := slices.IndexFunc(marked, byWorkflow); i >= 0 {
			return marked[i].ID, errors.Join(m.Forge.EditComment(ctx, marked[i].ID, body), m.deleteTwins(ctx, marked, marked[i]))
		}
		created, err := m.Forge.CreateComment(ctx, issue, body)
		if err == nil {
			// With another token, only now do we know our own name.
			return created.ID, m.deleteTwins(ctx, marked, created)
		}
		if _, hopeless := errors.AsType[*github.SetupError](err); hopeless || tries == 3 {
			return 0, err
		}
		doubtful = true
	}
}

func byWorkflow(c github.Comment) bool { return c.Author == workflowBot }

func (m *Mirror) marked(ctx context.Context, issue int, since time.Time, mark string) ([]github.Comment, error) {
	return m.Forge.Comments(ctx, issue, since, func(c github.Comment) bool { return strings.HasPrefix(c.Body, mark) })
}

func (m *Mirror) deleteTwins(ctx context.Context, marked []github.Comment, keep github.Comment) error {
	for _, c := range marked {
		if c.Author != keep.Author || c.ID == keep.ID {
			continue
		}
		if err := m.Forge.DeleteComment(ctx, c.ID); err != nil && !errors.Is(err, github.ErrNotFound) {
			return err
		}
	}
	return nil
}

// An Asker is a comment that may get an answer.
type Asker struct {
	Issue   int
	Comment int64
	Written time.Time
}

func (a Asker) marker() string { return marker(fmt.Sprintf("answer:%d", a.Comment)) }

// Answer replies to a comment, once however often it is called.
func (m *Mirror) Answer(ctx context.Context, to Asker, markdown string) error {
	_, err := m.postOnce(ctx, to.Issue, to.Written, to.marker()+"\n"+markdown, true)
	return err
}

// Answered reports whether a comment has had its reply. Any author counts, since
// with a personal token ours is a person; a forged reply only stops a re-run.
func (m *Mirror) Answered(ctx context.Context, a Asker) (bool, error) {
	marked, err := m.marked(ctx, a.Issue, a.Written, a.marker())
	return len(marked) > 0, err
}
