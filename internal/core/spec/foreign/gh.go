package foreign

import "github.com/looptick/looptick/internal/sys/lazyregexp"

var (
	// readGH matches a call of gh whose output is piped or substituted.
	readGH = lazyregexp.MustCompile("(?s)(^|[\\s(;&])gh\\s[^|]*\\|([^|]|$)|(\\$\\(|`)\\s*gh\\s")
	// askedGH matches a call of gh that is negated or followed by ||, so that its failure is a result.
	askedGH = lazyregexp.MustCompile(`(?s)!\s*gh\s|(^|[\s(;&])gh\s.*\|\|`)
)

// unmaskGH makes a command fail when gh cannot reach GitHub. Otherwise `gh issue list | wc -l` would count 0 and pass.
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
