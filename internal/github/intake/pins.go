package intake

import (
	"strings"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A flag's value is quoted text, a number, or the text up to the next flag or the end of the line.
var (
	pinFlag  = lazyregexp.MustCompile(`(?:^|\s)(?:--|—)(verify|attempts)(?:[= \t]+|$)`)
	pinValue = lazyregexp.MustCompile("^(?:\"([^\"]*)\"|'([^']*)'|`([^`]*)`|“([^”]*)”|‘([^’]*)’|(\\d+))(?:\\s|$)|^(.*)")
)

// readPins separates the --verify and --attempts flags of `/loop suggest` from the task.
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
