package intake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/github/mirror"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/output"
)

// These bound what a review adds to the log and to a prompt. Threads beyond them wait for the next task.
const (
	maxThreads    = 30
	maxRemarks    = 6
	maxRemark     = 4000
	maxHunkLines  = 20
	maxReviewText = 64 << 10
)

func byWriter(c ghapi.Review) bool { return c.Writer && !c.Bot && !mirror.Ours(c.Body) }

// asks reports whether a writer has written /loop in a review or a line comment. As with any command, an edit voids it.
func asks(c ghapi.Review) bool {
	_, found := Find(c.Body)
	return found && byWriter(c) && c.Edited.IsZero()
}

func keyOf(kind string, c ghapi.Review) string { return kind + " " + strconv.FormatInt(c.ID, 10) }

// reviewTask returns the task for all that reviews ask and that has not been handled, or nil. Where the pull request
// is not kept, only /loop asks for anything.
func (h *Handler) reviewTask(pull ghapi.PullState, done loop.Tasks, kept bool) *loop.Task {
	task, size := loop.Task{Kind: loop.AnswerReview}, 0
	add := func(key string, c ghapi.Review) {
		task.Keys, task.By = append(task.Keys, key), cmp.Or(task.By, c.Author)
		if c.Written.After(task.Read) {
			task.Read = c.Written
		}
	}
	var all *ghapi.Review // a review whose /loop takes up every open thread
	for i, r := range pull.Reviews {
		superseded := slices.ContainsFunc(pull.Reviews[i+1:], func(later ghapi.Review) bool { return later.Author == r.Author && later.State == "APPROVED" })
		wanted := asks(r) || kept && byWriter(r) && r.State == "CHANGES_REQUESTED" && !superseded && strings.TrimSpace(r.Body) != ""
		if key := keyOf("review", r); wanted && !done.Has(key) {
			add(key, r)
			if task.Remarks = append(task.Remarks, h.remark(r)); asks(r) {
				all = &r
			}
		}
	}
	for _, t := range pull.Threads {
		ask, asked := askOf(t, pull, kept, all, done.ReadOf(t.ID))
		key := keyOf("comment", ask) + " " + t.ID
		if !asked || len(task.Threads) == maxThreads || size > maxReviewText {
			continue
		}
		add(key, ask)
		thread := h.thread(t, ask)
		for _, r := range thread.Remarks {
			size += len(r.Text)
		}
		for _, c := range t.Comments {
			if c.Written.After(task.Read) {
				task.Read = c.Written
			}
		}
		task.Threads = append(task.Threads, thread)
	}
	if len(task.Keys) == 0 {
		return nil
	}
	task.Remarks, task.After = task.Remarks[max(0, len(task.Remarks)-maxRemarks):], afterQuiet(task.Read)
	return &task
}

// askOf returns the latest comment or review by which a writer asks for work on a thread, if it is yet to be answered.
// read is how far a task has read the thread. Our reply may be later than that, and so counts only if read is unknown.
// A mere answer in a thread asks for nothing, since it may only be thanks.
func askOf(t ghapi.Thread, pull ghapi.PullState, kept bool, all *ghapi.Review, read time.Time) (ask ghapi.Review, asked bool) {
	if all != nil && all.Written.After(t.Comments[0].Written.Add(-sameReview)) {
		ask, asked = *all, true
	}
	var replied time.Time
	for i, c := range t.Comments {
		switch {
		case mirror.OurReply(c):
			replied = c.Written
		case c.Written.Before(ask.Written):
		case asks(c), byWriter(c) && (kept && (i == 0 || c.State == "CHANGES_REQUESTED") || i == 0 && reviewAsks(c, pull)):
			ask, asked = c, true
		}
	}
	return ask, asked && !t.Resolved && ask.Written.After(cmp.Or(read, replied))
}

// sameReview is how far apart GitHub may date the parts of one review.
const sameReview = 2 * time.Second

