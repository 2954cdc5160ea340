package prompt

import (
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
)

// TaskText is TaskOf for the templates.
func (b Brief) TaskText() string { return TaskOf(b.State) }

// TaskOf returns the part of a prompt that says what GitHub has given a run to do, or "". It is for the agent, a judge
// and the reviewer alike.
func TaskOf(s loop.State) string {
	if s.Task == nil {
		return ""
	}
	var b strings.Builder
	// The template reads only fields, and a test renders each kind of task.
	_ = templates().ExecuteTemplate(&b, "keep.md.tmpl", struct {
		loop.State
		// CI may run the same tests as a quiet check, or hidden ones, and print what the agent must not see.
		ShowsLogs bool
	}{s, len(s.Def.Hide) == 0 && !slices.ContainsFunc(s.Def.Verify, func(c spec.Check) bool { return c.Quiet })})
	return strings.TrimRight(b.String(), "\n")
}
