package foreign

import "github.com/looptick/looptick/internal/sys/lazyregexp"

var (
	// readGH matches a call of gh whose output is piped or substituted.
	readGH = lazyregexp.MustCompile("(?s)(^|[\\s(;&])gh\\s[^|]*\\|([^|]|$)|(\\$\\(|`)\\s*gh\\s")
	// askedGH matches one whose failure is an answer: it is negated, or has an alternative.
	askedGH = lazyregexp.MustCompile(`(?s)!\s*gh\s|(^|[\s(;&])gh\s.*\|\|`)
)

// unmaskGH has a command fail when a call of gh in it cannot reach GitHub. As it
// is written, `gh issue list | wc -l` then counts none, and passes.
func unmaskGH(command string) string {
	if readGH.MatchString(command) {
		// Only a signal gets out of a pipeline's subshell.
		return `trap 'exit 2' USR1; gh() { command gh "$@" || kill -USR1 $$; }; ` + command
	}
	if askedGH.MatchString(command) {
		return "gh auth status >/dev/null || exit 2; " + command
	}
	return command
}
