package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// A ChildSummary is a child as programs read it.
type ChildSummary struct {
	ID       string      `json:"id"`
	Round    int         `json:"round"`
	Agent    string      `json:"agent"`
	Phase    loop.Phase  `json:"phase"`
	Reason   loop.Reason `json:"reason"`
	Attempts int         `json:"attempts"`
	Cost     *spec.USD   `json:"cost_usd"`
}

func childSummaries(s loop.State) (all []ChildSummary) {
	for _, c := range s.Children.List {
		all = append(all, ChildSummary{s.AddressOf(c.Number).ID, c.Round, agentOf(s, c), c.Phase, c.Reason, c.Attempts, charged(c.Spend)})
	}
	return all
}

func agentOf(s loop.State, c loop.Child) string { return c.Agent.Or(s.Def.Agent).String() }

// supervising is the title of a parent that has no commit of its own to verify.
func supervising(s loop.State) string {
	round := fmt.Sprintf("round %d of %d", len(s.Children.Rounds), s.RoundLimit())
	switch working := len(s.Working()); {
	case s.Open() != nil && s.Open().Child != 0:
		return fmt.Sprintf("Verifying the work of child %d", s.Open().Child)
	case s.Open() != nil:
		return "Verifying the work again"
	case working == 0:
		return "Deciding what the children do next"
	case s.Def.Supervise.Mode == spec.Evolve:
		return fmt.Sprintf("%s at work, in %s", children(working), round)
	default:
		return children(working) + " at work"
	}
}

func children(n int) string {
	if n == 1 {
		return "1 child"
	}
	return fmt.Sprintf("%d children", n)
}

// childStatus describes a child's state, and what the parent did with its work.
func (code style) childStatus(s loop.State, c loop.Child) string {
	text := "stopped: " + reasons[c.Reason]
	switch {
	case c.Dropped != "":
		return "dropped: " + c.Dropped
	case c.Waiting == loop.ForMoney:
		return "waits for daily-cost"
	case !c.Resting():
		return "at work"
	case c.Phase == loop.Cancelled:
		return "cancelled"
	case c.Phase == loop.Done:
		text = "done"
	case c.Reason == loop.ReasonAttempts, c.Reason == loop.ReasonCost, c.Reason == loop.ReasonTokens, c.Reason == loop.ReasonTime:
		text = fmt.Sprintf("stopped: its share of %s is spent", c.Reason)
	}
	if c.Detail != "" {
		text += ", " + code(spec.Headline(c.Detail, 120))
	}
	switch t := s.TrialOf(c.Number); {
	case t == nil, t.Verdict == nil:
		return text
	case !t.Outcome.Kept:
		return text + "; not kept"
	case s.Def.Supervise.Mode == spec.Evolve:
		return text + "; merged"
	default:
		return text + "; kept"
	}
}

func (code style) child(s loop.State, c loop.Child) string {
	text := fmt.Sprintf("%s by %s: %s · %d of %s · %s", code(s.AddressOf(c.Number).ID), code(spec.Headline(agentOf(s, c), 30)),
		code.childStatus(s, c), c.Attempts, Count(c.Limits.Attempts, "attempt"), Cost(c.Spend))
	if c.Direction != "" {
		text += " · told " + code.quoted()(spec.Headline(c.Direction, 100))
	}
	return text
}

// tree lists the latest children, grouped by round under evolve.
func (code style) tree(s loop.State) string {
	all, mode := s.Children.List, s.Def.Supervise.Mode
	var b strings.Builder
	if hidden := len(all) - reportRows; hidden > 0 {
		fmt.Fprintf(&b, "- %d earlier\n", hidden)
		all = all[hidden:]
	}
	for i, c := range all {
		if mode != spec.Evolve {
			b.WriteString("- " + code.child(s, c) + "\n")
			continue
		}
		if i == 0 || all[i-1].Round != c.Round {
			fmt.Fprintf(&b, "- Round %d%s\n", c.Round, met(s.Children.Rounds[c.Round-1]))
		}
		b.WriteString("  - " + code.child(s, c) + "\n")
	}
	return b.String()
}

// Tree lists a parent's latest children, in Markdown.
func Tree(s loop.State) string { return style(markdown.Code).tree(s) }

func met(r loop.Round) string {
	if r.Ended == nil {
		return ""
	}
	return fmt.Sprintf(": %.0f%% of the goal is met", 100*r.Ended.Met)
}

// family shows a parent's children under a heading, or names a child's parent.
func (code style) family(s loop.State, heading string) string {
	switch {
	case s.IsItem():
		return fmt.Sprintf("This is the item %s of %s, which delivers the result and takes all commands.\n", code(spec.Headline(s.Origin.Parent.Item, 120)), code(s.Root().String()))
	case s.IsChild():
		return fmt.Sprintf("This is a child of %s, which delivers the result and takes all commands.\n", code(s.Root().String()))
	case len(s.Children.List) == 0, s.IsCampaign():
		return ""
	default:
		return fmt.Sprintf(heading, s.Def.Supervise.Mode) + code.tree(s)
	}
}

// Decision puts a supervisor's answer in words.
func Decision(s loop.State, d loop.Decision) string {
	var b strings.Builder
	if d.Action == "" {
		b.WriteString(d.Gap + "\n")
		for i, p := range d.Parts {
			fmt.Fprintf(&b, "\n%d. %s", i+1, p.Goal)
			if len(p.Checks) > 0 {
				b.WriteString(" (to pass: " + style(plain).list(p.Checks, 2, len(p.Checks)) + ")")
			}
		}
		return b.String()
	}
	b.WriteString(string(d.Action))
	if d.Action != loop.Spawn && d.Action != loop.Finish {
		b.WriteString(" " + s.AddressOf(d.Child).ID)
	}
	for _, part := range [][2]string{{": ", d.Reason}, {"\nAgent: ", d.Agent}, {"\nGuidance: ", d.Guidance}} {
		if part[1] != "" {
			b.WriteString(part[0] + part[1])
		}
	}
	return b.String()
}

// Rounds shows the supervisor's latest notes, in about limit bytes.
func Rounds(s loop.State, limit int) string {
	const most = 4
	notes := slices.DeleteFunc(slices.Clone(s.Notes), func(n loop.Note) bool { return !n.Work.Supervisory() || n.Failed != "" })
	var b strings.Builder
	shown, rest := latest(notes, most, "note")
	b.WriteString(notShown(rest))
	for _, n := range shown {
		fmt.Fprintf(&b, "%s%s:\n\n%s\n", markdown.Code(string(n.Work)), gated(n), Opening(n.Text, limit/most))
	}
	return strings.TrimSpace(b.String())
}

// Histories describes a supervisor's latest children in about limit bytes, and always every child that is still
// running.
func Histories(s loop.State, states []loop.State, limit int) string {
	const most = 8
	var shown []loop.Child
	for i, c := range s.Children.List {
		if !c.Resting() || i >= len(states)-most {
			shown = append(shown, c)
		}
	}
	var b strings.Builder
	for _, c := range shown {
		child, room := states[c.Number-1], limit/len(shown)
		fmt.Fprintf(&b, "## Child %d\n\n%s\n\n", c.Number, style(markdown.Code).child(s, c))
		if t := s.TrialOf(c.Number); t != nil {
			b.WriteString("Put to the run's own checks: " + Outcome(*t) + ".\n\n")
		}
		if c.Dropped == "" && child.Attempts > 0 {
			b.WriteString(Memory(child, room/2) + "\n\n" + Failures(child.BestVerdict(), room/4) + "\n\n")
		}
	}
	return strings.TrimSpace(b.String())
}
