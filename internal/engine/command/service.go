// Package command turns a person's commands into events. The CLI and comments share its table of
// verbs, so a command means the same wherever it is typed.
package command

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/secret"
)

// ErrDuplicateComment means that a comment or a trigger has been applied before.
var ErrDuplicateComment = errors.New("this comment has been handled already")

// A Refusal is the error for a command that does not apply. The log is unchanged.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

func errChild(id string) error {
	parent, _, _ := strings.Cut(id, "+")
	return refuse("%s names a child of %s, and only its parent starts or steers it; give the command to %[2]s", id, parent)
}

// A Service applies commands to the runs of one repository.
type Service struct {
	Store   *store.Store
	Secrets secret.Set
}

// A Sender identifies who gave a command, and the comment that held it, if any.
type Sender struct {
	Name    string
	Comment int64
	Issue   int
	Written time.Time // This is when the comment was created.
}

// couldKnow reports whether the sender could have known of something that happened at t. It allows two
// seconds, because GitHub's clock differs from ours and has whole seconds.
func (by Sender) couldKnow(t time.Time) bool {
	return by.Written.IsZero() || t.Before(by.Written.Add(2*time.Second))
}

// checkNotStale refuses a comment that was written before the run began, since it was meant for an
// earlier run.
func (by Sender) checkNotStale(s loop.State) error {
	if by.Comment != 0 && by.Comment < s.Origin.Comment || s.Origin.Comment == 0 && !by.couldKnow(s.Began) {
		return refuse("this was written before %s began; say it again if it is meant for that run", s.Name())
	}
	return nil
}

// requireDefinition refuses a command that needs the run's definition before it has one.
func requireDefinition(s loop.State) error {
	if s.Request != nil {
		return refuse("%s has not had its first tick, which reads its definition; say it again once that has begun", s.Name())
	}
	return nil
}

// update appends the event that decide returns to a live run. It records the comment in the same
// write, so that no comment is applied twice.
func (svc Service) update(ctx context.Context, at loop.Address, by Sender, decide func(*store.Change) (loop.Payload, error)) (loop.State, error) {
	return svc.Store.Update(ctx, at, func(c *store.Change) error {
		switch early := by.checkNotStale(c.State); {
		case c.Seq == 0:
			return refuse("%s has no run", at)
		case c.IsChild():
			return errChild(c.ID)
		case c.Ledger.Inbox.Has(by.Comment):
			return ErrDuplicateComment
		case early != nil:
			return early
		case !c.Live():
			return refuse("%s has already ended as %s; `retry` starts a new run", c.Name(), c.Phase())
		}
		event, err := decide(c)
		if err != nil {
			return err
		}
		if by.Comment != 0 {
			c.Add(loop.Commanded{Comment: by.Comment, Issue: by.Issue})
		}
		c.Add(event)
		return nil
	})
}

// maxReason bounds what a person's command adds to the log and to a prompt.
const maxReason = 16 << 10

// checkLength refuses text that is too long, because cutting it could change its meaning.
func checkLength(text string) error {
	if len(strings.TrimSpace(text)) > maxReason {
		return refuse("the text is over the limit of %d KB; keep the part that matters, and say it again", maxReason>>10)
	}
	return nil
}

// sanitize redacts and bounds text that goes into the log and into prompts.
func (svc Service) sanitize(text string) string {
	return output.Cut(svc.Secrets.Redact(strings.TrimSpace(text)), maxReason)
}
