package testreport

import (
	"bytes"
	"strings"

	"github.com/looptick/looptick/internal/sys/output"
)

const (
	excerptHalf = 1000
	keptOutputs = 20
)

// excerpt keeps the first and last whole lines of a failure's output. A nil
// excerpt discards them.
type excerpt struct {
	head, tail []byte
	cut        bool
}

func (e *excerpt) add(line string) {
	if e == nil {
		return
	}
	if len(line) >= excerptHalf {
		// The cut falls between words, because redaction would not match half of a secret.
		line = line[:strings.LastIndexAny(line[:excerptHalf-10], " \t")+1] + "…"
	}
	if len(e.tail) == 0 && len(e.head)+len(line) < excerptHalf {
		e.head = append(append(e.head, line...), '\n')
		return
	}
	e.tail = append(append(e.tail, line...), '\n')
	if len(e.tail) > 4*excerptHalf {
		e.trim()
	}
}

func (e *excerpt) addText(text string) {
	for line := range strings.Lines(text) {
		e.add(strings.TrimSuffix(line, "\n"))
	}
}

func (e *excerpt) trim() {
	if over := len(e.tail) - excerptHalf; over > 0 {
		start := over + bytes.IndexByte(e.tail[over-1:], '\n')
		e.tail, e.cut = append(e.tail[:0], e.tail[start:]...), true
	}
}

func (e *excerpt) String() string {
	if e == nil {
		return ""
	}
	c := excerpt{tail: bytes.Clone(e.tail), cut: e.cut}
	c.trim()
	text := string(e.head)
	if c.cut {
		text += "…\n"
	}
	// The limit leaves room for invalid bytes to be replaced, so it cuts nothing.
	return strings.Trim(output.Cut(text+string(c.tail), 8*excerptHalf), "\n")
}
