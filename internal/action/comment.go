package action

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/control"
	"github.com/looptick/looptick/internal/intake"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/mirror"
	"github.com/looptick/looptick/internal/view"
)

// onComment obeys a /loop comment, or answers why not.
func (st *step) onComment(ctx context.Context, c intake.Comment) error {
	asker := mirror.Asker{Issue: c.Issue, Comment: c.ID, Written: c.Written}
	if st.context.RunAttempt > 1 {
		// What was declined then might apply now, to a commit that its author never saw.
		if answered, err := st.mirror.Answered(ctx, asker); err != nil {
			return err
		} else if answered {
			st.log.Note("Nothing to do: the comment has had its answer. Write a new one to ask again.")
			return nil
		}
	}
	answer, err := st.obey(ctx, c)
	refusal, refused := errors.AsType[control.Refusal](err)
	_, shown := errors.AsType[shownError](err)
	switch {
	case errors.Is(err, control.ErrHeard):
		st.log.Note("The comment has been acted on before.")
		if st.heldByEarlierTry() || st.run.Lease == nil {
			return st.tick(ctx)
		}
		return nil
	case shown:
		return err
	case refused:
		answer, err = view.Declined(st.log.secrets.Redact(refusal.Error())), nil
		st.log.Note("Nothing was changed: " + refusal.Error())
	case err != nil:
		answer = view.Failed(st.log.secrets.Redact(explained(err).Error()))
	case answer == "":
		if err := st.api.Acknowledge(ctx, c.ID); err != nil {
			st.log.warn(err.Error())
		}
		return st.tick(ctx)
	}
	return errors.Join(err, st.mirror.Answer(ctx, asker, answer))
}

// obey applies a command to the log. It returns an answer if the command only
// asks something; otherwise st.run is the run that it changed.
func (st *step) obey(ctx context.Context, c intake.Comment) (answer string, err error) {
	if may, err := st.api.CanWrite(ctx, c.Author); err != nil {
		return "", err
	} else if !may {
		return "", control.Refusal(fmt.Sprintf("`/loop` needs write permission on this repository, which `%s` does not have; ask a maintainer to give the command", c.Author))
	}
	if err := errors.Join(st.invalid, st.findDefault(ctx)); err != nil {
		return "", err
	}
	catalog, err := st.catalog(ctx)
	if err != nil {
		return "", err
	}
	command, err := intake.Parse(c.Text, catalog.Names())
	switch {
	case err != nil:
		return "", control.Refusal(err.Error())
	case command.Verb == intake.Help:
		return view.Help(catalog.Names()), nil
	case !c.OnPull:
		return "", control.Refusal("`/loop` works on a pull request, and this is an issue; open a pull request and comment there")
	}
	run, err := st.load(ctx, c.Issue)
	switch {
	case err != nil:
		return "", err
	case command.Verb == intake.Start:
		return "", st.startFrom(ctx, c, command)
	case run.Seq == 0:
		return "", control.Refusal("this pull request has had no loop; `/loop GOAL` starts one")
	case command.Verb == intake.Status:
		return st.status(ctx)
	}

	by := control.Sender{Name: c.Author, Comment: c.ID}
	switch command.Verb {
	case intake.Approve:
		_, err = st.desk.Approve(ctx, run.Address(), by)
	case intake.Reject:
		_, err = st.desk.Reject(ctx, run.Address(), by, command.Text)
	default:
		_, err = st.desk.Cancel(ctx, run.Address(), by)
	}
	return "", err
}

func (st *step) startFrom(ctx context.Context, c intake.Comment, command intake.Command) error {
	if !st.run.Live() && st.run.Indexed() {
		// The new run takes its place in the index, so no sweep would show its ending.
		st.show(ctx, st.run.State)
	}
	err := st.startOnPull(ctx, request{name: command.Name, goal: command.Text, origin: loop.Origin{By: c.Author, PR: c.Issue, Comment: c.ID}})
	if errors.Is(err, control.ErrLive) {
		return control.Refusal(fmt.Sprintf("`%s` is still %s; `/loop cancel` ends it, and then a new run can start", st.run.Name(), st.run.Phase()))
	}
	return err
}

// status also repairs the sticky comment and revives a run whose tick was lost:
// a person who asks is often one who has been kept waiting.
func (st *step) status(ctx context.Context) (string, error) {
	at := st.run.Address()
	if err := st.revive(ctx, st.run.State); err != nil {
		st.log.warn(err.Error())
	}
	run, err := st.store.Load(ctx, at)
	return st.mirror.Reader(run).Answer(run.State, time.Now()), err
}
