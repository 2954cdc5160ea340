package harness

import (
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// Quiet reports whether a check that was passed to Find prints its test results only conditionally, so that a
// passing run may print none.
func (h *Harness) Quiet(check Command) bool { return h.quiet[check] }

func (h *Harness) mayOmitResults(u *unit, seen map[*unit]bool) bool {
	if seen[u] || !u.adopted {
		return false
	}
	seen[u] = true
	return u.printsConditionally && !u.printsAlways || slices.ContainsFunc(u.calls, func(c call) bool { return h.mayOmitResults(c.unit, seen) })
}

// observeOutput notes a command that prints a total, or output that was kept from a runner.
func (s *scanner) observeOutput(tool string, args []string, how use) {
	if how.examined || how.stored {
		return
	}
	text, prints := strings.Join(args, " "), tool == "echo" || tool == "printf"
	replays := tool == "cat" || tool == "tail" || tool == "head" || tool == "grep" || prints && len(args) > 0 && args[len(args)-1] == unknown
	stored := prints || slices.ContainsFunc(args, func(a string) bool { return s.u.writes[join(s.dir, a)] })
	if prints && total.MatchString(text) || replays && stored && s.u.runs && s.u.hides {
		s.u.printsConditionally, s.u.printsAlways = s.u.printsConditionally || how.branch, s.u.printsAlways || !how.branch
	}
}

var (
	total = lazyregexp.MustCompile(`[\d*dsi] (passed|tests?)\b.*[\d*dsi] fail|[\d*dsi] failed.*[\d*dsi] passed`)
	// printsResults captures the line before one that prints a total or a runner's output.
	printsResults = lazyregexp.MustCompile(`(?m)^(.*\n)?.*\b(print|log|error|write)\(.*(passed\b.*fail|failed.*passed|\.stdout\b)`)
	branches      = lazyregexp.MustCompile(`\b(if|else|except|catch)\b`)
)

// printsConditionally reports whether a script in a language other than shell prints its results only conditionally.
func printsConditionally(text string) bool {
	found := printsResults.FindAllString(text, -1)
	return len(found) > 0 && !slices.ContainsFunc(found, func(lines string) bool {
		before, last, _ := strings.Cut(lines, "\n")
		inBlock := last == "" || last[0] == ' ' || last[0] == '\t'
		opens := strings.HasSuffix(before, ":") || strings.HasSuffix(before, "{") || last == ""
		conditional := inBlock && opens && branches.MatchString(before) || strings.HasPrefix(strings.TrimSpace(last), "if")
		return !conditional
	})
}
