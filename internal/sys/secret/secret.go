// Package secret knows which values must not be stored or posted, and finds or
// redacts them in text, also where they were encoded on the way.
package secret

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

const (
	mark = "[redacted]"
	// minLength keeps values such as "true" from blanking out ordinary text.
	minLength = 8
)

// Set is an immutable set of secrets. The zero value redacts well-known token
// shapes and nothing else.
type Set struct{ forms []form }

// form is one way in which a secret may be written.
type form struct {
	name, text string
	// distinctive is false if the text could also occur by chance.
	distinctive bool
}

// With returns the set with one more known secret. A value of under 8 bytes is
// ignored.
func (s Set) With(name, value string) Set { return s.add(name, value, true) }

// Masking returns the set with a value that was merely passed on. It is redacted
// if it has 8 bytes or more, but Find ignores it, as it may be an everyday word.
func (s Set) Masking(name, value string) Set { return s.add(name, value, false) }

func (s Set) add(name, value string, distinctive bool) Set {
	forms := slices.Clone(s.forms)
	add := func(text string, distinctive bool) {
		for _, spelling := range spellings(text) {
			forms = append(forms, form{name, spelling, distinctive})
		}
	}
	value = strings.TrimSpace(value)
	add(value, distinctive)
	if strings.Contains(value, "\n") {
		for line := range strings.Lines(value) {
			// A line with spaces is framing, such as a key's BEGIN line, which
			// other keys have too.
			line = strings.TrimSpace(line)
			add(line, distinctive && len(line) >= 2*minLength && !strings.Contains(line, " "))
		}
	}
	return Set{forms}
}

// shapes matches well-known token formats. Inside a word, as after "%3A", it is stricter, to spare "highs_and_lows".
var shapes = lazyregexp.MustCompile(`\b(?:gh[pousr]_|github_pat_|sk-ant-|sk-proj-)[\w.-]*\w-*` +
	`|(?:gh[pousr]_[[:alnum:]]{20}|ghs_\d+_|github_pat_|sk-ant-[a-z]+\d)[\w.-]*\w-*`)

var shapeHints = []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "sk-ant-", "sk-proj-"}

// Redact replaces every known secret and token shape with "[redacted]".
func (s Set) Redact(text string) string {
	// All matches are located first: replacing one secret could break up another
	// that overlaps it, and leave the rest of that one showing.
	var spans [][]int
	if slices.ContainsFunc(shapeHints, func(hint string) bool { return strings.Contains(text, hint) }) {
		spans = shapes.FindAllStringIndex(text, -1)
	}
	for _, f := range s.forms {
		for from := 0; ; {
			i := strings.Index(text[from:], f.text)
			if i < 0 {
				break
			}
			spans = append(spans, []int{from + i, from + i + len(f.text)})
			from += i + len(f.text)
		}
	}
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b []int) int { return cmp.Compare(a[0], b[0]) })
	var out strings.Builder
	done := 0
	for _, span := range spans {
		if span[0] >= done {
			out.WriteString(text[done:span[0]])
			out.WriteString(mark)
		}
		done = max(done, span[1])
	}
	out.WriteString(text[done:])
	return out.String()
}

// Find names a known secret that occurs in text. It ignores token shapes,
// because repositories hold fake tokens.
func (s Set) Find(text string) (name string, found bool) { return s.find([]byte(text)) }

func (s Set) find(text []byte) (name string, found bool) {
	for _, f := range s.forms {
		if f.distinctive && bytes.Contains(text, []byte(f.text)) {
			return f.name, true
		}
	}
	return "", false
}

// FindIn is Find for a stream of any size. It stops reading at the first find.
func (s Set) FindIn(r io.Reader) (name string, found bool, err error) {
	overlap := 0
	for _, f := range s.forms {
		overlap = max(overlap, len(f.text))
	}
	buf := make([]byte, overlap+64<<10)
	for held := 0; ; {
		n, err := r.Read(buf[held:])
		held += n
		if name, found := s.find(buf[:held]); found {
			return name, true, nil
		}
		if errors.Is(err, io.EOF) {
			return "", false, nil
		}
		if err != nil {
			return "", false, err
		}
		held = copy(buf, buf[max(0, held-overlap):held])
	}
}
