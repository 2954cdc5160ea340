package agent

import (
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A ThreadAnswer is what the agent's summary says of one review thread.
type ThreadAnswer struct {
	Thread  int
	Changed bool
	Text    string
}

// A model may put the line in a list, or make its start bold.
var threadLine = lazyregexp.MustCompile(`(?im)^[\s*_>#-]*THREAD (\d{1,3})[\s*_:]+(UN)?CHANGED\b[*_:. \t-]*(.*)$`)

// threadAnswers takes the answers out of a summary.
func threadAnswers(summary string, clean func(string) string) (rest string, answers []ThreadAnswer) {
	for _, m := range threadLine.FindAllStringSubmatch(summary, 200) {
		number, _ := strconv.Atoi(m[1])
		answers = append(answers, ThreadAnswer{number, m[2] == "", clean(strings.TrimSpace(m[3]))})
	}
	if answers == nil {
		return summary, nil
	}
	return strings.TrimSpace(threadLine.ReplaceAllString(summary, "")), answers
}
