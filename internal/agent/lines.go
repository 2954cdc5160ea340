package agent

import (
	"bytes"
	"encoding/json"
)

// maxLine is well above any result. Longer lines carry files, and are skipped.
const maxLine = 4 << 20

// lines hands a program's output to read line by line, in flat memory.
type lines struct {
	read func(line []byte)

	line     []byte
	skipping bool // the current line is too long
	skipped  bool // some line was too long
}

func (l *lines) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if len(l.line)+len(part) > maxLine {
			l.skipping, l.skipped = true, true
		}
		if !l.skipping {
			l.line = append(l.line, part...)
		}
		if part[len(part)-1] == '\n' {
			l.end()
		}
	}
	return len(p), nil
}

func (l *lines) end() {
	if !l.skipping {
		l.read(l.line)
	}
	l.line, l.skipping = l.line[:0], false
}

// event decodes a line. One that is not JSON gives an empty event, and a field
// of an unexpected type costs only that field.
func event[E any](line []byte) (e E) {
	_ = json.Unmarshal(line, &e)
	return e
}
