package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// goalHint ends the reply to an unknown command, which may have been meant as a goal.
const goalHint = "For a goal that starts like a command, write `/loop -- GOAL`."

// A HelpRow is a row of the table in Help. Each form is what follows /loop.
type HelpRow struct {
	Forms  []string
	Effect string
}

// Help lists the commands, and the loops that are defined.
func Help(rows []HelpRow, names []string) string {
	text := "looptick keeps an agent working on this pull request or issue until the checks pass, and pushes only what it has verified.\n\n" +
		"| Comment | Effect |\n|---|---|\n" +
		"| `/loop GOAL` | starts a loop with the default agent and checks |\n" +
		"| `/loop NAME [GOAL]` | starts the loop in `.github/loops/NAME.yml` |\n"
	for _, row := range rows {
		text += "| `/loop " + strings.Join(row.Forms, "`, `/loop ") + "` | " + row.Effect + " |\n"
	}
	text += "\nTo speak to another loop, put its name after the command: `/loop status NAME`. "
	if len(names) > 0 {
		text += "Defined loops: " + style(markdown.Code).list(names, 30, len(names)) + ".\n\n"
	}
	return text + goalHint
}

// Declined answers a command that changed nothing.
func Declined(reason string) string {
	if !strings.HasSuffix(reason, "?") {
		reason += "."
	}
	return fmt.Sprintf("Nothing was changed: %s\n\n`/loop help` lists the commands. %s", markdown.Sentence(reason, 1000), goalHint)
}

// Failed answers a command that could not be carried out.
func Failed(cause string) string {
	return "looptick could not do that, and spent nothing on it:\n\n" + markdown.Block(cause, 4000)
}

// Answer says briefly where a run stands, and points to its sticky comment.
func (r Reader) Answer(s loop.State, now time.Time) string {
	return Brief(s, now) + "\n" + spentLine(s) + "\n\n" + r.footer(s)
}

func (r Reader) footer(s loop.State) string {
	text := markdown.Code(s.Name())
	if s.Sticky.ID != 0 {
		text += fmt.Sprintf(" · [full report](%s/issues/%d#issuecomment-%d)", r.Repository, s.Origin.Thread(), s.Sticky.ID)
	}
	return text + r.links(s)
}

// Confirmation is the reply to a comment whose command was applied, and left the run as s.
func (r Reader) Confirmation(verb string, s loop.State, log []loop.Event) string {
	return style(markdown.Code).confirmation(verb, s, log) + "\n\n<sub>" + r.footer(s) + "</sub>"
}

// Confirmation is the answer to a command in a terminal.
func Confirmation(verb string, s loop.State, log []loop.Event) string {
	return style(plain).confirmation(verb, s, log)
}

// lastSteering returns the last event that approve, reject, set or a retry of failed items added.
func lastSteering(log []loop.Event) loop.Payload {
	for _, e := range slices.Backward(log) {
		switch p := e.Payload.(type) {
		case loop.Gated, loop.Reviewed, loop.Accepted, loop.Changed, loop.Requeued:
			return p
		case loop.Handed:
			if p.By != "" {
				return p
			}
		}
	}
	return nil
}

func (code style) confirmation(verb string, s loop.State, log []loop.Event) string {
	name, waits := code(s.Name()), ""
	if s.Phase() == loop.Escalated {
		waits = fmt.Sprintf(" It still waits for %s.", code.quoted()("continue"))
	}
	gate, gated := lastSteering(log).(loop.Gated)
	hand, handed := lastSteering(log).(loop.Handed)
	_, requeued := lastSteering(log).(loop.Requeued)
	switch {
	case verb == "retry" && requeued:
		return fmt.Sprintf("Queued: %s tries its failed items again.", name) + waits
	case verb == "continue" && s.IsCampaign():
		return fmt.Sprintf("Continued: %s carries on, with a limit of %s for all items.", name, s.CampaignCost())
	case verb == "approve" && gated:
		return fmt.Sprintf("Approved: %s goes on past its %s stage.", name, gate.Stage)
	case verb == "reject" && gated:
		return fmt.Sprintf("Rejected: %s does its %s stage again, with your reason.", name, gate.Stage)
	case verb == "set" && handed:
		return fmt.Sprintf("Changed: %s takes %s over from %s, with its history.", code.quoted()(hand.To.String()), name, code.quoted()(hand.From)) + waits
	case verb == "council":
		return fmt.Sprintf("Called: the council reads the evidence of %s, for at most %s, and adds its advice to the report.", name, s.CouncilLeft())
	case verb == "plan" && s.Waiting(s.Updated).For == loop.ForReview:
		return fmt.Sprintf("Noted: %s still waits for a review, and plans again with your feedback if you reject the change.", name)
	case verb == "plan" && s.Ending != nil:
		return fmt.Sprintf("Noted: the plan of %s is revised by your feedback. The run still waits for your answer.", name)
	case verb == "plan":
		return fmt.Sprintf("Noted: %s plans again before its next attempt, with your feedback.", name) + waits
	case verb == "continue" && s.Request != nil:
		return fmt.Sprintf("Continued: %s waits for a runner again.", name)
	case verb == "continue":
		return fmt.Sprintf("Continued: %s has %s left, and %s.", name, Count(s.Left().Attempts, "attempt"), s.Left().Cost)
	case verb == "retry" && s.Def.Agent.Named():
		// The last run may have had a free agent from a flag.
		return fmt.Sprintf("Started over: %s runs by today's definition, with %s.", name, code(s.Def.Agent.Use))
	case verb == "retry":
		return fmt.Sprintf("Started over: %s runs by today's definition.", name)
	case verb == "force-pass" && s.Delivery == nil && !s.Undelivered():
		return fmt.Sprintf("Forced: %s ends, and is shown as not verified. It has no work to deliver.", name)
	case verb == "force-pass":
		return fmt.Sprintf("Forced: the best work of %s is delivered, and is shown as not verified.", name)
	case verb == "pause":
		return fmt.Sprintf("Paused: %s finishes the work under way, and starts no more until it is resumed.", name)
	case verb == "resume":
		return fmt.Sprintf("Resumed: %s carries on.", name)
	case verb == "approve":
		return fmt.Sprintf("Approved: %s goes on to deliver the change.", name)
	case verb == "reject":
		return fmt.Sprintf("Rejected: the agent of %s gets your reason, if an attempt is left.", name)
	case verb == "set" && s.Changed != nil:
		return code.changed(name, *s.Changed) + waits
	default:
		return fmt.Sprintf("Cancelled: %s spends no more.", name)
	}
}

func (code style) changed(name string, c loop.Changed) string {
	before, after := c.Before.Limits, c.After.Limits
	if c.Key != "definition" && c.After.IsCampaign() {
		return fmt.Sprintf("Changed: %s for each item of %s was %s, and is now %s. The limit on the whole, %s, is as it was.",
			code(c.Key), name, before.Value(c.Key), after.Value(c.Key), code("each.cost"))
	} else if c.Key != "definition" {
		return fmt.Sprintf("Changed: %s of %s was %s, and is now %s.", code(c.Key), name, before.Value(c.Key), after.Value(c.Key))
	}
	text := fmt.Sprintf("Changed: %s now runs by today's definition.", name)
	// The file's limits also replace what `continue` and `set` granted.
	for _, key := range before.Differences(after) {
		text += fmt.Sprintf(" %s was %s, and is now %s.", code("limits."+key), before.Value(key), after.Value(key))
	}
	if !c.Before.JudgesAs(c.After) {
		text += " No earlier verdict stands, so the checks run again."
	}
	return text
}
