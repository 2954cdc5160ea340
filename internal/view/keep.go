package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// onlyCI qualifies a fix for a failure that the checks did not show.
const onlyCI = "The checks did not reproduce the failure, so only CI can confirm the fix."

// task names a task in a phrase.
func (code style) task(t loop.Task) string {
	switch t.Kind {
	case loop.FixCI:
		return "the failure in " + code.quoted().list(t.Workflows(), 3, len(t.Workflows()))
	case loop.AnswerReview:
		return "the review by " + code(t.By)
	case loop.MergeBase:
		return "the merge of the base branch"
	default:
		return "the goal " + code.quoted()(markdown.OneLine(t.Goal, 100))
	}
}

// taskResult says what came of a task.
func (code style) taskResult(t loop.PastTask) string {
	var text string
	switch {
	case t.Reason == loop.ReasonOvertaken:
		return "dropped, as the branch moved on"
	case t.Commit == "":
		text = "nothing delivered, as " + reasons[t.Reason]
	case t.Reason == loop.ReasonForced:
		text = fmt.Sprintf("%s, forced by %s and not verified", Short(t.Commit), code(t.ForcedBy))
	case t.Unconfirmed:
		text = Short(t.Commit) + ", which passes the checks; they did not reproduce the failure, so only CI can confirm it"
	case t.Grade == "":
		text = Short(t.Commit) + ", which passes the checks"
	default:
		text = fmt.Sprintf("%s, which passes the checks (%s)", Short(t.Commit), t.Grade)
	}
	if n := len(t.Replies); n > 0 {
		changed := 0
		for _, r := range t.Replies {
			if r.Changed {
				changed++
			}
		}
		text += fmt.Sprintf("; %d of %s changed", changed, Count(n, "thread"))
	}
	return text
}

var excuses = map[loop.Excuse]string{
	loop.Rerunning:   "failed on %s, and is being re-run once before anything is spent",
	loop.PassedAgain: "failed on %s, and passed when it was re-run, so nothing was spent",
	loop.BaseFails:   "fails on %s in the same way as on the base branch, so nothing was spent",
}

// tasks lists what a run has done for its pull request, and the failures of CI that it has left alone.
func tasks(s loop.State) string {
	code := style(markdown.Code)
	var b strings.Builder
	if s.Origin.Keep {
		shown, rest := latest(s.Tasks, reportRows, "task")
		if rest != "" {
			fmt.Fprintf(&b, "- %s\n", rest)
		}
		for _, t := range shown {
			fmt.Fprintf(&b, "- For %s: %s.\n", code.task(t.Task), code.taskResult(t))
		}
	}
	shown, rest := latest(s.Excuses, reportRows, "failure")
	if rest != "" {
		fmt.Fprintf(&b, "- %s of CI that needed no task\n", rest)
	}
	for i, e := range shown {
		// A re-run is old news once it has had its result.
		worked := slices.ContainsFunc(s.Tasks, func(t loop.PastTask) bool { return t.Head == e.Commit })
		if e.Why != loop.Rerunning || i == len(shown)-1 && s.BetweenTasks() && !worked {
			fmt.Fprintf(&b, "- [%s](%s) "+excuses[e.Why]+".\n", code(e.Workflow), e.URL, Short(e.Commit))
		}
	}
	return b.String()
}

// lastTask shows the evidence for the latest commit that a kept pull request has had, if its last task delivered one.
func lastTask(s loop.State) string {
	if s.Delivery == nil || s.Best() == nil {
		return ""
	}
	return folded("About "+Short(s.Delivery.Commit), paragraphs(described(s), Evidence(resultOf(s)), passed(s), review(s.Best(), reportNote), table(s)), true)
}

// failedJobs links the jobs whose failure the run is for, or was.
func failedJobs(s loop.State) string {
	task, unconfirmed := s.Task, s.Unreproduced()
	if last := s.LastTask(); !s.Origin.Keep && last != nil {
		task, unconfirmed = &last.Task, last.Unconfirmed
	}
	if task == nil || len(task.Jobs) == 0 {
		return ""
	}
	var links []string
	for _, job := range task.Jobs {
		links = append(links, fmt.Sprintf("[%s](%s)", markdown.Code(strings.TrimSuffix(job.Workflow+" / "+job.Name, " / ")), job.URL))
	}
	text := "**Failed in CI:** " + strings.Join(links, ", ") + "."
	if unconfirmed {
		text += " " + onlyCI
	}
	return text
}

// keeping explains a run that waits for its pull request's next event.
func (code style) keeping(s loop.State) string {
	text := "Until it closes, looptick fixes failures of CI, answers writers' reviews and merges " + code(s.Origin.Target) + " in when it has to."
	if last := s.LastTask(); last != nil && last.Reason == loop.ReasonNoChange && last.Detail != "" {
		text += fmt.Sprintf(" For %s the agent changed nothing. Its answer, which nothing has checked:", code.task(last.Task))
	}
	return text
}

// ThreadReply is the reply to a review thread.
func ThreadReply(t loop.PastTask, r loop.Reply) string {
	lead := "Not changed."
	switch {
	case r.Changed:
		lead = "Changed in " + t.Commit + "."
	case t.Commit != "":
		lead = "Left open, as nothing shows that " + t.Commit + " settles this."
	case t.Reason != loop.ReasonNoChange:
		lead = "Not changed, as " + reasons[t.Reason] + "."
	}
	if r.Text == "" {
		return lead
	}
	return lead + " The agent says:\n\n> " + markdown.Sentence(r.Text, 1000)
}
