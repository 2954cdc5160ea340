package scaffold

import (
	"slices"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// A role is what a command of CI is for. A script has the highest role of its commands.
type role int

const (
	noise    role = iota // it prints, or does what looptick does in its own way
	installs             // dependencies, into the checkout or HOME
	prepares             // anything else
	examines             // a build or a linter
	tests
	machine // it needs more than the sandbox allows, so it stays a step of the workflow
	foreign // it publishes, or needs something that only CI has
)

const (
	// through matches the words that start another program, and flags matches any options before a subcommand.
	through = `^(?:(?:uv|poetry|pipenv|pdm|hatch|pipx) run (?:-\S+ (?:[^-\s]\S* )??)*|bundle exec |uvx (?:-\S+ (?:\S+ )??)*|npx (?:-\S+ )*|(?:pnpm|yarn|npm|composer) (?:exec |dlx )?|python3? (?:-\S+ )*|coverage run (?:-\S+ )*|php (?:-\S+ (?:\S+=\S+ )?)*|xvfb-run (?:-\S+ )*|time |(?:ba)?sh )*(?:\S*/)?`
	flags   = `(?: \S+)*? `
	runners = `(?:npm|pnpm|yarn|bun|deno|composer|make|just|task|rake|turbo|nx|lerna|hatch|pdm|poe)`
)

type roleRow struct {
	role    role
	pattern *lazyregexp.Regexp
}

// roles is searched in order.
var roles = []roleRow{
	{noise, lazyregexp.MustCompile(`^(echo|printf|cat|ls|pwd|env|printenv|which|true|set|cd|tee|grep|head|tail|awk|cut|sort|uname|:|corepack)( |$)|^npm( -\S+)* ls\b|^\S+ (--version|-[vV]|-?version|env|--info|ls|list|show|freeze)$|^git config|^docker[ -]compose( \S+)*? (down|logs)|^(npm (i|install|add)|yarn global add)( -\S+)* (pnpm|yarn|corepack)\b`)},
	{foreign, lazyregexp.MustCompile(`^(gh|aws|gcloud|az|kubectl|helm|terraform|twine)\b|^git (push|commit|tag)|^docker (login|push)|` + through + `(codecov|coveralls|goveralls|php-coveralls|semantic-release|pkg-pr-new)\b|^(?:` + runners + `|cargo|gem|uv|poetry|dotnet|\S*(?:mvn|gradle)w?)` + flags + `(publish|deploy|push|upload|sonar)`)},
	{machine, lazyregexp.MustCompile(`^(sudo|apt|apt-get|brew|rustup|pipx (install|inject)|cargo install|docker([ -]compose( \S+)*? up| run (\S+ )*?(-d|--detach)))\b|^(npm (i|install)|yarn|pnpm add)` + flags + `(-\w*g|--global|global)( |$)|^gem (install|update)|^(psql|mysql|createdb|createuser|mongosh)\b`)},
	{foreign, lazyregexp.MustCompile(`^(docker|curl|wget|nvm)\b|^` + runners + flags + `\S*\b(perf|bench|benchmarks?)( |$)`)},
	{installs, lazyregexp.MustCompile(`^(yarn( -\S+)*$|(npm|pnpm|yarn|bun)( -\S+)* (ci|i|install|add)( |$)|go (get|install|mod download)|cargo fetch|(python3? -\w*m )?pip3? install|uv (sync|pip|venv|python|tool install)|(poetry|pipenv|pdm) (install|sync|config|env)|bundle( install| config| update|$)|composer( -\S+)* (install|update|require|config|remove)|dotnet (tool )?restore|chmod |make (install|deps|setup))`)},
	{examines, lazyregexp.MustCompile(`--no-run\b|-DskipTests|-Dmaven\.test\.skip|-x test\b`)},
	{tests, lazyregexp.MustCompile(through + `(pytest|py\.test|unittest|tox|nox|jest|vitest|mocha|ava|tap|karma|rspec|phpunit|pest|paratest|ctest|gotestsum|ginkgo|bats|rake$|(manage\.py|rails|artisan) test|(run[_-]?)?tests?([_-]\w+)?\.(sh|py))( |$)|^node( \S+)* --test\b|^(go|richgo|cargo|dotnet|mix|swift)( \+\S+)?( hack)? (test|nextest run|llvm-cov)\b|` +
		through + runners + flags + `(t|test|tests|spec|unit|ci|cover|coverage|(test|tests|ci)[:_-][\w:-]+|[\w-]+[:_-]tests?)( |$)|^make` + flags + `check( |$)|^\S*mvnw?` + flags + `(test|verify|package|install)( |$)|^\S*gradlew?` + flags + `\S*(\b(test|check|build)|Tests?)( |$)`)},
	{examines, lazyregexp.MustCompile(`^(go (vet|build)|cargo (build|check|clippy|fmt|doc)|dotnet (build|format))\b|^\S*(mvn|gradle)w?` + flags + `(compile|assemble)( |$)|` + through + `(tsc|eslint|prettier|ruff|mypy|flake8|black|rubocop|phpstan)( |$)|^` + runners + flags + `(build|compile|lint|typecheck|check|format|fmt|vet)\b`)},
}

var ofTheRunner = lazyregexp.MustCompile(`\$\{?(GITHUB|RUNNER)_`)

func roleOf(script string) (highest role) {
	calls := callsIn(script)
	for _, c := range calls {
		r := prepares
		if i := slices.IndexFunc(roles, func(row roleRow) bool { return row.pattern.MatchString(c.String()) }); i >= 0 {
			r = roles[i].role
		}
		highest = max(highest, r)
	}
	if highest != noise && (workflow.Unresolved(script) || ofTheRunner.MatchString(script)) || calls == nil && workflow.Unresolved(script) {
		return foreign
	}
	if highest == noise && writesFile.MatchString(script) && !ofTheRunner.MatchString(script) && !workflow.Unresolved(script) {
		return prepares
	}
	return highest
}

var writesFile = lazyregexp.MustCompile(`>>? *[\w.]`)
