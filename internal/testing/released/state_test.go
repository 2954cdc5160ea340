package released_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// TestStates prints, under each event, the facts that it changed.
func TestStates(t *testing.T) {
	compareEach(t, ".states", func(t *testing.T, file string) string {
		var b strings.Builder
		var before facts
		for _, m := range replay(t, file) {
			fmt.Fprintf(&b, "%d %s\n", m.event.Seq, loop.TypeOf(m.event.Payload))
			after := describe(m.state, m.event.At)
			for _, label := range slices.Sorted(maps.Keys(before)) {
				if after[label] == "" {
					fmt.Fprintf(&b, "\tno %s\n", label)
				}
			}
			for _, label := range slices.Sorted(maps.Keys(after)) {
				if after[label] != before[label] {
					fmt.Fprintf(&b, "\t%s: %s\n", label, after[label])
				}
			}
			before = after
		}
		return b.String()
	})
}

// facts are a state in words, by label.
type facts map[string]string

func (f facts) add(label string, pairs ...any) {
	if text := words(pairs...); text != "" {
		f[label] = text
	}
}

// describe is the only place that knows how a state is laid out. It names every
// value itself, so that moving or renaming a field changes this function and no
// stored text, and a new field changes neither.
func describe(s loop.State, now time.Time) facts {
	f := facts{"next": step(s.Next(now))}
	if later := step(s.Next(now.AddDate(1, 0, 0))); later != f["next"] {
		f["next in a year"] = later
	}
	f.add("run", "", s.Name(), "by", s.Origin.By, "pull", s.Origin.PR, "issue", s.Origin.Issue, "branch", s.Origin.Branch, "requested", s.Request != nil)
	f.add("phase", "", s.Phase(), "reason", s.Reason())
	f.add("live", "", s.Live())
	f.add("goal", "", s.Def.Goal, "criteria", s.Criteria())
	f.add("limits", "", limits(s.Def.Limits))
	f.add("agent", "", s.Executor().String())
	f.add("stage", "", s.Doing())
	f.add("attempts", "", s.Attempts)
	f.add("stalls", "", s.Stalls)
	f.add("spend", "", spend(s.Spent()))
	left := s.Left()
	f.add("left", "attempts", left.Attempts, "cost", left.Cost, "tokens", left.Tokens, "time", left.Time.Std())
	f.add("errors", "all", s.Signals.Errors, "in-a-row", s.Signals.InARow, "timeouts", s.Signals.Timeouts, "retry", s.RetryAt)

	f.add("base", "", short(s.Base.SHA))
	f.add("baseline", "", describeVerdict(s.Baseline))
	for i, t := range s.Trials {
		f.add(fmt.Sprint("trial ", i+1), "", short(t.Commit.SHA), "attempt", t.Attempt, "child", t.Child, "seed", t.Seed, "moved", t.Moved,
			"redefined", t.Redefined, "accepted-by", t.AcceptedBy, "blocked", t.Blocked, "verdict", describeVerdict(t.Verdict),
			"kept", t.Outcome.Kept, "progress", t.Outcome.Progress, "stall", t.Outcome.Stall, "reviewed", t.Review != nil, "rejected", t.Rejected())
	}
	if t := s.Best(); t != nil {
		f.add("best", "", short(t.Commit.SHA), "undelivered", s.Undelivered())
	}
	if t := s.Open(); t != nil {
		f.add("open trial", "", short(t.Commit.SHA))
	}
	if r, waits := s.Pending(); waits {
		f.add("pending check", "", r.Name)
	}
	if c, moved := s.NewBase(); moved {
		f.add("new base", "", short(c.SHA))
	}
	if l := s.Lease; l != nil {
		f.add("lease", "", l.Work, "id", l.ID, "until", l.Deadline, "charge", l.Charge, "unwanted", s.LeaseObsolete())
	}
	if d := s.Delivery; d != nil {
		f.add("delivery", "", short(d.Commit), "branch", d.Branch)
	}
	if e := s.Ending; e != nil {
		f.add("ending", "by", e.By, "detail", e.Detail)
	}
	f.add("trigger", "", short(s.Trigger))

	f.add("guidance", "", s.Guidance)
	f.add("people", "paused-by", s.PausedBy, "forced", s.Forced != nil, "redo", s.Redo, "insisted", s.RetryRefusedPush, "feedback", s.Feedback)
	for i, n := range s.Notes {
		f.add(fmt.Sprint("note ", i+1), "", n.Work, "attempt", n.Attempt, "", n.Text, "failed", n.Failed, "gated", n.Gate != nil, "rejected", n.Rejected())
	}
	if t := s.Taught; t != nil {
		f.add("lessons", "", len(t.Lessons), "branch", t.Branch, "pull", s.LessonsPull.Number)
	}

	for i, r := range s.Children.Rounds {
		f.add(fmt.Sprint("round ", i+1), "open", r.Ended == nil, "ended", r.Ended != nil, "finish", r.Finish)
	}
	for _, c := range s.Children.List {
		f.add(fmt.Sprint("child ", c.Number), "round", c.Round, "phase", c.Phase, "reason", c.Reason, "attempts", c.Attempts,
			"spend", spend(c.Spend), "work", short(c.Work.SHA), "passing", c.Passing, "resting", c.Resting(), "dropped", c.Dropped)
	}
	f.add("orders", "seed", short(s.Seed.SHA), "direction", s.Direction, "conflict", s.Conflict, "spurned", s.SentBack())

	f.add("shown", "", s.Shown())
	f.add("comment", "", s.Sticky.ID, "claimed", s.Sticky.Claim != nil, "gone", s.Sticky.Gone)
	f.add("issue", "", s.Issue.Number, "claimed", s.Issue.Claim != nil, "open", s.Issue.Open, "off", s.Issue.Off, "needed", s.NeedsIssue())
	f.add("pull request", "", s.Pull.Number, "refused", s.Pull.Refused, "needed", s.NeedsPull())
	f.add("dispatch", "position", s.Arming().Position, "tries", s.Arming().Tries)
	return f
}

