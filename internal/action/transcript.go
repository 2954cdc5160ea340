package action

import (
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/view"
)

// transcript folds what an agent said and did into the job's log.
func (l *runnerLog) transcript(_ loop.State, attempt int, text string) {
	if text = strings.TrimRight(l.secrets.Redact(text), "\n"); text == "" {
		text = view.EmptyTranscript
	}
	l.runner.Group(view.TranscriptTitle(attempt))
	l.Note(text)
	l.runner.EndGroup()
}
