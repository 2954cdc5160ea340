package ghapi

import (
	"bufio"
	"cmp"
	"io"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/sys/output"
)

const (
	maxLog     = 256 << 10
	maxLogLine = 16 << 10
)

// failingStep returns a step's part of a job's log, from its command to its last error. The step is the
// first whose error came no earlier than ended, because an earlier step may be allowed to fail and a
// later one may fail as a result. A log that breaks off is read as far as it goes.
func failingStep(log io.Reader, ended time.Time) string {
	var (
		step, rest = newLogPart(), newLogPart() // rest is what has followed the step's last error.
		earlier    string                       // earlier is the last step that had an error.
		found      bool
		inHeader   bool // The header lists the step's script, inputs and environment.
	)
	for at, line := range logLines(log) {
		if command, starts := strings.CutPrefix(line, "##[group]Run "); starts {
			if found {
				break
			}
			earlier, inHeader = cmp.Or(step.String(), earlier), true
			step, rest = newLogPart(), newLogPart()
			rest.add("Run " + command + "\n")
			continue
		}
		switch message, isError := strings.CutPrefix(line, "##[error]"); {
		case isError:
			step.add(rest.Excerpt(maxLog) + "Error: " + message + "\n")
			// A step's time has no fraction, and is taken just after its last line.
			rest, found, inHeader = newLogPart(), !at.Before(ended.Add(-time.Second)), false
		case line == "##[endgroup]":
			inHeader = false
		case !inHeader && !strings.HasPrefix(line, "##[debug]"):
			rest.add(logMarks.Replace(line) + "\n")
		}
	}
	return cmp.Or(step.String(), earlier, rest.String())
}

var logMarks = strings.NewReplacer("##[group]", "", "##[warning]", "Warning: ", "##[notice]", "Notice: ", "##[command]", "")

// logLines yields each line as plain text, with its time. The later lines of a message have no time.
func logLines(log io.Reader) func(yield func(time.Time, string) bool) {
	return func(yield func(time.Time, string) bool) {
		for r := bufio.NewReaderSize(log, maxLogLine); ; {
			raw, more, err := r.ReadLine()
			if err != nil {
				return
			}
			line := strings.TrimPrefix(string(raw), "\ufeff")
			for more {
				_, more, _ = r.ReadLine() // The next line meets the error too.
			}
			stamp, text, _ := strings.Cut(line, " ")
			at, err := time.Parse(time.RFC3339Nano, stamp)
			if err != nil {
				text = line
			}
			if !yield(at, output.Cut(text, maxLogLine)) {
				return
			}
		}
	}
}

// A logPart keeps the start, the failures and the end of some lines, as is done with a check's output.
type logPart struct{ *output.Capture }

func newLogPart() logPart { return logPart{output.New(func(line string) string { return line })} }

func (p logPart) add(lines string) { _, _ = io.WriteString(p, lines) }

func (p logPart) String() string { return strings.TrimSuffix(p.Excerpt(maxLog), "\n") }
