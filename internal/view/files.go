package view

import "github.com/looptick/looptick/internal/engine/store"

// The views that lie beside a run's events.
const (
	HistoryFile = "history.md"
	ChartFile   = "chart.svg"
)

// Files returns those views, for the store to keep up to date.
func Files() []store.View {
	return []store.View{{File: HistoryFile, Render: History}, {File: ChartFile, Render: Chart}}
}
