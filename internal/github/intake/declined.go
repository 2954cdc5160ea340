package intake

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/github/mirror"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/output"
)

// maxClosingComment bounds what a comment on a closed pull request adds to the log and to each prompt.
const maxClosingComment = 2000

// findDeclined adds to a new run's origin the work that people closed without merging. If a person
// asked for the run, that work may be proposed again, but the agent still gets the closing comments.
func (p Placer) findDeclined(ctx context.Context, memo ledger.LoopRecord, o *loop.Origin, asked bool) (err error) {
	o.Declined, o.Closing = nil, nil
	last, closed := memo.LastProposal(o.Target).Pull, false
	if last != 0 && last != o.PR {
		pull, err := p.Forge.Pull(ctx, last)
		if err != nil && !errors.Is(err, ghapi.ErrNotFound) {
			return err
		}
		closed = err == nil && pull.Declined()
	}
	if !asked {
		o.Declined = memo.Declined(o.Target, closed)
	}
	if closed {
		o.Closing, err = p.closing(ctx, last)
	}
	return err
}

// closing returns what was said on a closed pull request: the last comment of the
// person who closed it, and the last of all if that is another.
func (p Placer) closing(ctx context.Context, number int) (*loop.Closing, error) {
	issue, err := p.Forge.Issue(ctx, number)
	if err != nil {
		return nil, err
	}
	comments, err := p.Forge.Comments(ctx, number, time.Time{}, func(c ghapi.Comment) bool {
		_, command := Find(c.Body)
		return !c.Bot && !mirror.Ours(c.Body) && !command
	})
	if err != nil {
		return nil, err
	}
	closing := &loop.Closing{Pull: number}
	for i, c := range comments {
		byCloser := func(c ghapi.Comment) bool { return c.Author == issue.ClosedBy }
		if later := comments[i+1:]; len(later) > 0 && (!byCloser(c) || slices.ContainsFunc(later, byCloser)) {
			continue
		}
		writer, err := p.Forge.CanWrite(ctx, c.Author)
		if err != nil {
			return nil, err
		}
		text := output.Cut(p.Commands.Secrets.Redact(Visible(c.Body)), maxClosingComment)
		closing.Comments = append(closing.Comments, loop.ClosingComment{By: c.Author, Writer: writer, Text: text})
	}
	return closing, nil
}
