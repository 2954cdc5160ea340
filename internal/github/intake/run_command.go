package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/github/mirror"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/view"
)

// answer runs the command in a comment, and replies with the outcome.
func (h *Handler) answer(ctx context.Context, c Comment) error {
	reply, err := h.runCommand(ctx, c)
	refusal, refused := errors.AsType[command.Refusal](err)
	_, shown := errors.AsType[shownError](err)
	switch {
	case shown:
		return err
	case refused:
		reply, err = view.Declined(h.Commands.Secrets.Redact(refusal.Error())), nil
		h.Log.Note("Nothing was changed: " + refusal.Error())
	case h.App != nil && errors.Is(err, git.ErrDenied):
		reply = view.Failed(h.Commands.Secrets.Redact(ghapi.Forbidden(err.Error()).Error()))
	case err != nil:
		reply = view.Failed(h.Commands.Secrets.Redact(Explained(err).Error()))
	case reply == "":
		if err := h.Forge.Acknowledge(ctx, c.ID); err != nil {
			h.Log.Warn(err.Error())
		}
		return nil
	}
	return errors.Join(err, h.Mirror.Answer(ctx, mirror.ReplyTo{Issue: c.Issue, Comment: c.ID, Written: c.Written}, reply))
}

// runCommand checks the author's permission, parses the command, carries it out and returns the reply.
// A start has no reply, because the run gets a comment of its own.
func (h *Handler) runCommand(ctx context.Context, c Comment) (reply string, err error) {
	if may, err := h.Forge.CanWrite(ctx, c.Author); err != nil {
		return "", err
	} else if !may {
		return "", command.Refusal(fmt.Sprintf("`/loop` needs write permission on this repository, which `%s` does not have; ask a maintainer to give the command", c.Author))
	}
	if err := errors.Join(h.Step.Invalid, h.FindDefault(ctx)); err != nil {
		return "", err
	}
	catalog, err := h.definitions().catalog(ctx)
	if err != nil {
		return "", err
	}
	cmd, err := Parse(c.Text, catalog.Names())
	if err != nil {
		return "", command.Refusal(err.Error())
	}
	switch cmd.Verb {
	case command.Help:
		return help(catalog.Names()), nil
	case command.Diagnose, command.Suggest:
		return h.advisor().onTask(ctx, c, cmd, catalog)
	case command.Check:
		return h.check(ctx, c)
	case command.Prospect:
		return h.advisor().prospect(ctx, catalog)
	}
	here, err := h.runsAt(ctx, c.Issue)
	if err != nil {
		return "", err
	}
	switch cmd.Verb {
	case command.Start:
		return "", h.startFrom(ctx, c, cmd, here)
	case command.Keep:
		return "", h.keepFrom(ctx, c, here)
	}
	s, err := h.targetRun(ctx, &cmd, here)
	if err != nil {
		return "", err
	}
	if !h.result.Tick {
		h.result.Run = s.Address()
	}
	switch {
	case cmd.Verb == command.Status:
		return h.status(ctx, s)
	case cmd.Verb == command.Evaluate:
		return h.advisor().evaluate(ctx, c, s)
	case cmd.Verb == command.Plan && cmd.Text == "":
		return view.Plan(s), nil
	default:
		return h.change(ctx, c, cmd, s)
	}
}

// change applies a command to a run and returns the reply. It wakes the run unless a tick is already
// under way.
func (h *Handler) change(ctx context.Context, c Comment, cmd Command, s loop.State) (string, error) {
	by := c.sender()
	in := command.Input{Run: s, By: by, Text: cmd.Text, Today: h.today(ctx), Restart: func() (loop.State, error) {
		req := retryRequest(s, by, cmd.Text)
		req.retry = true
		return loop.State{}, h.start(ctx, req)
	}}
	if _, err := h.Commands.Apply(ctx, cmd.Verb, in); errors.Is(err, command.ErrDuplicateComment) {
		h.Log.Note("The comment has been acted on before.")
	} else if err != nil {
		return "", err
	}
	run, err := h.Store.Load(ctx, loop.Address{ID: s.ID})
	if err != nil {
		return "", err
	}
	if run.DraftDue() && h.App != nil {
		// A resumed run may go straight to waiting for a person, for which the App dispatches no tick.
		if _, err := h.Conclude(ctx, run.Address()); err != nil {
			h.Log.Warn(err.Error())
		}
	}
	if run.Lease == nil || run.LeaseObsolete() || run.PausedBy != "" || h.heldByEarlierTry(run.State) {
		if err := h.wake(ctx, run.Address()); err != nil {
			h.Log.Warn(err.Error())
		}
	}
	return h.Mirror.Reader(run).Confirmation(string(cmd.Verb), run.State, run.Events), nil
}

