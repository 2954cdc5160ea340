package simulation_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
)

// A forge is GitHub's API, as one process calls it.
type forge struct {
	*process
	login string
}

func (f forge) write(what words, change func() error) error {
	return f.process.write(what, func() error {
		f.behind = f.behind || f.read != f.refs[git.BranchRef(store.Branch)]
		return change()
	})
}

func marker(body string) string {
	first, _, _ := strings.Cut(body, "\n")
	return first
}

func (w *world) post(issue int, author, body string) ghapi.Comment {
	w.lastComment++
	c := ghapi.Comment{ID: w.lastComment, Issue: issue, Author: author, Bot: strings.HasSuffix(author, "[bot]"), Body: body, Written: time.Now()}
	w.comments = append(w.comments, c)
	return c
}

func (w *world) open(is ghapi.Issue) ghapi.Issue {
	is.Number, is.Open, is.Updated = len(w.issues)+1, true, time.Now()
	w.issues = append(w.issues, is)
	return is
}

func (f forge) Comments(_ context.Context, issue int, since time.Time, match func(ghapi.Comment) bool) (found []ghapi.Comment, _ error) {
	f.call()
	for _, c := range f.comments {
		if (issue == ghapi.Everywhere || c.Issue == issue) && !c.Written.Before(since) && match(c) {
			found = append(found, c)
		}
	}
	return found, nil
}

func (f forge) CreateComment(ctx context.Context, issue int, body string) (c ghapi.Comment, _ error) {
	err := f.write(words("posts "+marker(body)), func() error {
		if ctx.Err() == nil {
			c = f.post(issue, f.login, body)
		}
		return ctx.Err()
	})
	return c, err
}

func (f forge) onComment(what string, id int64, change func(i int)) error {
	return f.write(words(what+" comment "+strconv.FormatInt(id, 10)), func() error {
		i := slices.IndexFunc(f.comments, func(c ghapi.Comment) bool { return c.ID == id })
		if i < 0 {
			return ghapi.ErrNotFound
		}
		change(i)
		return nil
	})
}

func (f forge) EditComment(_ context.Context, id int64, body string) error {
	return f.onComment("edits", id, func(i int) { f.comments[i].Body = body })
}

func (f forge) DeleteComment(_ context.Context, id int64) error {
	return f.onComment("deletes", id, func(i int) { f.comments = slices.Delete(f.comments, i, i+1) })
}

func (f forge) IssuesStarting(_ context.Context, prefix string, _ time.Time) ([]ghapi.Issue, error) {
	f.call()
	return slices.DeleteFunc(slices.Clone(f.issues), func(is ghapi.Issue) bool { return !strings.HasPrefix(is.Body, prefix) }), nil
}

func (f forge) CreateIssue(ctx context.Context, text ghapi.Text, _, _ []string) (is ghapi.Issue, _ error) {
	err := f.write(words("opens "+marker(text.Body)), func() error {
		if ctx.Err() == nil {
			is = f.open(ghapi.Issue{Title: text.Title, Body: text.Body, Author: f.login})
		}
		return ctx.Err()
	})
	return is, err
}

func (f forge) EditIssue(_ context.Context, number int, text ghapi.Text, to ghapi.IssueState) error {
	verb := map[ghapi.IssueState]string{ghapi.AsItIs: "edits", ghapi.Reopened: "reopens", ghapi.Completed: "closes", ghapi.Dropped: "closes"}[to]
	return f.write(words(verb+" #"+strconv.Itoa(number)), func() error {
		is := &f.issues[number-1]
		is.Title, is.Body = text.Title, text.Body
		if verb == "closes" && is.Open {
			f.close(number, f.login)
		}
		is.Open = is.Open || to == ghapi.Reopened
		return nil
	})
}

