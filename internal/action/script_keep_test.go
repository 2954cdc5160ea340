package action_test

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/testing/forge"
)

func keepCommands() map[string]command {
	return map[string]command{
		"reply": inThread((*forge.Repo).Reply), "edit-line": inThread((*forge.Repo).EditLineComment),
		"line-comment": plain(lineComment), "resolve": plain(resolve), "approve-ci": plain(approveCI), "init-workflow": plain(initWorkflow),
		"rerun-ci": plain(func(w *world, _ call) { w.ciRuns()[len(w.ciRuns())-1].Rerun() }),
		"meter":    plain(func(w *world, _ call) { w.metered.calls, w.metered.pushes = len(w.forge.Calls()), w.repo.Pushes() }),
	}
}

// initWorkflow gives the script the workflow that init writes for its loops and its CI.
func initWorkflow(_ *world, c call) {
	var loops []scaffold.Loop
	for file, text := range c.files("main/" + spec.Dir) {
		def, err := spec.Parse(file, []byte(text))
		c.Check(err)
		loops = append(loops, scaffold.Loop{File: file, Definition: def})
	}
	text, err := scaffold.NewWorkflow(scaffold.Unpublished, scaffold.Runner{}, loops, "main", scaffold.OtherWorkflows(os.DirFS(c.MkAbs("main")))...)
	c.Check(err)
	c.Check(os.WriteFile(c.MkAbs(workflowFile), []byte(text+"        with: {fail-on: error"+appTokenInput+"}\n"), 0o644))
}

var place = regexp.MustCompile(`^(base:)?([^:]+)(?::(?:(\d+)-)?(\d+))?$`)

func (c call) lineComment(at, text string) forge.LineComment {
	m := place.FindStringSubmatch(at)
	if m == nil {
		c.Fatalf("%q is not a place; see testdata/README.md", at)
	}
	return forge.LineComment{OnBase: m[1] != "", Path: m[2], StartLine: c.number(cmp.Or(m[3], "0")), Line: c.number(cmp.Or(m[4], "0")), Body: unescape(text)}
}

func review(w *world, c call) {
	as, state, body := c.actor(), c.String("state", "", ""), c.String("body", "", "")
	v := forge.Review{State: "approved"}
	c.Func("line", "", func(value string) error {
		at, text, _ := strings.Cut(value, " ")
		v.State, v.Lines = "commented", append(v.Lines, c.lineComment(at, text))
		return nil
	})
	number := w.target(c)
	v.Author, v.State, v.Body = *as, cmp.Or(*state, v.State), unescape(*body)
	w.repo.Review(number, v)
}

func lineComment(w *world, c call) {
	as, on := c.actor(), c.Int("on", w.issue, "")
	args := c.args(2)
	w.repo.Review(*on, forge.Review{Author: *as, State: "commented", Lines: []forge.LineComment{c.lineComment(args[0], strings.Join(args[1:], "\n"))}})
}

// inThread makes a command of something that a person writes in a review thread.
func inThread(do func(r *forge.Repo, number, nth int, login, body string)) command {
	return plain(func(w *world, c call) {
		as, on := c.actor(), c.Int("on", w.issue, "")
		args := c.args(2)
		do(w.repo, *on, c.number(args[0]), *as, unescape(strings.Join(args[1:], "\n")))
	})
}

func resolve(w *world, c call) {
	_, on, undo := c.actor(), c.Int("on", w.issue, ""), c.Bool("undo", false, "")
	nth := c.number(c.args(1)[0])
	w.repo.Resolve(*on, nth, !*undo)
}

func (w *world) ciRuns() []*forge.Run {
	return slices.DeleteFunc(w.repo.Runs(), (*forge.Run).UsesLooptick)
}

func runCI(w *world, c call) {
	switch queued := w.queuedCI(); {
	case len(queued) == 0:
		c.Fatalf("no run of CI is queued")
	case len(c.args(0)) > 0:
		queued[0].Conclude(c.Arg(0))
	default:
		w.executeCI(c, queued[0])
	}
}

func (w *world) executeCI(c call, run *forge.Run) {
	log := run.Execute(w.env)
	w.settle()
	c.Logf("[%s]\n%s", describeRun(run), log)
}

func approveCI(w *world, c call) {
	if w.repo.ApproveRuns() == 0 {
		c.Fatalf("no run waits for approval")
	}
}

func drainWithCI(w *world, c call) {
	for runs := 0; len(w.repo.Queued()) > 0; runs++ {
		switch ci := w.queuedCI(); {
		case runs == 120:
			c.Fatalf("the workflows keep starting each other")
		case len(ci) > 0:
			w.executeCI(c, ci[0])
		default:
			w.finish(c, w.start(c, w.next(c)), false)
		}
	}
}

func describeRun(run *forge.Run) string {
	branch, commit := run.Head()
	return fmt.Sprintf("%s %s %s attempt %d: %s %s", run.Name(), run.Event, branch, run.Attempt(), cmp.Or(run.Conclusion(), run.Status()), commit)
}

func (w *world) threads(number int) (all []string) {
	for i, t := range w.repo.Threads(number) {
		at, state := t.Path, "open"
		if t.StartLine != 0 {
			at += fmt.Sprintf(":%d-%d", t.StartLine, t.Line)
		} else if t.Line != 0 {
			at += fmt.Sprintf(":%d", t.Line)
		}
		if t.Resolved {
			state = "resolved"
		}
		if t.Outdated {
			state += " outdated"
		}
		all = append(all, fmt.Sprintf("%d %s %s\n%s", i+1, at, state, strings.Join(bodies(t.Comments), "\n")))
	}
	return all
}

func (w *world) replies(number int) (all []string) {
	for i, t := range w.repo.Threads(number) {
		all = append(all, each(t.Comments[1:], func(c forge.Comment) string { return fmt.Sprintf("%d %s: %s", i+1, c.Author, c.Body) })...)
	}
	return all
}

func (w *world) lookAtKeeping(subject string, number func() int) (items []string, known bool) {
	switch subject {
	case "threads":
		return w.threads(number()), true
	case "replies":
		return w.replies(number()), true
	case "mergeable":
		return []string{w.repo.MergeState(number())}, true
	case "ci-runs":
		return each(w.ciRuns(), describeRun), true
	case "api-calls":
		return w.forge.Calls()[w.metered.calls:], true
	case "all-pushes":
		return slices.Repeat([]string{"push"}, w.repo.Pushes()-w.metered.pushes), true
	}
	return nil, false
}
