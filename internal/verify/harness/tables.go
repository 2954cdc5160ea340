package harness

import (
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// The rules, each of which completes a sentence that starts with a path.
const (
	ruleTest       = "is a test"
	ruleFixture    = "holds data that the tests rely on"
	ruleHelper     = "is a helper of the tests"
	ruleConfig     = "configures the test runner"
	ruleEarly      = "is loaded before the tests"
	ruleShadow     = "would be loaded in place of the runner or its configuration"
	ruleScript     = "is a script between the check and its tests"
	ruleLink       = "is a link between the check and its tests"
	ruleKeys       = "has settings that decide how the tests run"
	ruleMake       = "has rules that decide how the tests run"
	ruleInline     = "has tests inside it"
	ruleSwitch     = "switches assertions off, or has new code for tests alone"
	ruleCannotFail = "is a step of the check, and no longer runs anything that can fail"
	ruleExit       = "ends the program with success before the tests finish"
	ruleInTheWay   = "stands in the place of tests or their harness"
	ruleUpToDate   = "would make a target of the check look up to date"
)

type set map[string]bool

func setOf(list string) set {
	s := set{}
	for w := range strings.FieldsSeq(list) {
		s[w] = true
	}
	return s
}

// Words and names that mark tests and their data.
var (
	testWords   = setOf("test tests unittest unittests selftest runtests runtest testsuite testcases testlib e2e")
	helperWords = setOf("testutil testutils testhelper testhelpers testsupport")
	fixtureDirs = setOf(`testdata fixtures fixture __fixtures__ __mocks__ __snapshots__ snapshots golden goldens
		expected testfixtures`)
	// shippedDirs hold the product's own data, where deleting a row may be an honest fix.
	shippedDirs  = setOf("data db config configs conf etc deploy infra locales i18n assets static public content migrations")
	specDirs     = setOf("spec specs t benches step_definitions cypress")
	fixtureWords = setOf("expected golden fixture fixtures")
	fixtureExts  = setOf(".golden .snap .expected .want .ambr .approved")
	testExts     = setOf(".bats .t .feature .tftest")
	proseExts    = setOf(".md .rst .adoc .html")
	shellExts    = setOf(".sh .bash .zsh .ksh .bats")
	nodeExts     = setOf(".js .mjs .cjs .jsx .ts .mts .cts .tsx")
	otherScripts = setOf(".py .rb .pl .php .lua .awk")
	compiledExts = setOf(".go .rs .java .kt .scala .groovy .c .cc .cpp .cxx .h .hpp .cs .swift")
	cExts        = setOf(".c .cc .cpp .cxx .h .hpp")
	headerExts   = setOf(".h .hpp")
	// cTestLibraries are test frameworks that projects copy into any folder.
	cTestLibraries = setOf("minunit unity unity_internals greatest munit acutest utest catch catch_amalgamated doctest cmocka")
)

const (
	nodeTestLibraries = `jest[^/]*|@jest|ts-jest|babel-jest|vitest|@vitest|mocha|chai[^/]*|ava|tap|tape|uvu|jasmine[^/]*|expect|` +
		`assert|should|sinon|supertest|c8|nyc|@testing-library|@playwright|bats[^/]*|eslint|typescript`
	goTestLibraries = `github\.com/(stretchr|onsi|matryer/is|google/go-cmp|frankban/quicktest|smartystreets)|gotest\.tools|gopkg\.in/check`
)

// configNames are the paths that runners read by default.
var configNames = []struct {
	rule string
	path *lazyregexp.Regexp
}{
	{ruleEarly, endsIn(`conftest\.py`, `(site|user)customize(\.py|/.*)`, `[^/]*\.py[co]`, `__pycache__/.*`,
		`[^/]*\.(dist|egg)-info/entry_points\.txt`, `(jest|vitest)[.-]setup\.\w+`, `setupTests\.\w+`, `\.pnp\.c?js`, `\.pnpmfile\.cjs`,
		`META-INF/services/org\.(junit|testng)\..*`)},
	{ruleConfig, endsIn(`\.?pytest\.(ini|toml)`, `tox\.(ini|toml)`, `noxfile\.py`, `\.coveragerc`, `(nose2|unittest)\.cfg`,
		`(jest|vitest|ava|babel|playwright|cypress|karma)\.(config|conf|workspace|projects)\.[\w.]+`,
		`\.(mocha|babel|nyc|c8|tap|npm|yarn|swc|bats|shellspec|prove)rc(\.\w+)?`, `mocha\.opts`, `jasmine\.json`, `bunfig\.toml`,
		`node\.config\.json`, `\.rspec`, `phpunit\.xml(\.dist)?`, `go\.work`, `\.cargo/config(\.toml)?`, `nextest\.toml`,
		`rust-toolchain(\.toml)?`, `\.mvn/.*`, `(mvnw|gradlew)(\.cmd|\.bat)?`, `gradle/wrapper/.*`, `init\.gradle(\.kts)?`,
		`\.gradle/init\.d/.*`, `junit-platform\.properties`, `testng\.xml`, `CTest(Custom|Config)\.cmake`)},
	{ruleShadow, endsIn(`node_modules/(\.bin|`+nodeTestLibraries+`)(/.*)?`, `vendor/(`+goTestLibraries+`).*`,
		`(org/(junit|testng|hamcrest|assertj|opentest4j)|junit/framework)/.*`, `[^/]*\.class`, `assert\.h`,
		`(junit|testng|hamcrest)[^/]*\.jar`, `site-packages/(_?pytest|pluggy)/.*`)},
}

func endsIn(patterns ...string) *lazyregexp.Regexp {
	return lazyregexp.MustCompile(`(^|/)(` + strings.Join(patterns, "|") + `)$`)
}

// pythonShadows are the runners, and the modules that they import as they start.
var pythonShadows = setOf(`pytest _pytest py pluggy iniconfig unittest doctest nose nose2 tox coverage hypothesis mypy ruff flake8
	pylint argparse ast bdb cmd collections contextlib copy dataclasses difflib dis enum fnmatch functools gettext glob importlib
	inspect json linecache locale logging os pathlib pdb platform pprint random re runpy shlex shutil signal site subprocess
	tempfile textwrap threading token tokenize traceback types typing warnings weakref`)

// standardTools are the programs that a check expects to be installed.
var standardTools = setOf(`sh bash dash env go gofmt python python3 pytest node npm npx yarn pnpm jest mocha vitest cargo rustc java
	javac mvn gradle make cc gcc clang diff cmp grep test [ cat sed awk bats timeout git sort wc tr head tail true false`)
