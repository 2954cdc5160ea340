package output

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// noise matches what differs between two runs that failed in the same way.
var noise = lazyregexp.MustCompile(strings.Join([]string{
	// Dates and clock times.
	`\b\d{4}[-/]\d\d[-/]\d\d(?:T\d\d:\d\d:\d\d(?:[.,]\d+)?|\b)`,
	`\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:\d\d? ` + month + `|` + month + ` +\d\d?)\b`,
	`\b\d\d?:\d\d:\d\d(?:[.,]\d+)?\b`,
	// Durations. Go prints "(cached)" in place of one.
	`\b(?:\d+(?:\.\d+)?(?:ns|µs|us|ms|s|m|h))+\b`,
	`\b\d+(?:\.\d+)? (?:ms|s|secs?|mins?|(?:milli)?seconds?|minutes?)\b`,
	`(?:duration_ms|"Elapsed"|\btime=)[":= ]*\d[\d.e-]*`,
	`\(cached\)`,
	// Memory addresses, which are longer than most hex values, and goroutine numbers.
	`\b0x[[:xdigit:]]{6,}\b`,
	`\bgoroutine \d+`,
	// The temporary folders of pytest, Python and mktemp, Go, and Node.
	`/(?:tmp|T)/(?:pytest-of-[^/\s]+/pytest-\d+|tmp\.?\w{8,10}\b|[\w.-]*\d{3,}|[\w.-]+-[[:alnum:]]{6}\b)`,
}, "|"))

const month = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`

// Fingerprint returns a short hash that is the same for two outputs that differ
// only in times, memory addresses and scratch paths, or "" for blank output. It
// covers the first megabyte, the failures, the end and the number of lines.
func (c *Capture) Fingerprint(scratchPaths ...string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	mask := masker(scratchPaths)
	last := c.last()
	slices.Reverse(last)

	hash, blank := sha256.New(), true
	// Room is counted after masking, so that both runs stop at the same line.
	add := func(lines []line, room int) {
		for _, l := range lines {
			text := l.text(func(s string) string { return mask(c.clean(s)) })
			blank = blank && strings.TrimSpace(text) == ""
			_, _ = fmt.Fprintln(hash, l.number, text)
			if room -= len(text); room < 0 {
				return
			}
		}
	}
	add(c.head, 1<<20)
	add(c.failures[sure], 64<<10)
	add(c.failures[likely], 64<<10)
	add(last, 128<<10)
	if blank {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

func masker(scratchPaths []string) func(string) string {
	longestFirst := slices.SortedFunc(slices.Values(scratchPaths), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, path := range longestFirst {
		if path != "" {
			// A scratch path may be a TMPDIR, with temporary folders of its own.
			pairs = append(pairs, path, "\x00/tmp")
		}
	}
	paths := strings.NewReplacer(pairs...)
	return func(text string) string {
		text = noise.ReplaceAllLiteralString(paths.Replace(text), "\x00")
		if strings.HasPrefix(text, "=") && strings.Contains(text, "\x00") {
			return strings.Trim(text, "=") // pytest pads its summary to a width, duration included
		}
		return text
	}
}

var number = lazyregexp.MustCompile(`\b\d+\b`)

// FailsWithin reports whether every line of output that looks like a failure is in other too, apart from noise and
// numbers. If no line does, the last few stand in. Blank output matches nothing.
func FailsWithin(output, other string) bool {
	mask := masker(nil)
	linesOf := func(text string) (all, failing []string) {
		for line := range strings.Lines(text) {
			// The runner ends every failed step with such a line.
			if line = strings.TrimSpace(line); line == "" || strings.Contains(line, "Process completed with exit code") {
				continue
			}
			masked := number.ReplaceAllString(mask(line), "0")
			if all = append(all, masked); findFailures([]byte(line), [grades]bool{true, true}) != [grades]bool{} {
				failing = append(failing, masked)
			}
		}
		return all, failing
	}
	all, failing := linesOf(output)
	if len(failing) == 0 {
		failing = all[max(0, len(all)-contextLines):]
	}
	theirs, _ := linesOf(other)
	slices.Sort(theirs)
	return len(failing) > 0 && !slices.ContainsFunc(failing, func(line string) bool {
		_, found := slices.BinarySearch(theirs, line)
		return !found
	})
}
