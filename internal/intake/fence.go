package intake

import (
	"strings"

	"github.com/looptick/looptick/internal/lazy"
)

var fenceLine = lazy.MustCompile("^ {0,3}(```+|~~~+)")

// A fence is the marks that opened a block of code in Markdown, or "" outside one.
type fence string

// openedBy returns the fence that a line opens, and the words after it.
func openedBy(line string) (f fence, info string) {
	marks := strings.TrimSpace(fenceLine.FindString(line))
	info = strings.TrimSpace(strings.TrimSpace(line)[len(marks):])
	if marks == "" || strings.Contains(info, "`") {
		return "", ""
	}
	return fence(marks), info
}

// after returns the fence that is open after a line within f.
func (f fence) after(line string) fence {
	if closing, info := openedBy(line); info == "" && strings.HasPrefix(string(closing), string(f)) {
		return ""
	}
	return f
}
