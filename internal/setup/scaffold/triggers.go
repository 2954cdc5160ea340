package scaffold

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// shortestCron is the least time that GitHub allows between scheduled runs.
const shortestCron = 5 * time.Minute

const (
	dispatchTrigger = "workflow_dispatch: {inputs: {loop: {type: string}}}"
	commentTrigger  = "issue_comment: {types: [created]}"
	labelTrigger    = "issues: {types: [labeled, closed]}"
	sweepCron       = `{cron: "17 */6 * * *"}`
)

// triggersFor returns the entries of `on.schedule`, and the value of `on.push`, that the loops need.
func triggersFor(loops []Loop, defaultBranch string) (crons []string, push string) {
	var pushes []spec.Push
	for _, l := range loops {
		for _, s := range l.On.Schedule {
			crons = append(crons, cronEntry(s))
		}
		if l.On.Push != nil {
			pushes = append(pushes, *l.On.Push)
		}
		if l.keeps() {
			pushes = append(pushes, spec.Push{}) // No event tells of a conflict.
		}
	}
	return distinct(crons), pushEntry(pushes, defaultBranch)
}

// triggersBesideDispatch returns the other triggers that a workflow needs, for a person to paste.
func triggersBesideDispatch(loops []Loop, defaultBranch string, ci []CI) string {
	crons, push := triggersFor(loops, defaultBranch)
	entries := []string{commentTrigger, "schedule: [" + strings.Join(distinct(append([]string{sweepCron}, crons...)), ", ") + "]"}
	if push != "" {
		entries = append(entries, "push: "+push)
	}
	if slices.ContainsFunc(loops, func(l Loop) bool { return l.On.Labels != nil }) {
		entries = append(entries, labelTrigger)
	}
	if slices.ContainsFunc(loops, Loop.keeps) {
		entries = append(entries, pullTrigger(loops), reviewTrigger, lineCommentTrigger)
	}
	if slices.ContainsFunc(loops, func(l Loop) bool { return l.keeps() || l.On.CIFailure != nil }) {
		entries = append(entries, ciTrigger(ci, loops))
	}
	return "`" + strings.Join(entries, "` and `") + "`"
}

// cronEntry writes a schedule as GitHub takes it.
func cronEntry(s spec.Schedule) string {
	line := strings.ReplaceAll(s.Cron, "?", "*")
	slots := slotsOf(s)
	for i := 1; i < len(slots); i++ {
		if slots[i].Sub(slots[i-1]) < shortestCron {
			_, rest, _ := strings.Cut(line, " ")
			line = "*/5 " + rest
			break
		}
	}
	return "{cron: " + strconv.Quote(line) + when(s.Timezone != "" && s.Timezone != "UTC", ", timezone: "+s.Timezone) + "}"
}

// slotsOf returns 400 of a schedule's times, so that a daily one spans both daylight saving changes.
func slotsOf(s spec.Schedule) []time.Time {
	slots := make([]time.Time, 0, 400)
	on := spec.Triggers{Schedule: []spec.Schedule{s}}
	for t := on.NextSlot(time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)); !t.IsZero() && len(slots) < cap(slots); t = on.NextSlot(t) {
		slots = append(slots, t)
	}
	return slots
}

// pushEntry writes a filter that lets through at least what the loops want.
// Each loop's own filter is applied when the step runs.
func pushEntry(pushes []spec.Push, defaultBranch string) string {
	if len(pushes) == 0 {
		return ""
	}
	var branches, paths []string
	for _, p := range pushes {
		for _, branch := range branchesOf(p, defaultBranch) {
			branches = append(branches, widened(branch))
		}
		paths = append(paths, pathsOf(p)...)
	}
	if slices.Contains(paths, "**") {
		return "{branches: " + flowList(branches) + "}"
	}
	return "{branches: " + flowList(branches) + ", paths: " + flowList(paths) + "}"
}

func branchesOf(p spec.Push, defaultBranch string) []string {
	if len(p.Branches) == 0 {
		return []string{defaultBranch}
	}
	return p.Branches
}

// pathsOf converts a loop's path patterns for GitHub, where a folder does not match the files in it.
func pathsOf(p spec.Push) []string {
	if len(p.Paths) == 0 {
		return []string{"**"}
	}
	var paths []string
	for _, pattern := range p.Paths {
		pattern = widened(pattern)
		paths = append(paths, pattern)
		if base := path.Base(pattern); !strings.HasSuffix(base, "**") && !fileName.MatchString(base) {
			paths = append(paths, pattern+"/**")
		}
	}
	return paths
}

var fileName = lazyregexp.MustCompile(`.\.[A-Za-z]\w+$|\*\.\w+$`)

// widened replaces the rest of a pattern with ** from the first character that GitHub's filters read differently.
func widened(pattern string) string {
	if i := strings.IndexAny(pattern, "{?+[!"); i >= 0 {
		return strings.TrimRight(pattern[:i], "*") + "**"
	}
	return pattern
}

func (s workflowSet) triggerGaps(l Loop, defaultBranch string) (gaps []Gap) {
	on, file := l.On, s[0].File
	add := func(format string, args ...any) {
		gaps = append(gaps, Gap{File: l.File, Text: fmt.Sprintf(format, args...)})
	}
	for _, line := range on.Schedule {
		fix := fmt.Sprintf("add `- %s` under `on.schedule` in %s", cronEntry(line), file)
		if late, wakes := lateness(line, s.schedule()); !wakes {
			add("no workflow runs on a schedule, so this loop never starts on its own; %s", fix)
		} else if late >= shortestCron {
			text := fmt.Sprintf("it will start up to %s late, at the workflow's first scheduled run after its time; to start on time, %s", spec.Duration(late), fix)
			gaps = append(gaps, Gap{File: l.File, Text: text, Tolerable: true})
		}
	}
	if on.Push != nil {
		entry := pushEntry([]spec.Push{*on.Push}, defaultBranch)
		if !s.has("push", func(workflow.Event) bool { return true }) {
			add("no push reaches this loop; add `push: %s` under `on` in %s", entry, file)
		} else if !s.acceptsAllPushes(*on.Push, defaultBranch) {
			add("some of its pushes do not reach this loop; widen `on.push` in %s to cover `%s`", file, entry)
		}
	}
	if on.Labels != nil && !s.has("issues", ofType("labeled")) {
		add("no label reaches this loop; add `%s` under `on` in %s", labelTrigger, file)
	}
	return gaps
}

// lateness returns the longest delay from one of a loop's scheduled times to the workflow's next scheduled run.
func lateness(line spec.Schedule, cron spec.Triggers) (longest time.Duration, wakes bool) {
	for _, slot := range slotsOf(line) {
		next := cron.NextSlot(slot.Add(-time.Second))
		if next.IsZero() {
			return 0, false
		}
		longest = max(longest, next.Sub(slot))
	}
	return longest, true
}

// acceptsAllPushes tests a sample of each of the loop's patterns against the workflows' push filters.
func (s workflowSet) acceptsAllPushes(p spec.Push, defaultBranch string) bool {
	sample := strings.NewReplacer("**", "any/any", "*", "any").Replace
	for _, branch := range branchesOf(p, defaultBranch) {
		for _, file := range pathsOf(p) {
			if !s.has("push", func(e workflow.Event) bool { return e.AcceptsPush(sample(widened(branch)), sample(file)) }) {
				return false
			}
		}
	}
	return true
}