// reviewAsks reports whether another thread that was opened in the same review as a comment begins with /loop.
func reviewAsks(c ghapi.Review, pull ghapi.PullState) bool {
	return slices.ContainsFunc(pull.Threads, func(t ghapi.Thread) bool {
		first := t.Comments[0]
		return asks(first) && first.Author == c.Author && first.Written.Sub(c.Written).Abs() < sameReview
	})
}

// thread returns a thread as the agent gets it. Of what others than writers wrote, that is only the comment that opened
// it, and only as the writer who asked for the work could read it.
func (h *Handler) thread(t ghapi.Thread, ask ghapi.Review) loop.Thread {
	lines := strings.Split(t.Hunk, "\n")
	shown := strings.Join(lines[max(0, len(lines)-maxHunkLines-(t.Line-t.StartLine)):], "\n")
	thread := loop.Thread{ID: t.ID, Path: t.Path, Hunk: output.Cut(h.Commands.Secrets.Redact(shown), maxRemark)}
	if !t.OnBase {
		thread.From, thread.To = t.StartLine, t.Line
	}
	for i, c := range t.Comments {
		if byWriter(c) || i == 0 && !c.Edited.After(ask.Written) {
			thread.Remarks = append(thread.Remarks, h.remark(c))
		}
	}
	if extra := len(thread.Remarks) - maxRemarks; extra > 0 {
		thread.Remarks = slices.Delete(thread.Remarks, 1, 1+extra)
	}
	return thread
}

func (h *Handler) remark(c ghapi.Review) loop.Remark {
	return loop.Remark{By: c.Author, Writer: byWriter(c), Text: output.Cut(h.Commands.Secrets.Redact(Visible(c.Body)), maxRemark)}
}

// onAsk starts one run for a /loop in a review of a pull request that is not kept.
func (h *Handler) onAsk(ctx context.Context, e PullChanged) error {
	pull, err := h.pullState(ctx, e.Number)
	if err != nil {
		return err
	}
	run, err := h.Store.Load(ctx, loop.Address{ID: loop.ForPR(e.Number)})
	if err != nil {
		return err
	}
	// Reviews have no reply to show that they were answered, so the earlier runs are asked.
	var done loop.Tasks
	for earlier := run; earlier.Seq > 0 && err == nil; earlier, err = earlier.Before() {
		for _, t := range earlier.Tasks {
			done = append(done, t.Task)
		}
		if earlier.Task != nil && (!earlier.MayWiden(loop.AnswerReview) || earlier.Run != run.Run) {
			done = append(done, *earlier.Task)
		}
	}
	task := h.reviewTask(pull, done, false)
	switch {
	case err != nil:
		return err
	case task == nil || run.MayWiden(loop.AnswerReview) && slices.Equal(task.Keys, run.Task.Keys):
		h.ignore("no writer's /loop in a review is waiting for an answer")
		return nil
	case run.MayWiden(loop.AnswerReview):
		after, _, err := h.Commands.Notice(ctx, run.State, []loop.Payload{loop.Tasked{Task: *task, Head: run.Base}})
		return h.showApplied(ctx, after, err)
	case run.Live():
		return h.refuseAsk(ctx, pull, e.Ask, fmt.Sprintf("`%s` is still %s; say it again when that run has ended", run.Name(), run.Phase()))
	}
	trigger := loop.Trigger{Event: "review " + loop.Digest(strings.Join(task.Keys, " "))}
	return h.startAside(ctx, request{id: run.ID, origin: loop.Origin{By: task.By, PR: e.Number, Name: run.Origin.Name, Task: task, Trigger: trigger}})
}

// refuseAsk answers the thread that has a comment, unless that has had an answer.
func (h *Handler) refuseAsk(ctx context.Context, pull ghapi.PullState, comment int64, why string) error {
	h.Log.Warn("No loop was started: " + why + ".")
	for _, t := range pull.Threads {
		if ask, asked := askOf(t, pull, false, nil, time.Time{}); asked && ask.ID == comment {
			return h.Mirror.RefuseInThread(ctx, t.ID, why)
		}
	}
	return nil
}
