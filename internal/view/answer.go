package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/loop"
)

// goalHint ends the answer to a word that may have been meant as the start of a goal.
const goalHint = "For a goal that starts like a command, write `/loop -- GOAL`."

// Help lists the commands, and the loops that are defined.
func Help(names []string) string {
	text := "looptick keeps an agent working on this pull request until the checks pass, and pushes only what it has verified.\n\n" +
		"| Comment | Effect |\n|---|---|\n" +
		"| `/loop GOAL` | starts a loop with the default agent and checks |\n" +
		"| `/loop NAME [GOAL]` | starts the loop in `.github/loops/NAME.yml` |\n" +
		"| `/loop status` | says where the loop stands |\n" +
		"| `/loop approve`, `/loop reject REASON` | answers a loop that waits for a review |\n" +
		"| `/loop continue [N] [GUIDANCE]` | gives an escalated loop N more attempts |\n" +
		"| `/loop retry [GOAL]` | cancels it, and starts again from today's definition |\n" +
		"| `/loop force-pass REASON` | delivers its best work, unverified, in your name |\n" +
		"| `/loop pause`, `/loop resume` | holds it, and lets it go on |\n" +
		"| `/loop set KEY VALUE`, `/loop set definition` | changes a limit, or takes up the file as it is now |\n" +
		"| `/loop cancel` | ends it |\n" +
		"| `/loop help` | shows this |\n\n"
	if len(names) > 0 {
		text += "Defined loops: " + style(Code).list(names, 30, len(names)) + ".\n\n"
	}
	return text + goalHint
}

// Declined answers a command that changed nothing.
func Declined(reason string) string {
	if !strings.HasSuffix(reason, "?") {
		reason += "."
	}
	return fmt.Sprintf("Nothing was changed: %s\n\n`/loop help` lists the commands. %s", inertKeepingCode(reason), goalHint)
}

// Failed answers a command that could not be carried out.
func Failed(cause string) string {
	return "looptick could not do that, and spent nothing on it:\n\n" + Block(cause, 4000)
}

// inertKeepingCode is prose for a sentence of ours that has code spans.
func inertKeepingCode(text string) string {
	parts := strings.Split(oneLine(text, 1000), "`")
	for i, part := range parts {
		if i%2 == 1 && part != "" {
			parts[i] = Code(part)
		} else {
			parts[i] = inertProse.Replace(part)
		}
	}
	return strings.Join(parts, "")
}

// Answer says briefly where a run stands, and points to its sticky comment.
func (r Reader) Answer(s loop.State, now time.Time) string {
	text := Brief(s, now) + "\n" + spentLine(s) + "\n\n" + Code(s.Name())
	if s.Sticky.ID != 0 {
		text += fmt.Sprintf(" · [full report](%s/pull/%d#issuecomment-%d)", r.Repository, s.Origin.PR, s.Sticky.ID)
	}
	return text + r.links(s)
}