func step(next loop.Step) string {
	switch n := next.(type) {
	case loop.Rest:
		return "rest"
	case loop.Busy:
		return "busy"
	case loop.Wait:
		return words("wait for", n.For, "until", n.Until)
	case loop.Do:
		return words("do", n.Work)
	case loop.Deliver:
		return "deliver"
	case loop.Hand:
		return words("hand to", n.Handed.To.String(), "reason", n.Handed.Reason)
	case loop.Record:
		var events []string
		for _, p := range n.Events {
			events = append(events, strings.TrimSpace(loop.TypeOf(p)+" "+recorded(p)))
		}
		return "record " + strings.Join(events, "; ")
	case loop.Adopt:
		return words("adopt child", n.Child)
	case loop.ProposeLessons:
		return "teach"
	case loop.End:
		return words("end", n.Ended.Phase, "reason", n.Ended.Reason, "by", n.Ended.By, "detail", n.Ended.Detail)
	default:
		return "a step that no release had"
	}
}

func recorded(event loop.Payload) string {
	switch p := event.(type) {
	case loop.Spawned:
		return words("", p.Agent.String(), "direction", p.Direction, "needs", p.Needs, "limits", limits(p.Limits))
	case loop.Directed:
		return words("child", p.Child, "direction", p.Direction, "limits", limits(p.Limits))
	case loop.Dropped:
		return words("child", p.Child, "why", p.Why)
	case loop.RoundEnded:
		return words("met", p.Met, "gain", p.Gain)
	default:
		return ""
	}
}

// A phrase is already in words, and is not quoted again.
type phrase string

func limits(l spec.Limits) phrase {
	return group("attempts", l.Attempts, "stall", l.Stall, "errors", l.Errors, "cost", l.Cost, "attempt-cost", l.AttemptCost,
		"tokens", l.Tokens, "time", l.Time.Std(), "attempt-time", l.AttemptTime.Std(), "then", l.Then)
}

func spend(s verdict.Spend) phrase {
	return group("reported", s.Reported, "assumed", s.Assumed, "unknown", s.Unknown, "tokens", s.Tokens)
}

func describeVerdict(v *verdict.Verdict) phrase {
	if v == nil {
		return ""
	}
	pairs := []any{"breaches", len(v.Breaches), "setup-failed", v.Setup != nil, "green", v.Green(), "contested", v.FailsOnlyOriginalTests()}
	for _, r := range v.Results {
		pairs = append(pairs, "", r.Status)
	}
	return group(pairs...)
}

func group(pairs ...any) phrase {
	if text := words(pairs...); text != "" {
		return phrase("(" + text + ")")
	}
	return ""
}

func short(sha string) phrase { return phrase(sha[:min(7, len(sha))]) }

// words joins names and values, and leaves out what is zero. It goes by a value's
// kind and not its String method, whose wording is free to change.
func words(pairs ...any) string {
	var parts []string
	for pair := range slices.Chunk(pairs, 2) {
		name, value := pair[0].(string), reflect.ValueOf(pair[1])
		if value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0 {
			continue
		}
		var text string
		switch v := pair[1].(type) {
		case bool:
			text = map[bool]string{true: "yes"}[name == ""]
		case string, []string:
			text = fmt.Sprintf("%.60q", v)
		case time.Time:
			text = v.UTC().Format("01-02T15:04:05")
		case time.Duration:
			text = v.String()
		default:
			text = plain(value)
		}
		parts = append(parts, strings.TrimSpace(name+" "+text))
	}
	return strings.Join(parts, ", ")
}

func plain(v reflect.Value) string {
	switch {
	case v.CanInt():
		return fmt.Sprint(v.Int())
	case v.CanFloat():
		return fmt.Sprint(v.Float())
	default:
		return v.String()
	}
}
