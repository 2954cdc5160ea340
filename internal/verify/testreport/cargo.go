package testreport

import (
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	cargoRunning = lazyregexp.MustCompile(`^running (\d+) tests?$`)
	docTestLine  = lazyregexp.MustCompile(` \(line \d+\)`)
)

// cargoReader reads cargo test, which runs one binary after another.
type cargoReader struct {
	b *builder
	// pending counts the tests that this binary has yet to report.
	pending int
	quoting bool
	out     *excerpt
	errors  excerpt
	erring  bool
}

func (r *cargoReader) read(l line) claim {
	switch {
	case strings.HasPrefix(l.raw, "test result: "):
		c := countsBefore(l.raw)
		r.b.of(cargo).addTotal(c["passed"], c["failed"], c["ignored"])
		r.b.of(cargo).Informal = false
		r.pending, r.quoting = 0, false
		return mine
	case strings.HasPrefix(l.raw, "---- ") && strings.HasSuffix(l.raw, " stdout ----"):
		name := strings.TrimSuffix(l.raw[len("---- "):], " stdout ----")
		r.out, r.quoting = r.b.failed(r.b.of(cargo), cargoName(name)), true
		return mineAndNext
	case r.quoting:
		if l.raw == "failures:" {
			r.out = nil
		}
		r.out.add(l.raw)
		return mineAndNext
	case strings.HasPrefix(l.raw, "running "):
		if m := cargoRunning.FindStringSubmatch(l.raw); m != nil {
			r.abandon()
			if r.b.suites[cargo] == nil {
				r.b.of(cargo).Informal = true // a script may print the same
			}
			r.pending = number(m[1])
			return mine
		}
	case strings.HasPrefix(l.raw, "test ") && r.pending > 0:
		return r.result(l.raw[len("test "):])
	case strings.HasPrefix(l.raw, "error: could not compile "):
		// cargo build and clippy say the same, so tests need not follow.
		name, _, _ := strings.Cut(l.raw[len("error: could not compile "):], " ")
		if out := r.b.fault(r.b.of(cargo), "crate "+strings.Trim(name, "`"), false); out != nil {
			*out = excerpt{}
			out.addText(r.errors.String())
		}
		return mine
	case strings.HasPrefix(l.raw, "error") || r.erring && (l.indent > 0 || isDigit(l.raw[0])):
		r.errors.add(l.raw)
		r.erring = true
		return notMine
	}
	r.erring = false
	return notMine
}

func (r *cargoReader) result(text string) claim {
	name, result, _ := strings.Cut(text, " ... ")
	var outcome tally
	switch {
	case result == "ok":
		outcome = pass
	case result == "FAILED":
		outcome = fail
	case strings.HasPrefix(result, "ignored"):
		outcome = skip
	default:
		return notMine
	}
	r.pending--
	r.b.test(r.b.of(cargo), cargoName(name), outcome)
	return mine
}

func cargoName(name string) string {
	if strings.Contains(name, " (line ") {
		name = docTestLine.ReplaceAllString(name, "")
	}
	return strings.TrimSuffix(name, " - should panic")
}

// abandon records a test binary that ended without printing its total.
func (r *cargoReader) abandon() {
	if r.pending > 0 {
		r.b.of(cargo).Unreported += r.pending
	}
}

func (r *cargoReader) end() error {
	r.abandon()
	return nil
}
