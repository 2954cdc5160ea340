package testreport

import (
	"hash/crc32"
	"strings"
	"sync"
)

// Format is what a check declared about its output.
type Format string

// The formats of a check's output.
const (
	Plain Format = ""    // nothing: known runners are recognised where they appear
	Go    Format = "go"  // the events of go test -json
	TAP   Format = "tap" // the Test Anything Protocol
)

const (
	maxLine   = 64 << 10
	keptLines = 32
)

// line is a line of output, without colours.
type line struct {
	raw    string
	text   string // without the indentation, and never empty
	indent int
}

// claim says whether a dialect recognised a line.
type claim int

const (
	notMine claim = iota
	mine
	// mineAndNext asks for the next line first, because the runner is quoting a
	// failing test, whose output must not be taken for another runner's.
	mineAndNext
)

// dialect recognises one runner's output. As every line is offered to every
// dialect, read tests a prefix or suffix before it tries a regular expression.
type dialect interface {
	read(l line) claim
	// end records what is pending. Its error matters for a declared format.
	end() error
}

// Reader is an io.Writer that takes a check's output as it comes, and keeps
// little but the names of tests. It is safe for concurrent use.
type Reader struct {
	mu       sync.Mutex
	format   Format
	b        *builder
	dialects []dialect
	first    dialect
	partial  []byte
	ended    bool
	err      error
}

// NewReader returns a Reader for one run. scratch, if not empty, is a path that
// differs between runs, and is masked in names.
func NewReader(f Format, scratch string) *Reader {
	b := newBuilder(scratch)
	r := &Reader{format: f, b: b}
	switch f {
	case Go:
		r.dialects = []dialect{newGoJSON(b)}
	case TAP:
		r.dialects = []dialect{&tapReader{tree: tree{b: b, runner: tap}, declared: true}}
	default:
		r.dialects = []dialect{
			newGoJSON(b), &goText{b: b}, &cargoReader{b: b}, &pytestReader{b: b}, &unittestReader{b: b},
			&specReader{tree: tree{b: b, runner: nodeSpec}}, &jestReader{b: b}, &vitestReader{b: b}, &mochaReader{b: b},
			&javaReader{b: b}, &tapReader{tree: tree{b: b, runner: tap}}, &scriptReader{b: b},
		}
	}
	return r
}

// Write never fails. What is written after Finish is ignored.
func (r *Reader) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for rest := p; len(rest) > 0 && !r.ended && r.b.named <= maxTests; {
		n := min(len(rest), maxLine)
		r.split(string(rest[:n]))
		rest = rest[n:]
	}
	return len(p), nil
}

func (r *Reader) split(chunk string) {
	for {
		text, rest, whole := strings.Cut(chunk, "\n")
		if !whole || len(r.partial) > 0 {
			r.partial = append(r.partial, text[:min(len(text), maxLine-len(r.partial))]...)
			if !whole {
				return
			}
			text, r.partial = string(r.partial), r.partial[:0]
		}
		r.offer(text)
		chunk = rest
	}
}

func (r *Reader) offer(raw string) {
	raw = strings.TrimRight(uncolour(raw), "\r ")
	raw = raw[strings.LastIndexByte(raw, '\r')+1:]
	text := strings.TrimLeft(raw, " \t")
	if text == "" {
		return
	}
	l := line{raw, text, len(raw) - len(text)}
	if r.format == Plain && len(r.b.lines) < keptLines {
		r.b.lines = append(r.b.lines, crc32.ChecksumIEEE([]byte(r.b.clean(text))))
	}
	first := r.first
	r.first = nil
	if first != nil && r.takes(first, l) {
		return
	}
	for _, d := range r.dialects {
		if d != first && r.takes(d, l) {
			return
		}
	}
}

func (r *Reader) takes(d dialect, l line) bool {
	c := d.read(l)
	if c == mineAndNext {
		r.first = d
	}
	return c != notMine
}

// uncolour drops control sequences. output.Cut does too, but is too slow for
// every line of a large log.
func uncolour(text string) string {
	if strings.IndexByte(text, '\x1b') < 0 {
		return text
	}
	plain := make([]byte, 0, len(text))
	for {
		before, after, _ := strings.Cut(text, "\x1b[")
		plain = append(plain, before...)
		end := strings.IndexFunc(after, func(r rune) bool { return r >= '@' })
		if end < 0 {
			return string(plain)
		}
		text = after[end+1:]
	}
}

// Finish ends the input and returns its tests. For Go and TAP, a report that is
// empty, malformed or cut short gives an error, along with what could be read.
// Plain output gives one only if it shows too many tests.
func (r *Reader) Finish() (TestSet, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ended {
		r.ended = true
		r.offer(string(r.partial))
		for _, d := range r.dialects {
			if err := d.end(); r.format != Plain {
				r.err = err
			}
		}
	}
	if r.b.named > maxTests {
		return TestSet{}, errTooMany
	}
	return r.b.TestSet, r.err
}
