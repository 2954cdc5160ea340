package prompt

import "github.com/looptick/looptick/internal/agent"

// A Convention shows an agent how the repository's people present a change.
type Convention struct {
	Subjects string // of recent commits, one a line
	// Template is the repository's pull request template. It has no path if there is none, or the run opens no pull request.
	Template agent.Document
}
