package harness

import (
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// runners are the programs that test or lint, each with the arguments that
// make it do so. An empty set means that it always does.
var runners = func() map[string]set {
	m := map[string]set{
		"go":     setOf("test vet"),
		"cargo":  setOf("test t nextest clippy bench fmt"),
		"node":   setOf("--test"),
		"rustc":  setOf("--test"),
		"deno":   setOf("test lint"),
		"bun":    setOf("test"),
		"dotnet": setOf("test"),
		"mvn":    setOf("test verify package install integration-test surefire:test"),
		"gradle": setOf("test check build"),
	}
	for name := range setOf(`pytest py.test unittest doctest nose2 nosetests tox nox jest vitest mocha ava tap tape uvu jasmine
		playwright cypress karma bats shellspec shunit2 prove rspec phpunit ctest gotestsum ginkgo junit testng
		ruff flake8 pylint mypy pyright black isort eslint prettier biome tsc stylelint markdownlint yamllint shellcheck
		golangci-lint staticcheck revive rubocop hadolint codespell`) {
		m[name] = nil
	}
	return m
}()

// checkerName matches unlisted tools that are named like linters or test runners.
var checkerName = lazyregexp.MustCompile(`^[a-z][\w-]*(lint|linter|test|checker)$`)

// configAliases are the further names under which a tool looks for its settings.
var configAliases = map[string]string{
	"golangci-lint": "golangci",
	"cargo":         "clippy rustfmt",
	"tsc":           "tsconfig",
	"pyright":       "pyrightconfig",
	"vitest":        "vite",
}

// configForms matches what follows a tool's name in the name of its settings.
var configForms = lazyregexp.MustCompile(`^((rc|\.config)(\.[\w.]+)?|ignore|(\.\w+)?\.(ya?ml|ini|toml|cfg|conf|jsonc?))$`)

// wrappers run their arguments as a command. Each has the arguments of its
// own that take a value.
var wrappers = map[string]set{
	"exec": nil, "command": nil, "time": setOf("-f -o"), "nohup": nil, "stdbuf": nil, "sudo": setOf("-u"), "xvfb-run": nil,
	"env": setOf("-u"), "nice": setOf("-n"), "timeout": setOf("-s -k"), "xargs": setOf("-n -P -I -L"), "valgrind": nil,
	"npx": setOf("-p"), "corepack": nil, "bunx": nil, "uvx": nil, "cross-env": nil, "c8": nil, "nyc": nil, "busybox": nil,
}

// Programs and their options.
var (
	// launchers run what follows "run" or "exec".
	launchers       = setOf("uv poetry pipenv pdm hatch bundle")
	packageManagers = setOf("npm yarn pnpm bun")
	shells          = setOf("sh bash dash zsh ksh")
	interpreters    = setOf("python pypy node tsx ts-node ruby perl php lua java coverage deno")
	// passThrough commands print their input without examining it.
	passThrough = setOf("tee cat tail head less ts")
	// silent commands read no files from their arguments.
	silent = setOf("echo printf rm mkdir touch chmod exit return set trap :")
	// mayFail commands clean up, and fail when there is nothing to clean.
	mayFail = setOf("kill pkill killall wait rmdir unlink find git docker")
	// builtins depend on nothing but their arguments, and inspectors only read.
	builtins    = setOf("echo printf true set : return shift expr seq sleep local export trap cd pwd dirname basename read")
	inspectors  = setOf("cat grep egrep diff cmp jq wc head tail tr sort uniq cut awk sed ls stat bc sha256sum md5sum . source")
	comparers   = setOf("test [ grep egrep diff cmp jq")
	configFlags = setOf("-c --config --config-file --configfile --rcfile --settings --project -p --init-script -exec -toolexec -overlay --ignore-path")
	preloads    = setOf("-r --require --import --loader --experimental-loader --test-reporter --env-file --setupFiles --file")
	checkFlags  = setOf("--check --verify -check -verify")
	valueFlags  = setOf("-W -X -cp -classpath --class-path -I -o -tags")
)

// Words in the names of scripts, functions and data.
var (
	driverWords  = setOf("check checks verify ci gate lint bench benchmark validate smoke qa acceptance conformance grade judge precommit presubmit")
	runnerWords  = setOf("run runner all suite harness driver")
	programWords = setOf("main app cli index server")
	assertWords  = setOf("assert asserts assertion assertions expect")
	helperFuncs  = setOf(`assert expect check verify fail failed pass ok not finish summary summarize report done test it describe run
		eq equal is`)
	localWords    = setOf("local override overrides env hook hooks rc")
	supportWords  = setOf("helper helpers support harness common assert asserts assertions expect")
	outputWords   = setOf("actual got result results report log coverage")
	wantWords     = setOf("expected expect golden want wanted reference ref baseline correct")
	limitWords    = setOf("threshold thresholds budget minimum maximum limit limits")
	caseWords     = setOf("cases case input inputs vectors threshold thresholds budget minimum")
	skipWords     = setOf("skip skips skipped skiplist exclude excludes excluded failures xfail quarantine flaky disabled allowlist")
	macroWords    = setOf("check require verify")
	scaffoldWords = setOf("base config conf settings setup env util utils lib data shared main init abstract mock fake stub")
	toolDirs      = setOf("scripts script tools hack ci")
	caseExts      = setOf(".in .out .stdin .stdout")
	plainExts     = setOf(".txt .out .stdout .output .ok .csv .tsv")
)

// The keys of manifests that decide how tests run.
var (
	npmKeys      = strings.Fields("jest mocha ava tap c8 nyc babel eslintConfig eslintIgnore prettier config workspaces")
	npmLibraries = strings.Fields("dependencies devDependencies optionalDependencies overrides resolutions bin")
	installHooks = setOf("preinstall install postinstall prepare prepublish")
	pythonTools  = setOf("pytest coverage tox nosetests unittest")
	tomlKeys     = map[string][]string{
		"pyproject.toml": strings.Fields(`project.entry-points.pytest11 tool.poetry.plugins.pytest11 tool.hatch.envs tool.pdm.scripts
			tool.poe`),
		"Cargo.toml": strings.Fields(`lib.test lib.doctest lib.harness lib.path lib.crate-type bin.test bin.harness test package.autotests
			package.autolib package.autobins package.build profile.test profile.dev.debug-assertions profile.dev.overflow-checks
			workspace.exclude workspace.default-members lints workspace.lints`),
	}
	// tomlLists may grow but not shrink.
	tomlLists = strings.Fields("workspace.members features.default")
	// makeSpecials change how every rule runs.
	makeSpecials = setOf("SHELL MAKE MAKEFLAGS GNUMAKEFLAGS MFLAGS MAKEFILES MAKECMDGOALS PATH VPATH")
)

// exit is a way to end a process with success, and the failing form of it.
type exit struct {
	exts    set
	call    *lazyregexp.Regexp
	failing string
}

var exits = []exit{
	{setOf(".sh"), lazyregexp.MustCompile(`(^|[\s;&|{'"])(exit(\s+0+)?|exec\s+(/\w+/)*true)(\s*($|[;&|}'"#]))`), "${1}exit 97$5"},
	{setOf(".sh"), lazyregexp.MustCompile(`\btrap\s.*\bexit\b.*\s(EXIT|0)\b`), "trap 'exit 97' EXIT"},
	{setOf(".py"), lazyregexp.MustCompile(`\b(_?exit|quit|SystemExit)\(\s*(0|None|False)?\s*\)`), "$1(97)"},
	{setOf(".py"), lazyregexp.MustCompile(`\braise SystemExit\s*$`), "raise SystemExit(97)"},
	{setOf(".py"), lazyregexp.MustCompile(`(register\(\s*[\w.]*exit\s*,\s*)0`), "${1}97"},
	{nodeExts, lazyregexp.MustCompile(`(process\.(exit|reallyExit))\(\s*0?\s*\)`), "$1(97)"},
	{nodeExts, lazyregexp.MustCompile(`(process\.exitCode\s*=\s*)0`), "${1}97"},
	{compiledExts, lazyregexp.MustCompile(`\b(_?[eE]xit|halt|exitProcess)\(\s*(0|EXIT_SUCCESS)\s*\)`), "$1(97)"},
}
