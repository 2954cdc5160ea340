package intake

import (
	"strings"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A pin's value is in quotes, or a number, or else up to the next flag or the line's end.
var (
	pinFlag  = lazyregexp.MustCompile(`(?:^|\s)(?:--|—)(verify|attempts)(?:[= \t]+|$)`)
	pinValue = lazyregexp.MustCompile("^(?:\"([^\"]*)\"|'([^']*)'|`([^`]*)`|“([^”]*)”|‘([^’]*)’|(\\d+))(?:\\s|$)|^(.*)")
)

// readPins takes suggest's flags out of a task.
func readPins(text string) (task string, pins advise.Pins) {
	flags := pinFlag.FindAllStringSubmatch(text, -1)
	parts := pinFlag.Split(text, -1)
	task = parts[0]
	for i, part := range parts[1:] {
		m := pinValue.FindStringSubmatch(part)
		if value := strings.Join(m[1:], ""); flags[i][1] == "verify" {
			pins.Verify = append(pins.Verify, value)
		} else {
			pins.Attempts = value
		}
		task += " " + part[len(m[0]):]
	}
	return strings.TrimSpace(task), pins
}
