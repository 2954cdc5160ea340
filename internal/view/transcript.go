package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
)

// EmptyTranscript stands for the transcript of a silent agent.
const EmptyTranscript = "(The agent printed nothing.)"

// TranscriptTitle heads an attempt's transcript.
func TranscriptTitle(attempt int) string { return fmt.Sprintf("Transcript of attempt %d", attempt) }

// LogAddress returns the page of a workflow run, given that of its repository.
func LogAddress(repository string, h loop.Holder) string {
	return fmt.Sprintf("%s/actions/runs/%d/attempts/%d", repository, h.WorkflowRun, max(h.RunAttempt, 1))
}

// transcriptLinks links the logs that hold the transcripts of the latest attempts.
func (r Reader) transcriptLinks(s loop.State) string {
	const most = 5
	trials := slices.DeleteFunc(slices.Clone(s.Trials), func(t loop.Trial) bool { return t.Holder.WorkflowRun == 0 })
	var links []string
	shown, rest := latest(trials, most, "one")
	for _, t := range shown {
		links = append(links, fmt.Sprintf("[%d](%s)", t.Attempt, LogAddress(r.Repository, t.Holder)))
	}
	if links == nil {
		return ""
	}
	if rest != "" {
		links[len(links)-1] += " (and " + rest + ", not linked)"
	}
	return " · transcript of attempt " + strings.Join(links, ", ")
}
