package intake

import (
	"context"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/github/mirror"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

const (
	// maxLateness is how old a missed command may be, and still be what its author wants.
	maxLateness = 7 * 24 * time.Hour
	// The cursor is moved only once that saves something, as it costs a push. It
	// stays behind the comments whose own events may yet arrive.
	advanceAfter = 50
	settleTime   = 10 * time.Minute
)

// A backlog is the comments since the cursor.
type backlog struct {
	commands []Comment // that have had no answer, oldest first
	answered map[int64]bool
	seen     int
	settled  ghapi.Comment // the latest that the cursor may move to
}

func (h *Handler) backlog(ctx context.Context, issue int, since time.Time, inbox ledger.Inbox) (backlog, error) {
	b := backlog{answered: map[int64]bool{}}
	replies, err := h.Forge.Comments(ctx, issue, since, func(c ghapi.Comment) bool {
		_, isReply := mirror.Answers(c.Body)
		if !inbox.Covers(c.ID, c.Written) || time.Since(c.Written) > maxLateness {
			return isReply
		}
		if b.seen++; time.Since(c.Written) > settleTime && c.ID > b.settled.ID {
			b.settled = c
		}
		if command, ok := commentEvent(c, nil).(Comment); ok {
			b.commands = append(b.commands, command)
		}
		return isReply
	})
	// Anyone can write a reply's marker. With a personal token, ours come from a writer.
	trusted := map[string]bool{}
	for _, reply := range replies {
		if _, known := trusted[reply.Author]; !known && err == nil {
			if trusted[reply.Author] = reply.Bot; !reply.Bot {
				trusted[reply.Author], err = h.Forge.CanWrite(ctx, reply.Author)
			}
		}
		if to, _ := mirror.Answers(reply.Body); trusted[reply.Author] {
			b.answered[to] = true
		}
	}
	if err := h.Mirror.DeleteDuplicateReplies(ctx, slices.DeleteFunc(replies, func(c ghapi.Comment) bool { return !trusted[c.Author] })); err != nil {
		h.Log.Warn(err.Error())
	}
	b.commands = slices.DeleteFunc(b.commands, func(c Comment) bool {
		// The answer to a start is the run's own comment.
		return b.answered[c.ID] || inbox.Has(c.ID) && h.starts(ctx, c)
	})
	return b, err
}

// starts reports whether a comment asks for a run. The definitions are read only
// if that depends on whether its first word is a loop's name.
func (h *Handler) starts(ctx context.Context, c Comment) bool {
	word, _ := firstWord(c.Text)
	cmd, _ := Parse(c.Text, []string{word})
	if cmd.Name != "" && cmd.Verb != command.Start && h.FindDefault(ctx) == nil {
		if catalog, err := h.definitions().catalog(ctx); err == nil {
			cmd, _ = Parse(c.Text, catalog.Names())
		}
	}
	return cmd.Verb == command.Start
}

// onComment obeys a comment. Events can be late or lost, so it first obeys the
// earlier commands in the same place that nobody has.
func (h *Handler) onComment(ctx context.Context, c Comment) error {
	// If the state cannot be read, obeying the comment says so to its author.
	_, shared, _ := h.Ledger(ctx)
	since := c.Written
	if cursor := backlogStart(shared.Inbox); !cursor.IsZero() && cursor.Before(since) {
		since = cursor
	}
	b, err := h.backlog(ctx, c.Issue, since, shared.Inbox)
	if err != nil && !ghapi.IsPermanent(err) {
		return err
	}
	for _, earlier := range b.commands {
		if earlier.ID < c.ID {
			h.answerMissed(ctx, earlier)
		}
	}
	if b.answered[c.ID] && !shared.Inbox.Has(c.ID) {
		// What was declined then might apply now, to a commit that its author never saw.
		h.ignore("the comment has had its answer. Write a new one to ask again")
		return nil
	}
	return h.answer(ctx, c)
}

func backlogStart(inbox ledger.Inbox) time.Time {
	if oldest := time.Now().Add(-maxLateness); !inbox.Since.IsZero() && inbox.Since.Before(oldest) {
		return oldest
	}
	return inbox.Since
}

// answerMissed obeys a comment that is not this event's, and reports whether that is
// the end of it. Its author is told of a failure, so that fails nothing else.
func (h *Handler) answerMissed(ctx context.Context, c Comment) bool {
	err := h.answer(ctx, c)
	if err != nil {
		h.Log.Warn(err.Error())
	}
	return err == nil
}

// RunMissedCommands obeys the commands whose events were lost.
func (h *Handler) RunMissedCommands(ctx context.Context) error {
	_, shared, err := h.Ledger(ctx)
	if shared.Inbox.Since.IsZero() || err != nil {
		return err
	}
	b, err := h.backlog(ctx, ghapi.Everywhere, backlogStart(shared.Inbox), shared.Inbox)
	if err != nil {
		return err
	}
	// The sweep goes on to arm every run, so none is armed here.
	h.sweeping = true
	clean := true
	for _, c := range b.commands {
		clean = h.answerMissed(ctx, c) && clean
	}
	h.sweeping, h.result = false, Result{}
	if clean && b.seen > advanceAfter && b.settled.ID != 0 {
		return h.Commands.Advance(ctx, b.settled.ID, b.settled.Written)
	}
	return nil
}
