// Package harness decides which parts of an attempt are tests or their
// harness, and which are the work. It does no I/O.
package harness

import (
	"maps"
	"slices"
)

// Command is a check's shell command.
type Command struct {
	Script, Dir string
	// Measures says that the command's output is a metric.
	Measures bool
}

// Reset puts one path back for the second pass.
type Reset struct {
	Path string
	// Rule completes a sentence that starts with the path.
	Rule string
	// Content is the attempt's file with only its testing parts put back.
	// If it is nil, the path goes back to base, or away if it is new.
	Content []byte
}

// Cheat is a change that fixes nothing.
type Cheat struct {
	Description string
	// Files has the new content of each path; nil deletes it.
	Files map[string][]byte
}

// Harness is what stands between the checks and the work in a starting commit.
type Harness struct {
	base  Tree
	paths []string
	dirs  set
}

// Find looks for the harness of checks in base.
func Find(base Tree, checks []Command, setup []string) *Harness {
	return &Harness{base: base, paths: slices.Sorted(maps.Keys(base.Files))}
}

// Resets lists what to put back of the changed paths.
func (h *Harness) Resets(attempt Tree, changed []string) []Reset {
	var resets []Reset
	for _, p := range changed {
		if rule := h.byName(attempt, p); rule != "" {
			resets = append(resets, Reset{Path: p, Rule: rule})
		}
	}
	return resets
}

// Disarm turns new successful exits in the work into failing ones.
func (h *Harness) Disarm(attempt Tree, changed []string) []Reset { return nil }

// Fixed reports whether path is a base test, fixture or harness script.
func (h *Harness) Fixed(path string) bool { return h.base.has(path) && testRule(path) != "" }

// Sabotage returns scripted cheats on this repository.
func (h *Harness) Sabotage() []Cheat { return nil }