// Propose opens one pull request for a branch, as GitHub allows no second, and none for a commit whose own was closed.
func (f forge) Propose(_ context.Context, p ghapi.Proposal, describe func(ghapi.Text) ghapi.Text) (int, error) {
	err := f.write(words("proposes "+p.Branch), func() error {
		if p.Number = cmp.Or(p.Number, f.openPull(p.Branch).Number, f.closedAt[p.Commit]); p.Number == 0 {
			p.Number = f.open(ghapi.Issue{Author: f.login, IsPull: true}).Number
			f.pulls[p.Number], f.drafts[p.Number] = p.Branch, true
			f.setDraft(p.Number, p.Draft)
			f.checkProposed(p.Number)
		}
		is := &f.issues[p.Number-1]
		text := describe(ghapi.Text{Title: is.Title, Body: is.Body})
		is.Title, is.Body = text.Title, text.Body
		return nil
	})
	return p.Number, err
}

func (w *world) setDraft(number int, draft bool) {
	if w.drafts[number] = draft; !draft && !w.isCampaign() && w.unapproved(w.pull(number).Head) {
		w.violate("false done: #%d is ready, and nobody approved", number)
	}
}

func (f forge) SetDraft(_ context.Context, number int, draft bool) error {
	return f.write(words(fmt.Sprintf("sets draft of #%d to %t", number, draft)), func() error {
		f.setDraft(number, draft)
		return nil
	})
}

func (f forge) ClosePull(_ context.Context, number int) error {
	return f.write(words("closes #"+strconv.Itoa(number)), func() error {
		f.close(number, f.login)
		return nil
	})
}

func (f forge) Approvals(_ context.Context, number int) ([]ghapi.Approval, error) {
	f.call()
	return f.approvals[number], nil
}

func (f forge) SetStatus(_ context.Context, s ghapi.Status) error {
	return f.write(words("sets "+s.Commit+" to "+s.State), func() error {
		f.statuses[s.Commit] = s.State
		if s.State == "success" && !f.deserves(s.Commit) && !strings.HasPrefix(s.Description, "Forced") {
			f.violate("false done: %s has the status success", s.Commit)
		}
		return nil
	})
}

func (f forge) Dispatch(_ context.Context, _, _, address string) error {
	return f.write(words("dispatches "+address), func() error {
		f.queueRun(intake.Dispatched{Address: address})
		return nil
	})
}

func (f forge) Dispatched(_ context.Context, _ string, from, to time.Time) (runs []ghapi.Run, _ error) {
	f.call()
	for _, r := range f.runs {
		if r.dispatched && !r.made.Before(from) && !r.made.After(to) {
			runs = append(runs, r.Run)
		}
	}
	return runs, nil
}

func (f forge) Issue(_ context.Context, number int) (ghapi.Issue, error) {
	f.call()
	return f.issues[number-1], nil
}

func (w *world) pull(number int) ghapi.Pull {
	branch := w.pulls[number]
	return ghapi.Pull{Number: number, Open: w.issues[number-1].Open, Merged: w.merged[number], Branch: branch, Head: w.refs[git.BranchRef(branch)], Base: "main"}
}

func (w *world) pullsFrom(branch string) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.pulls)), func(number int) bool { return w.pulls[number] != branch })
}

func (w *world) openPull(branch string) ghapi.Pull {
	for _, number := range w.pullsFrom(branch) {
		if w.issues[number-1].Open {
			return w.pull(number)
		}
	}
	return ghapi.Pull{}
}

func (f forge) Pull(_ context.Context, number int) (ghapi.Pull, error) {
	if f.pulls[number] == "" {
		return ghapi.Pull{}, ghapi.ErrNotFound
	}
	f.call()
	return f.pull(number), nil
}

func (f forge) OpenPull(_ context.Context, branch string) (ghapi.Pull, error) {
	f.call()
	return f.openPull(branch), nil
}

func (forge) CanWrite(_ context.Context, login string) (bool, error) { return login != stranger, nil }
func (forge) Acknowledge(context.Context, int64) error               { return nil }
func (forge) MayDispatch(context.Context, string) error              { return nil }
func (forge) FailedRuns(context.Context) ([]ghapi.FailedRun, error)  { return nil, nil }

func (forge) HasStatus(context.Context, string, string) (bool, error)      { return false, nil }
func (forge) RequiresStatus(context.Context, string, string) (bool, error) { return false, nil }