// help lists the verbs and the defined loops.
func help(names []string) string {
	var rows []view.HelpRow
	var forms []string
	for _, s := range command.Verbs {
		if forms = append(forms, s.Forms...); s.Effect != "" {
			rows, forms = append(rows, view.HelpRow{Forms: forms, Effect: s.Effect}), nil
		}
	}
	return view.Help(rows, names)
}

// targetRun finds the run that a command is for, and removes the run's name from the command's text.
func (h *Handler) targetRun(ctx context.Context, cmd *Command, here []loop.State) (loop.State, error) {
	word, rest := firstWord(cmd.Text)
	if cmd.Name != "" {
		word, rest = cmd.Name, cmd.Text
	}
	if at, err := loop.ParseAddress(word); err == nil {
		run, err := h.Store.Load(ctx, at)
		// "reject docs are wrong" is not meant for the loop docs, which is elsewhere.
		unambiguous := !cmd.Verb.TakesText() || cmd.Verb == command.Set || cmd.Name != "" || at.Run != 0 || len(here) == 0 ||
			slices.ContainsFunc(here, func(s loop.State) bool { return s.ID == at.ID })
		if run.Seq > 0 && unambiguous || err != nil {
			cmd.Text = rest
			return run.State, err
		}
	}
	if word != "" && (!cmd.Verb.TakesText() || cmd.Name != "") {
		return loop.State{}, command.Refusal(fmt.Sprintf("`/loop %s` takes only a loop's name after it, and no loop `%s` has had a run", cmd.Verb, spec.Headline(word, 70)))
	}
	if live := slices.DeleteFunc(slices.Clone(here), func(s loop.State) bool { return !s.Live() }); len(live) > 0 {
		here = live
	}
	switch len(here) {
	case 0:
		return loop.State{}, command.Refusal(fmt.Sprintf("there has been no loop here; `/loop GOAL` starts one, and `/loop %s NAME` speaks to one elsewhere", cmd.Verb))
	case 1:
		return here[0], nil
	default:
		return loop.State{}, command.Refusal(fmt.Sprintf("more than one loop is here; name one, as in `/loop %s %s` or `/loop %[1]s %[3]s`", cmd.Verb, here[0].ID, here[1].ID))
	}
}

// status reports on a run. It also repairs the sticky comment and dispatches a lost tick, because
// people often ask when a run is stuck.
func (h *Handler) status(ctx context.Context, s loop.State) (string, error) {
	h.Mirror.Fallback = true
	if s.Origin.Workflow != "" && !h.sweeping && (s.Address() != h.result.Run || !h.result.Tick) {
		_, err := h.refresh(ctx, s)
		if _, finishErr := h.Finish(ctx, s.Address()); err != nil || finishErr != nil {
			h.Log.Warn(errors.Join(err, finishErr).Error())
		}
	}
	run, err := h.Store.Load(ctx, s.Address())
	return h.Mirror.Reader(run).Answer(run.State, time.Now()), err
}

// retryRequest returns the request for a run like s, from today's definition.
func retryRequest(s loop.State, by command.Sender, goal string) request {
	return request{id: s.ID, goal: cmp.Or(goal, s.TypedGoal()), origin: s.Origin.Again(by.Name, by.Comment)}
}

// today returns a run's definition as it would be if the run started now.
func (h *Handler) today(ctx context.Context) command.Today {
	return func(s loop.State) (spec.Definition, error) {
		if h.App != nil && s.Origin.Inputs {
			return spec.Definition{}, command.Refusal("this run's definition comes partly from the step's inputs, which the App cannot see; `/loop retry` starts a run that reads them")
		}
		// The starting commit is fetched because Vet looks for the context files in it.
		if _, err := h.Store.Commit(ctx, s.Base.SHA); err != nil {
			return spec.Definition{}, err
		}
		return h.definitions().resolve(ctx, new(retryRequest(s, command.Sender{Comment: s.Origin.Comment}, "")))
	}
}
