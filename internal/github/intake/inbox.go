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
	// Moving the cursor costs a push, so it waits for advanceAfter comments. It stays settleTime behind,
	// because the events for newer comments may still arrive.
	advanceAfter = 50
	settleTime   = 10 * time.Minute
)

// A backlog holds the comments that were written after the inbox's cursor.
type backlog struct {
	commands []Comment // These commands have no reply yet, oldest first.
	answered map[int64]bool
	seen     int
	settled  ghapi.Comment // The cursor may move as far as this comment.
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
	// Anyone can write a reply's marker, so only bots and writers are trusted. With a personal token,
	// looptick's replies come from a writer.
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

// onComment handles a `/loop` comment. Events can be late or lost, so it first handles the unanswered
// commands that precede it on the same issue.
func (h *Handler) onComment(ctx context.Context, c Comment) error {
	// If the state branch cannot be read, the command fails too, and the reply says why.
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
		// A command that was refused earlier might apply now, to a commit that its author never saw.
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

// answerMissed handles a comment whose own event was lost, and reports whether it succeeded. A failure
// goes to the comment's author, and does not fail the current event.
func (h *Handler) answerMissed(ctx context.Context, c Comment) bool {
	err := h.answer(ctx, c)
	if err != nil {
		h.Log.Warn(err.Error())
	}
	return err == nil
}

// RunMissedCommands handles the comments in the whole repository whose events were lost.
func (h *Handler) RunMissedCommands(ctx context.Context) error {
	_, shared, err := h.Ledger(ctx)
	if shared.Inbox.Since.IsZero() || err != nil {
		return err
	}
	b, err := h.backlog(ctx, ghapi.Everywhere, backlogStart(shared.Inbox), shared.Inbox)
	if err != nil {
		return err
	}
	// The sweep goes on to dispatch every run, so none is dispatched here.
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
