package loop_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

var update = flag.Bool("update", false, "rewrite the transcripts' answers; review the diff")

// A transcript is a list of runs. Each has a "== " line with its definition's
// keys beyond goal, agent and verify, and then what happens ("> "), each with
// the core's answer below it. By default there are two checks, unit and lint:
//
//	verify RESULTS     the verdict on the starting commit, or on an open trial
//	attempt TREE ...   with RESULTS, cost=, tokens=, took=, timeout, blocked, unverified
//	fault [permanent]  lost    interrupt    sleep TIME
//	approve  reject    cancel  deliver      move TREE    wake TREE    ci [RESULTS]
//	continue [N]       pause    resume    force-pass    set KEY VALUE    redefine CHECK
//	review [objects=WORD] [silent] [cost=]  (the reviewer is asked)
//	claim    settle    defer    base [RESULTS]  (the branch has a new head)
//
// Under supervise, an answer goes on with a line for each child, and there are also:
//
//	child N ...        any of the above, in a child
//	decide ACTION [N]  bilevel's supervisor answers
//	adopt [RESULTS]    the work of the child that is due is put to the parent's checks
//
// RESULTS are CHECK=OUTPUT for each check that fails, or "breach" or "setup". An
// output may be a metric's samples (9,11), tests passing (3/5) or a count. With
// "original" the failures are the second pass's; with "broke" a test has regressed.
// "flaky" marks the failures as such, and "doubt" makes a verdict doubtful. With
// "capped-judge=COST" the judge runs out of money.
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			want, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			got := replay(t, string(want))
			if *update {
				if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if got != string(want) {
				t.Errorf("the answers differ; see them with `go test ./internal/core/loop -update && git diff`:\n%s", got)
			}
		})
	}
}

func replay(t *testing.T, transcript string) string {
	var out strings.Builder
	var f *family
	for line := range strings.Lines(transcript) {
		if strings.HasPrefix(line, "    ") {
			continue
		}
		out.WriteString(line)
		if keys, ok := strings.CutPrefix(line, "=="); ok {
			f = &family{driver: newDriver(definition(t, keys))}
		} else if command, ok := strings.CutPrefix(line, "> "); ok {
			seen := len(f.New)
			f.play(t, strings.Fields(command))
			if f.Err() != nil {
				t.Fatalf("%s: %v", line, f.Err())
			}
			out.WriteString("    " + describe(f.driver, f.New[seen:]) + "\n" + f.describeChildren())
		}
	}
	return out.String()
}

func definition(t *testing.T, keys string) spec.Definition {
	def, err := spec.Parse("transcript", []byte("{"+keys+"}"))
	if err != nil {
		t.Fatal(err)
	}
	def.Goal = "Fix it"
	if def.Verify == nil {
		def.Verify = []spec.Check{{Run: "unit"}, {Run: "lint"}}
	}
	if !def.Agent.Named() {
		def.Agent.Run = "agent"
	}
	return def
}

type words []string

func (w words) value(key string) (string, bool) {
	for _, word := range w {
		if k, v, _ := strings.Cut(word, "="); k == key {
			return v, true
		}
	}
	return "", false
}

func (w words) has(key string) bool {
	_, ok := w.value(key)
	return ok
}

func (w words) verdict(s loop.State) (v verdict.Verdict) {
	if w.has("breach") {
		return verdict.Verdict{Breaches: []verdict.Breach{{Path: ".github/ci.yml", Rule: "is protected"}}}
	}
	if w.has("setup") {
		return verdict.Verdict{Setup: &verdict.Result{Name: "setup", Status: verdict.Failed}}
	}
	for _, c := range s.Def.Verify {
		r := w.result(c, s.BestVerdict().Result(c.Name))
		switch kind := c.Kind(); {
		case c.Local(), kind == spec.KindGitHub:
		case !v.NoFailures(), s.Baseline == nil && kind != spec.KindCI:
			r.Status = verdict.Skipped
		case kind == spec.KindJudge && (s.JudgeCap() == 0 || w.has("capped-judge")):
			text, _ := w.value("capped-judge")
			dollars, _ := strconv.ParseFloat(text, 64)
			r.Status, v.Unjudged, v.Spend.Reported = verdict.Skipped, true, spec.USD(dollars)
		case kind == spec.KindManual:
			r.Status = verdict.Asked
		case kind == spec.KindCI && s.Partial != nil:
			r = s.Partial.Verdict.Result(c.Name)
		case kind == spec.KindCI:
			r.Status = verdict.Pending
		}
		v.Results = append(v.Results, r)
	}
	if w.has("doubt") && v.NoFailures() {
		v = v.Doubted(verdict.Doubt{Kind: verdict.Settings})
	}
	return v
}

