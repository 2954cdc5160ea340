package mirror

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/view"
)

// issue keeps the run's escalation issue open while a person is needed, and
// closed otherwise. Its text follows the run either way.
func (m *Mirror) issue(ctx context.Context, run store.Run) error {
	is, needed := run.Issue, run.NeedsIssue()
	if is.Number == 0 && is.Claim == nil && (!needed && !run.OwesIssue() || is.Off && run.Shown()) {
		return nil
	}
	text := ghapi.Text{
		Title: view.IssueTitle(run.State),
		Body:  marker("escalation:"+run.Name()) + "\n" + m.Reader(run).Issue(run.State, run.Patch(), time.Now()),
	}
	err := ghapi.ErrNotFound
	switch {
	case is.Number == 0:
	case !needed:
		return m.closeIssue(ctx, run.State, text)
	case is.Open && text == m.issueText:
		return nil
	case is.Open:
		err = m.Forge.EditIssue(ctx, is.Number, text, ghapi.AsItIs)
	default:
		if err = m.Forge.EditIssue(ctx, is.Number, text, ghapi.Reopened); err == nil {
			err = m.record(ctx, run.State, loop.IssueOpened{Number: is.Number})
		}
	}
	if errors.Is(err, ghapi.ErrNotFound) {
		err = m.createIssue(ctx, run, text)
	}
	if err == nil {
		m.issueText = text
	}
	return err
}

// createIssue claims the issue in the log, opens it, and records its number.
func (m *Mirror) createIssue(ctx context.Context, run store.Run, text ghapi.Text) error {
	won, err := m.claim(ctx, run.State, creation{
		known:   func(s loop.State) (int64, *loop.Reservation) { return int64(s.Issue.Number), s.Issue.Claim },
		claimed: func(r loop.Reservation) loop.Payload { return loop.IssueClaimed{Reservation: r} },
	})
	if won == nil || err != nil {
		return err
	}
	bounded, release := won.bound(ctx)
	defer release()
	number, err := m.openOnce(bounded, run.State, text, won.mayExist)
	if err != nil && !errors.Is(err, ghapi.ErrNoIssues) {
		return err
	}
	if err := m.record(ctx, run.State, loop.IssueOpened{Number: number}); err != nil || number == 0 || run.NeedsIssue() {
		return err
	}
	// The run was only owed the issue, or stopped needing it while a crashed process held the reservation.
	run.Issue = loop.Issue{Number: number, Open: true}
	return m.closeIssue(ctx, run.State, text)
}

// openOnce ensures that exactly one of looptick's open issues has text's marker. If an earlier attempt
// may have succeeded, it searches GitHub before opening one.
func (m *Mirror) openOnce(ctx context.Context, s loop.State, text ghapi.Text, mayExist bool) (int, error) {
	for tries := 1; ; tries++ {
		var marked []ghapi.Issue
		var err error
		if mayExist {
			if marked, err = m.Forge.IssuesStarting(ctx, marker("escalation:"+s.Name()), s.Began.Add(-time.Minute)); err != nil {
				return 0, err
			}
		}
		// Anyone can write a marker, so the author has to match too.
		if i := slices.IndexFunc(marked, func(is ghapi.Issue) bool { return m.ours(is.Author) }); i >= 0 {
			return marked[i].Number, errors.Join(m.Forge.EditIssue(ctx, marked[i].Number, text, ghapi.AsItIs), m.closeDuplicates(ctx, marked, marked[i]))
		}
		if !s.NeedsIssue() && !s.OwesIssue() {
			return 0, nil
		}
		created, err := m.Forge.CreateIssue(ctx, text, s.Def.Escalate.Labels, s.Def.Escalate.Assign)
		if err == nil {
			return created.Number, m.closeDuplicates(ctx, marked, created)
		}
		if ghapi.IsPermanent(err) || errors.Is(err, ghapi.ErrNoIssues) || tries == 3 {
			return 0, err
		}
		mayExist = true
	}
}

func (m *Mirror) closeDuplicates(ctx context.Context, marked []ghapi.Issue, keep ghapi.Issue) (err error) {
	for _, is := range marked {
		if is.Open && is.Author == keep.Author && is.Number != keep.Number {
			err = errors.Join(err, m.Forge.EditIssue(ctx, is.Number, ghapi.Text{Title: is.Title, Body: view.Duplicate(keep.Number)}, ghapi.Dropped))
		}
	}
	return err
}

func (m *Mirror) closeIssue(ctx context.Context, s loop.State, text ghapi.Text) error {
	released := false
	if s.Issue.Open {
		now, err := m.Store.Update(ctx, s.Address(), func(c *store.Change) error {
			if released = c.Issue.Open && !c.NeedsIssue(); released {
				c.Add(loop.IssueReleased{})
			}
			return nil
		})
		if now.NeedsIssue() || err != nil {
			return err
		}
	} else if text == m.issueText {
		return nil
	}
	state := ghapi.Completed
	if s.Phase() == loop.Cancelled && s.Reason() != loop.ReasonBaseGreen {
		state = ghapi.Dropped
	}
	err := m.Forge.EditIssue(ctx, s.Issue.Number, text, state)
	// An edit sends no notification, so a comment says why the issue closed, unless a command's reply
	// already has.
	if released && m.answered != s.Issue.Number && !s.MovedFromIssue() && err == nil {
		_, err = m.postOnce(ctx, s.Issue.Number, s.Began.Add(-time.Minute), marker("closed:"+s.Here().String())+"\n"+view.Closing(s, time.Now()), true)
	}
	if errors.Is(err, ghapi.ErrNotFound) {
		return nil
	}
	if err == nil {
		m.issueText = text
	}
	return err
}
