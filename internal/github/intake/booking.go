package intake

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/view"
)

// bookingLife is how long a job may take to install an agent, ask it and reply.
const bookingLife = 30 * time.Minute

// booked wraps a model so that its cost is reserved from the daily budget, once for each comment.
type booked struct {
	engine.Adviser
	comment int64

	held  bool
	taken bool // taken says that another running job has the booking.
	spent verdict.Spend
}

// consult returns the reply that give makes, using a model if one is available. The reply is empty if
// another job is answering the same comment.
func (v advisor) consult(ctx context.Context, c Comment, verb command.Verb, about loop.State, give func(advise.Adviser) (*view.Sheet, error)) (string, error) {
	model := &booked{comment: c.ID, Adviser: engine.Adviser{Engine: v.engine, About: about, Topic: string(verb)}}
	a := advise.Adviser{Secrets: v.secrets}
	switch {
	case v.engine == nil || v.defs.step.Split:
		a.Absent = fmt.Sprintf("This is by rule alone, as no model key is at hand here; `looptick %s --agent NAME` in a clone adds a model's part.", verb)
	case about.Executor().String() == "":
		a.Absent = "This is by rule alone; an `agent` in the step's inputs or in `default.yml` adds a model's part."
	default:
		a.Model, a.Secrets = model, model.Secrets()
	}
	sheet, err := give(a)
	if model.held {
		// If this fails, the whole booking stays charged.
		if err := v.store.Amend(context.WithoutCancel(ctx), func(l *ledger.Ledger) { l.Pay(c.ID, model.spent.Charged()) }); err != nil {
			v.log.Warn(err.Error())
		}
	}
	switch {
	case err != nil:
		return "", command.Refusal(err.Error())
	case model.taken:
		v.log.Note("Another job is answering the comment.")
		return "", nil
	}
	return sheet.Markdown(), nil
}

// Ask reserves the cost before the first call, so advice that needs no model writes nothing to the
// ledger.
func (b *booked) Ask(ctx context.Context, prompt string) (string, verdict.Spend, error) {
	if !b.held {
		if err := b.book(ctx); err != nil {
			return "", verdict.Spend{}, err
		}
	}
	answer, spend, err := b.Adviser.Ask(ctx, prompt)
	b.spent = b.spent.Plus(spend)
	return answer, spend, err
}

func (b *booked) book(ctx context.Context) error {
	e := b.Engine
	wanted := ledger.Booking{Comment: b.comment, Holder: e.Holder, Made: time.Now().UTC(), Charge: advise.Calls * engine.AdviceCost(b.About.Def)}
	var got ledger.Booking
	var room bool
	err := e.Store.Amend(ctx, func(l *ledger.Ledger) {
		l.Daily.Adopt(e.Cap)
		got, room = l.Book(wanted)
	})
	switch {
	case err != nil:
		return Explained(err)
	case !room:
		return errors.New("today's `daily-cost` is spent")
	case got.Holder != wanted.Holder || !got.Made.Equal(wanted.Made):
		b.taken = got.Holder != e.Holder && !e.Abandoned(ctx, got.Holder, got.Made.Add(bookingLife))
		return errors.New("a model was asked for this comment before, and its answer was lost; write a new comment to ask again")
	}
	b.held, b.Cost = true, got.Charge/advise.Calls
	return nil
}