func (w words) result(c spec.Check, best verdict.Result) verdict.Result {
	r := verdict.Result{Name: c.Name, Status: verdict.Passed}
	printed, given := w.value(c.Name)
	var numbers []float64
	for _, text := range strings.FieldsFunc(printed, func(r rune) bool { return r == ',' || r == '/' }) {
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			numbers = append(numbers, n)
		}
	}
	failed := given
	switch {
	case c.Metric != nil && numbers != nil:
		r.Samples, failed = numbers, !verdict.Reaches(*c.Metric, best, numbers)
	case c.Kind() == spec.KindGitHub:
		r.Count, failed = new(int(numbers[0])), numbers[0] > 0
	case len(numbers) == 2:
		r.Tests = &verdict.Tests{Passed: int(numbers[0]), Failed: int(numbers[1] - numbers[0])}
		if w.has("broke") {
			r.Tests.Broke = []string{"TestOld"}
		}
	}
	if failed {
		r.Status, r.Fingerprint, r.Original = verdict.Failed, printed, w.has("original")
		if w.has("flaky") {
			r.Flake = &verdict.Flake{Runs: 20, Failures: 10}
		}
	}
	return r
}

func (w words) spend(d *driver) verdict.Spend {
	var cost *spec.USD
	if text, ok := w.value("cost"); ok {
		dollars, _ := strconv.ParseFloat(text, 64)
		cost = new(spec.USD(dollars))
	}
	text, _ := w.value("tokens")
	tokens, _ := strconv.Atoi(text)
	return verdict.SpendOf(d.Def.Agent, cost, tokens, d.UnknownCost())
}

func (f *family) play(t *testing.T, w words) {
	number, _ := strconv.Atoi(w[len(w)-1])
	switch w[0] {
	case "child":
		number, _ = strconv.Atoi(w[1])
		play(t, f.children[number-1], w[2:])
	case "decide":
		f.claim()
		f.Add(loop.Noted{Work: loop.Oversee, Decision: &loop.Decision{Action: loop.Action(w[1]), Child: number}}, loop.Settled{})
	case "adopt":
		due := f.Next(f.Now).(loop.Adopt).Child
		f.Add(loop.Adopted{Child: due, Commit: f.commit(f.children[due-1].Head().Tree)})
		play(t, f.driver, append(words{"verify"}, w[1:]...))
	default:
		play(t, f.driver, w)
	}
	// A parent records at once whatever takes no work.
	for seq := 0; f.Def.Supervises() && seq != f.Seq; {
		seq = f.Seq
		f.relate(t)
		if record, ok := f.Next(f.Now).(loop.Record); ok {
			f.Add(record.Events...)
		}
		f.conclude()
	}
}

func (f *family) describeChildren() (text string) {
	for i, child := range f.children {
		text += fmt.Sprintf("      child %d, %s: %s", i+1, child.Phase(), nextStep(child))
		if child.Undispatched() && child.Due(child.Now) {
			text += " (to be dispatched)"
		}
		if why := f.Children.List[i].Dropped; why != "" {
			text += "; dropped: " + why
		}
		text += "\n"
	}
	return text
}

