package mirror

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/view"
)

// Threads is the part of GitHub's API that answers review threads.
type Threads interface {
	PullState(ctx context.Context, number int) (ghapi.PullState, error)
	ReplyInThread(ctx context.Context, thread, body string) error
	ResolveThread(ctx context.Context, thread string) error
}

// OurReply reports whether a comment in a thread is one of looptick's. With a personal token that is a writer's.
func OurReply(c ghapi.Review) bool { return Ours(c.Body) && (c.Bot || c.Writer) }

// replies gives each thread of the past tasks its one reply, and resolves those whose lines were changed.
func (m *Mirror) replies(ctx context.Context, s loop.State) error {
	won, err := m.claim(ctx, s, creation{
		known:   func(s loop.State) (int64, *loop.Reservation) { return int64(s.Replies.Tasks), s.Replies.Claim },
		claimed: func(r loop.Reservation) loop.Payload { return loop.RepliesClaimed{Reservation: r} },
	})
	if won == nil || err != nil {
		return err
	}
	bounded, release := won.bound(ctx)
	defer release()
	pull, err := m.Forge.PullState(bounded, s.Origin.PR)
	for n := s.Replies.Tasks; n < len(s.Tasks); n++ {
		task := s.Tasks[n]
		for _, reply := range task.Replies {
			if i := slices.IndexFunc(pull.Threads, func(t ghapi.Thread) bool { return t.ID == reply.Thread }); i >= 0 {
				mark := marker(fmt.Sprintf("reply:%s:%d", s.Name(), n+1))
				err = errors.Join(err, m.reply(bounded, pull.Threads[i], mark, task, reply))
			}
		}
	}
	// Trying again cannot mend a missing permission.
	if err != nil && !ghapi.IsPermanent(err) {
		return err
	}
	return errors.Join(err, m.record(ctx, s, loop.Replied{Tasks: len(s.Tasks)}))
}

func (m *Mirror) reply(ctx context.Context, t ghapi.Thread, mark string, task loop.PastTask, reply loop.Reply) error {
	if !slices.ContainsFunc(t.Comments, func(c ghapi.Review) bool { return OurReply(c) && strings.HasPrefix(c.Body, mark) }) {
		if err := m.Forge.ReplyInThread(ctx, t.ID, mark+"\n"+view.ThreadReply(task, reply)); err != nil {
			return err
		}
	}
	// A person who has written since must not find their words folded away.
	newer := slices.ContainsFunc(t.Comments, func(c ghapi.Review) bool {
		return c.Writer && !OurReply(c) && c.Written.After(task.Read)
	})
	if !reply.Changed || t.Resolved || newer {
		return nil
	}
	return m.Forge.ResolveThread(ctx, t.ID)
}

// RefuseInThread says in a thread why its `/loop` started nothing.
func (m *Mirror) RefuseInThread(ctx context.Context, thread, why string) error {
	return m.Forge.ReplyInThread(ctx, thread, marker("refusal")+"\n"+view.Declined(why))
}
