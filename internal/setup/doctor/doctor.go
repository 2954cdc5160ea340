// Package doctor finds what would keep loops from running in a repository on
// GitHub, and says how to fix each. It changes nothing.
package doctor

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/view"
)

// A Repository is the default branch of the repository that is being checked.
type Repository struct {
	Branch string
	Files  fs.FS
	// Catalog has every definition, and Loops those that can be used.
	Catalog spec.Catalog
	Loops   []scaffold.Loop
	// Invalid are the definitions that cannot be used.
	Invalid []error
}

type findings struct{ view.Findings }

func (all *findings) add(level view.Level, topic, format string, args ...any) {
	all.Findings = append(all.Findings, view.Finding{Level: level, Topic: topic, Text: fmt.Sprintf(format, args...)})
}

// FileFindings returns what the definitions and the workflows lack.
func (p Repository) FileFindings() view.Findings {
	var all findings
	for _, err := range p.Invalid {
		all.add(view.Problem, "definition", "%v", err)
	}
	if len(p.Invalid) == 0 && len(p.Loops) > 0 {
		all.add(view.OK, "definitions", "%d valid", len(p.Loops))
	}
	workflows := scaffold.Workflows(p.Files)
	if len(workflows) == 0 {
		all.add(view.Problem, "workflow", "none runs looptick; `looptick init` writes one")
		return all.Findings
	}
	served, unserved := scaffold.Served(workflows, p.Catalog, p.Loops)
	gaps := slices.Concat(scaffold.Gaps(workflows, p.Loops, p.Branch), unserved, scaffold.ToolchainGaps(p.Files, workflows, served))
	for _, gap := range gaps {
		level := view.Problem
		if gap.Tolerable {
			level = view.Note
		}
		all.add(level, gap.File, "%s", gap.Text)
	}
	if len(gaps) == 0 {
		all.add(view.OK, workflows[0].File, "has the triggers, permissions and variables that the loops need")
		for _, text := range []string{scaffold.UnheardApprovals(workflows), scaffold.UnheardKeeping(workflows)} {
			if text != "" {
				all.add(view.Note, workflows[0].File, "%s", text)
			}
		}
	}
	return all.Findings
}
