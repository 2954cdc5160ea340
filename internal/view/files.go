package view

import "github.com/looptick/looptick/internal/core/loop"

// These views are stored beside a run's events.
const (
	HistoryFile = "history.md"
	ChartFile   = "chart.svg"
)

// Files returns those views, for the store to keep up to date.
func Files() []File {
	return []File{{Name: HistoryFile, Render: History}, {Name: ChartFile, Render: Chart}}
}

// PatchFile holds a run's best work, beside its events.
const PatchFile = "best.patch"

// A File is rendered from a run's state, and stored beside its events.
type File struct {
	Name   string
	Render func(loop.State) string // "" for no file
}
