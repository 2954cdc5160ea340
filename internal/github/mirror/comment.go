package mirror

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// markerStart begins every comment that looptick writes, so that it can find the comment again.
const markerStart = "<!-- looptick"

// Ours reports whether a comment's body is one of ours.
func Ours(body string) bool { return strings.HasPrefix(body, markerStart) }

func marker(of string) string { return markerStart + ":" + of + " -->" }

// comment writes the run's sticky comment, and makes it if it is not there.
func (m *Mirror) comment(ctx context.Context, run store.Run) error {
	reader := m.Reader(run)
	reader.InComment = true
	body := marker(run.Name()) + "\n" + reader.Report(run.State, run.Patch(), time.Now())
	if body == m.body {
		return nil
	}
	err := ghapi.ErrNotFound
	if run.Sticky.ID != 0 {
		err = m.Forge.EditComment(ctx, run.Sticky.ID, body)
	}
	if errors.Is(err, ghapi.ErrNotFound) {
		return m.createComment(ctx, run.State, body)
	}
	if err == nil {
		m.body = body
	}
	return err
}

// createComment claims the comment in the log, posts it, and records its id.
func (m *Mirror) createComment(ctx context.Context, s loop.State, body string) error {
	won, err := m.claim(ctx, s, creation{
		known:   func(s loop.State) (int64, *loop.Reservation) { return s.Sticky.ID, s.Sticky.Claim },
		claimed: func(r loop.Reservation) loop.Payload { return loop.CommentClaimed{Reservation: r} },
	})
	if won == nil || err != nil {
		return err
	}
	bounded, release := won.bound(ctx)
	defer release()
	id, err := m.postOnce(bounded, s.Origin.Thread(), time.Time{}, body, won.mayExist)
	if err != nil && !errors.Is(err, ghapi.ErrNotFound) {
		return err
	}
	m.body = body
	return m.record(ctx, s, loop.CommentPosted{ID: id})
}

// postOnce ensures that exactly one of looptick's comments has body's marker. If an earlier attempt
// may have succeeded, it searches GitHub before posting.
func (m *Mirror) postOnce(ctx context.Context, issue int, since time.Time, body string, mayExist bool) (int64, error) {
	mark, _, _ := strings.Cut(body, "\n")
	for tries := 1; ; tries++ {
		var marked []ghapi.Comment
		var err error
		if mayExist {
			if marked, err = m.marked(ctx, issue, since, mark); err != nil {
				return 0, err
			}
		}
		// Anyone can write a marker, so the author has to match too.
		if i := slices.IndexFunc(marked, func(c ghapi.Comment) bool { return m.ours(c.Author) }); i >= 0 {
			return marked[i].ID, errors.Join(m.Forge.EditComment(ctx, marked[i].ID, body), m.deleteDuplicates(ctx, marked, marked[i]))
		}
		created, err := m.Forge.CreateComment(ctx, issue, body)
		if err == nil {
			// With a personal token, only the response reveals which login is looptick's.
			return created.ID, m.deleteDuplicates(ctx, marked, created)
		}
		if ghapi.IsPermanent(err) || errors.Is(err, ghapi.ErrNotFound) || tries == 3 {
			return 0, err
		}
		mayExist = true
	}
}

// ours reports whether a login is one under which looptick writes.
func (m *Mirror) ours(author string) bool {
	return author == ghapi.WorkflowBot || author != "" && (author == m.App || author == m.Self)
}

func (m *Mirror) marked(ctx context.Context, issue int, since time.Time, mark string) ([]ghapi.Comment, error) {
	return m.Forge.Comments(ctx, issue, since, func(c ghapi.Comment) bool { return strings.HasPrefix(c.Body, mark) })
}

func (m *Mirror) deleteDuplicates(ctx context.Context, marked []ghapi.Comment, keep ghapi.Comment) error {
	for _, c := range marked {
		if c.Author != keep.Author && !m.ours(c.Author) || c.ID == keep.ID {
			continue
		}
		if err := m.Forge.DeleteComment(ctx, c.ID); err != nil && !errors.Is(err, ghapi.ErrNotFound) {
			return err
		}
	}
	return nil
}