func play(t *testing.T, d *driver, w words) {
	switch w[0] {
	case "sleep":
		pause, _ := time.ParseDuration(w[1])
		d.Now = d.Now.Add(pause)
		d.conclude()
	case "wake":
		head := verdict.Commit{SHA: d.Trigger}
		if w[1] != "same" {
			head = d.commit(w[1])
		}
		d.Add(d.Wake(head))
	case "ci":
		pending, _ := d.Pending()
		d.Add(loop.Reported{Result: w[1:].result(spec.Check{Name: pending.Name}, verdict.Result{})})
	case "approve", "reject":
		d.review(w[0] == "approve")
	case "cancel":
		d.Add(loop.Ended{Phase: loop.Cancelled, Reason: loop.ReasonCancelled})
	case "continue":
		more, _ := strconv.Atoi(w[len(w)-1])
		d.command(d.Continue("writer", more, ""))
	case "pause":
		d.command(loop.Paused{By: "writer"})
	case "resume":
		d.command(loop.Resumed{By: "writer"})
	case "force-pass":
		d.command(loop.Forced{By: "writer", Reason: "flaky"})
	case "set":
		if err := d.set(w[1], w[2]); err != nil {
			t.Fatal(err)
		}
	case "redefine":
		d.redefine(w[1])
	case "settle":
		d.settle(0)
	case "defer":
		d.Add(ledger.Daily{}.Defer(d.Now))
	case "base":
		if event, applies := d.Nudge(d.commit("base"), d.Now); applies {
			d.Add(event)
		}
		if head, due := d.NewBase(); due {
			d.Add(d.Looked(head, w.verdict(loop.State{Header: loop.Header{Def: d.Def}})))
		}
	case "deliver":
		d.deliver()
	case "move":
		d.move(w[1])
	default:
		if !d.claim() {
			t.Fatalf("%v: no work is due", w)
		}
		work(d, w)
	}
}

func work(d *driver, w words) {
	text, _ := w.value("took")
	took, _ := time.ParseDuration(text)
	switch w[0] {
	case "claim":
		return
	case "lost":
		d.Now = d.Now.Add(took)
		d.Add(d.Lose(d.Now))
		d.conclude()
		return
	case "fault":
		d.Add(d.FaultEvent(verdict.Fault{Permanent: w.has("permanent")}, w.spend(d), d.Now))
	case "review":
		reason, objects := w.value("objects")
		note := loop.Noted{Work: loop.Review, Opinion: d.Opine(!objects, reason, false), Spend: w.spend(d)}
		if w.has("silent") {
			note.Opinion, note.Failed = nil, "no answer"
		}
		d.Add(note)
	case "interrupt":
		d.Add(loop.Interrupted{Spend: w.spend(d)})
	case "attempt":
		attempt := loop.Executed{Attempt: d.Attempts + 1, Commit: d.commit(w[1]), TimedOut: w.has("timeout"), Spend: w.spend(d)}
		if w.has("blocked") {
			attempt.Blocked = "no database"
		}
		d.Add(attempt)
		fallthrough
	case "verify":
		if !w.has("unverified") {
			d.Add(d.Assess(w.verdict(d.State), d.Now))
		}
	}
	d.settle(took)
}

func describe(d *driver, events []loop.Event) string {
	var parts []string
	add := func(when bool, format string, args ...any) {
		if when {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	for _, e := range events {
		if v, ok := e.Payload.(loop.Verified); ok && v.Commit != d.Base.SHA {
			add(v.Outcome.Kept, "kept")
			add(!v.Outcome.Kept, "not kept")
			add(v.Outcome.Progress, "progress")
			add(len(v.Outcome.Worse) > 0, "worse: %v", v.Outcome.Worse)
			add(v.Outcome.Stall != "", "stall %d: %s", d.Stalls, v.Outcome.Stall)
		}
	}
	add(d.Spent().Charged() > 0, "charged %s", d.Spent().Charged())
	add(d.Signals.Errors > 0, "errors %d (%d in a row)", d.Signals.Errors, d.Signals.InARow)
	add(d.Signals.Timeouts > 0, "time-outs %d", d.Signals.Timeouts)
	return strings.TrimSpace(strings.Join(parts, ", ") + " → " + string(d.Phase()) + ": " + nextStep(d))
}

func nextStep(d *driver) string {
	switch step := d.Next(d.Now).(type) {
	case loop.Do:
		if step.Work != loop.Attempt {
			return string(step.Work)
		}
		cost, limit := d.Caps()
		return fmt.Sprintf("attempt %d on %s, within %s and %s", d.Attempts+1, d.Head().Tree, cost, limit)
	case loop.Wait:
		if step.Until.IsZero() {
			return "wait for " + string(step.For)
		}
		return fmt.Sprintf("wait for %s, %s", step.For, step.Until.Sub(d.Now))
	case loop.Deliver:
		return "deliver " + d.Head().Tree
	case loop.Adopt:
		return fmt.Sprintf("adopt child %d", step.Child)
	case loop.Busy:
		return "busy"
	default:
		return string(d.Reason())
	}
}
