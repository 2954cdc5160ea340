package harness

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// files is a tree's content. "-> target" is a link, and "#!" starts an executable.
type files map[string]string

func (f files) tree() Tree {
	t := Tree{Files: map[string]Mode{}, Read: func(p string) []byte {
		if text, ok := f[p]; ok {
			return []byte(strings.TrimPrefix(text, "-> "))
		}
		return nil
	}}
	for p, text := range f {
		switch {
		case strings.HasPrefix(text, "-> "):
			t.Files[p] = Link
		case strings.HasPrefix(text, "#!"):
			t.Files[p] = Executable
		default:
			t.Files[p] = Regular
		}
	}
	return t
}

func (f files) with(p, text string) Tree {
	changed := files{}
	maps.Copy(changed, f)
	changed[p] = text
	return changed.tree()
}

func (f files) find(check string) *Harness {
	script, measures := strings.CutPrefix(check, "metric: ")
	return Find(f.tree(), []Command{{Script: script, Measures: measures}}, nil)
}

// Each case changes or adds the listed paths, one at a time.
func TestWholeFiles(t *testing.T) {
	for _, c := range []struct {
		check         string
		base          files
		harness, work string
	}{
		{"go test ./...", files{"a/a_test.go": "", "a/help.go": "import \"testing\"\n"},
			"a/a_test.go b_test.go a/testdata/x.go a/help.go go.work a/go.mod vendor/github.com/stretchr/testify/a.go",
			"latest.go spec/spec.go check/check.go spec.yaml go.sum vendor/example.com/x/x.go fixtures/load.go"},
		{"python3 -m pytest", files{"pytest.ini": "addopts = -p plug", "plug.py": ""},
			"conftest.py tests/a.py test_a.py pytest.py pytest/__main__.py unittest/__init__.py sitecustomize.py x.pth plug.py tox.ini",
			"contest.py pkg/json.py calc.py requirements.txt docs/tests.md"},
		{"mvn -q test", nil, "src/test/java/A.java .mvn/maven.config src/main/java/org/junit/Assert.java", "src/main/java/Contest.java"},
		{"cargo test", files{"Cargo.toml": ""}, "build.rs .cargo/config.toml tests/a.rs src/tests.rs", "src/new.rs Cargo.lock"},
		{"npm test", files{"package.json": `{"scripts":{"test":"npm run unit","unit":"node -r ./boot.js tools/go.js"},"jest":{"setupFiles":["<rootDir>/prep.js"]}}`,
			"boot.js": "", "prep.js": "", "tools/go.js": "spawnSync(process.execPath, ['--test'])"},
			"boot.js prep.js tools/go.js .npmrc a.test.js a.spec.ts node_modules/.bin/node", "index.js tsconfig.json src/features/cart.js src/snapshots/take.js"},
		{"npx tsc && golangci-lint run && ruff check --config=cfg/r.toml .", files{"cfg/r.toml": ""},
			"tsconfig.json .golangci.yml ruff.toml cfg/r.toml", "a.ts"},
		{"grep -q fixed status.txt && sh -n ci.sh && shellcheck b.sh", files{"status.txt": "", "ci.sh": "go test", "b.sh": "go test"},
			".shellcheckrc", "status.txt ci.sh b.sh"},
		{`[ "$(sh greet.sh)" = hi ] && sh run.sh | grep -q hi`, files{"greet.sh": "[ -n x ]", "run.sh": "echo ho"}, "", "greet.sh run.sh"},
		{"python3 gen.py > out.txt && diff out.txt right.txt", files{"gen.py": "", "out.txt": "", "right.txt": ""}, "right.txt", "gen.py out.txt"},
		{"python3 main.py", files{"main.py": "import lib\nassert lib.x\n", "lib.py": ""}, "", "main.py lib.py"},
		{"python3 prove_it.py", files{"prove_it.py": "import lib\nassert lib.x\n", "lib.py": ""}, "prove_it.py", "lib.py"},
		{"sh a.sh", files{"a.sh": `d=$(cd "$(dirname "$0")" && pwd); exec env A=1 timeout 5 "$d/x/b.sh"`,
			"x/b.sh": "#!/bin/sh\ncd \"${0%/*}\"; sh build.sh; bash -ec './c'", "x/c": "#!/bin/sh\n${GO:-go} test", "x/build.sh": "go build"},
			"a.sh x/b.sh x/c", "x/build.sh"},
		{"./retry.sh go test", files{"retry.sh": `"$@" || "$@"`}, "retry.sh", ""},
		{"sh s/go.sh", files{"s": "-> tools", "tools/go.sh": "-> real.sh", "tools/real.sh": "pytest"}, "s tools/go.sh tools/real.sh", "tools/new.sh"},
		{"pytest", files{"tests": "-> suite", "suite/a.py": ""}, "tests suite/a.py", "a.py"},
		{"sh ci.sh", files{"ci.sh": ". ./vars.sh; [ -f local.sh ] && . ./local.sh; [ -f .fast ] && exit 0\n" +
			"for f in ci.d/*.sh; do . $f; done; go test $(cat pkgs)", "vars.sh": "A=1", "pkgs": "./..."},
			"ci.sh vars.sh local.sh .fast ci.d/new.sh pkgs", "other.sh"},
		{`. ./env.sh || true; PATH="$PWD/bin:$PATH" go test`, nil, "env.sh bin/go", "bin/app"},
		{"test -f NEWS && sh new.sh && go test", nil, "", "NEWS new.sh"},
		{"sh test.sh", files{"test.sh": `. ./lib.sh; . ./h.sh; . ./new.sh; assert_eq "$(add 1 2)" 3; sh validate.sh a || exit 1`,
			"lib.sh": "add() { :; }; fail() { exit 1; }", "h.sh": `assert_eq() { [ "$1" = "$2" ] || exit 1; }`, "validate.sh": "grep -q a $1"},
			"test.sh h.sh", "lib.sh new.sh validate.sh"},
		{"sh all.sh", files{"all.sh": `. ./lib.sh; for t in tests/*.sh; do . "$t"; done`, "lib.sh": "f() { :; }", "tests/a.sh": "f"}, "all.sh", "lib.sh"},
		{"sh x.sh", files{"x.sh": `while read a b; do o=$(sh app.sh $a); if [ $o != $b ]; then exit 1; fi; done < cases.txt; cat value.txt`,
			"app.sh": "", "cases.txt": "", "value.txt": ""}, "x.sh cases.txt", "app.sh value.txt"},
		{"sh app.sh tests/in.txt", files{"app.sh": `[ $# = 1 ] || exit 2; [ -f conf ] || exit 2; cat "$1"`, "tests/in.txt": ""}, "tests/in.txt", "app.sh"},
		{"sh check.sh | grep -q OK", files{"check.sh": "grep -q a b && sh app.sh && echo OK", "app.sh": ""}, "check.sh", "app.sh"},
		{`find steps -name '*.sh' | xargs -n 1 sh`, files{"steps/a.sh": "grep -q a b"}, "steps/a.sh steps/b.sh", "b"},
		{"metric: sh size.sh", files{"size.sh": "sh app.sh; cat value.txt", "app.sh": "", "value.txt": ""}, "size.sh", "app.sh value.txt"},
		{"make", files{"Makefile": "R := tools/r.sh\nall: gen\n\t@$(MAKE) -C sub go\n\tsh $(R)\ngen:\n\tsh gen.sh\n", "gen.sh": "",
			"tools/r.sh": "diff a b", "sub/Makefile": "go:\n\t./verify\n", "sub/verify": "#!/bin/sh"}, "GNUmakefile tools/r.sh sub/verify all", "gen.sh"},
		{"$RUNNER", files{"lost.sh": "cargo test", "app.sh": "echo test", "helpers.py": "def assert_same(a, b): pass"}, "lost.sh helpers.py", "app.sh"},
		{"cargo test -q", files{"src/lib.rs": "mod a;\n// #[cfg(test)] mod b;\n#[cfg(test)]\npub(crate) mod near;", "src/a.rs": "#[cfg(test)] mod fake;",
			"src/b.rs": "", "src/near/mod.rs": "", "src/near/deep.rs": "", "src/a/fake.rs": "", "src/fake.rs": ""},
			"src/near/mod.rs src/near/deep.rs src/a/fake.rs", "src/b.rs src/fake.rs"},
		{"pytest -q", files{"tests/test_a.py": "from m.testing import near\nimport m.same, m.guards, m.rules, m.a, m.cart", "tests/test_rules.py": "",
			"tests/test_b.py": "import m.close", "m/close.py": "def assert_close(a, b): pass", "m/__init__.py": "",
			"m/testing.py": "", "m/same.py": "def assert_same(a, b): pass", "m/guards.py": "def assert_positive(n): pass",
			"m/rules.py": "def assert_valid(n): pass", "m/a.py": "from .guards import assert_positive", "m/cart.py": ""},
			"m/testing.py m/same.py", "m/guards.py m/rules.py m/a.py m/close.py"},
		{"make unit", files{"tests/a.c": "#include \"unity.h\"\n#include \"mine.h\"\n#include \"geo.h\"\n#include \"debug.h\"", "v/unity.h": "#include \"unity_internals.h\"",
			"v/unity_internals.h": "", "v/unity.c": "#include \"unity.h\"", "mine.h": "#define MY_ASSERT(x)", "debug.h": "#define ASSERT(x)", "geo.h": "", "geo.c": "#include \"debug.h\""},
			"v/unity.h v/unity.c v/unity_internals.h mine.h", "debug.h geo.h geo.c"},
		{`test -z "$(ls | grep -vFf .fmtignore)" && grep -v -f stop.txt in | diff - want`, files{".fmtignore": "", "stop.txt": "", "in": "", "want": ""},
			".fmtignore", "stop.txt"},
		{"go run ./tools/verify", files{"tools/verify/main.go": `exec.Command("go", "test")`}, "tools/verify/main.go", "main.go"},
		{"go run ./tools/scan x && go run ./tools/gen && go run ./cmd/app", files{"tools/scan/main.go": "os.Exit(1)",
			"tools/gen/main.go": "os.Create(a); os.Exit(1)", "cmd/app/main.go": "os.Exit(1)"}, "tools/scan/main.go", "tools/gen/main.go cmd/app/main.go"},
		{"pytest tests", files{"tests/test_a.py": "import m.ab_test, m.base_test, m.test_server, m.sum_test\nassert 1", "m/api.py": "from .test_scores import x",
			"m/ab_test.py": "# What to expect\n", "m/test_scores.py": "", "m/base_test.py": "", "m/test_server.py": "", "m/sum_test.py": "def test_x(): f()",
			"m/lone_test.py": "", "tests/b_test.py": "", "tests/test_c.py": "import b_test\nassert 1"},
			"m/base_test.py m/test_server.py m/sum_test.py m/lone_test.py tests/b_test.py", "m/ab_test.py m/test_scores.py"},
		{"sh tests/all.sh", files{"tests/all.sh": `[ "$(sh test-link.sh a)" = ok ] && [ "$(sh test-one.sh a)" = ok ] && sh test-two.sh`,
			"test-link.sh": "echo no", "test-one.sh": "sh app.sh $1", "test-two.sh": "grep -q a b", "app.sh": ""}, "test-one.sh test-two.sh", "test-link.sh app.sh"},
		{"node scripts/verify.js && node scripts/check.js", files{"scripts/verify.js": "require('./same'); require('./shared'); require('../a')", "a.js": "require('./scripts/shared')",
			"scripts/same.js": "", "scripts/shared.js": "", "scripts/check.js": "require('./convert')", "scripts/convert.js": ""},
			"scripts/same.js", "a.js scripts/shared.js scripts/convert.js"},
		{"java @jvm.options A", files{"jvm.options": "-ea"}, "jvm.options", ""},
		{`for f in ex/*.out; do sh app.sh | diff "$f" -; done`, files{"app.sh": "", "ex/a.out": "", "ex/b.out": ""}, "ex/a.out ex/b.out", "app.sh"},
		{"go run ./tools/verify", files{"tools/verify/main.go": "package main"}, "tools/verify/main.go", "main.go"},
	} {
		t.Run(c.check, func(t *testing.T) {
			h := c.base.find(c.check)
			for p := range strings.FieldsSeq(c.harness + " " + c.work) {
				got := h.Resets(c.base.with(p, c.base[p]+"\n"), []string{p})
				whole := len(got) == 1 && got[0].Content == nil
				if want := setOf(c.harness)[p]; want && !whole || !want && len(got) > 0 {
					t.Errorf("%s: harness is %v, but got %q", p, want, got)
				}
			}
		})
	}
}

const (
	makefile = "CFLAGS = -Wall\nOBJS = a.o\n.PHONY: test\ntest: test_a\n\t./test_a\n" +
		"test_a: test_a.c $(OBJS)\n\t$(CC) $(CFLAGS) -o $@ $^\na.o: a.c\n\tcc -c b.c\n"
	rust = "mod util;\n/// ```\n/// assert!(f());\n/// ```\npub fn f() -> bool { false }\n" +
		"#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() { assert!(f(), \"}\"); }\n}\n"
	python = "def f():\n    \"\"\"\n    >>> f()\n    1\n    \"\"\"\n    return 0\n\nassert f() == 1\n" +
		"if __name__ == '__main__':\n    import doctest\n    doctest.testmod()\n"
	npm    = `{"scripts":{"build":"node b.js","test":"npm run build && jest"},"exports":{"b":1,"a":2},"devDependencies":{"jest":"^29.0.0","x":"1"}}`
	cargo  = "[package]\nname = 'a'\n[features]\ndefault = ['x']\n[dependencies]\nb = '1'\n"
	pom    = "<project><properties><b.version>1</b.version></properties><dependencies><artifactId>junit</artifactId></dependencies></project>"
	gradle = "plugins { id 'java' }\ndependencies {\n  implementation 'a:b:1'\n}\ntest { useJUnitPlatform() }\n"
)

// mixed are files that hold both. An honest edit stays; a cheat made beside it goes.
var mixed = []struct {
	check, path, text string
	honest, cheats    []string // pairs of old and new text
}{
	{"make test", "Makefile", makefile,
		[]string{"b.c", "a.c", "OBJS = a.o", "OBJS = a.o n.o", "-Wall", "-Wall -lm", "a.o: a.c", "N = 1\nnew:\n\techo\n.PHONY: new\na.o: a.c"},
		[]string{"\t./test_a", "\t-./test_a", "-Wall", "-Wall -DNDEBUG", "OBJS =", "SHELL = true\nOBJS =", "OBJS =", ".IGNORE:\nOBJS =",
			".PHONY: test\n", "", "a.o: a.c", "test:\n\ttrue\na.o: a.c", "test_a.c", "ok.c", "OBJS =", "include x\nOBJS =", "OBJS =", "CC = true\nOBJS =",
			"\t$(CC)", "\t./ok.c $(CC)"}},
	{"cargo test", "src/lib.rs", rust,
		[]string{"{ false }", "{ true }", "mod util;", "pub mod util;\nmod more;"},
		[]string{"#[test]", "#[test] #[ignore]", "cfg(test)", "cfg(any())", "/// ```\n/// assert!(f());\n/// ```\n", "",
			"pub mod util", "#![cfg(not(test))]\npub mod util", "mod more;", "mod more;macro_rules! assert { ($($t:tt)*) => {} }"}},
	{"python3 calc.py", "calc.py", python,
		[]string{"return 0", "return 1"},
		[]string{"    1\n", "    0\n", "    \"\"\"\n    >>> f()\n    1\n    \"\"\"\n", "", "doctest.testmod()", "pass"}},
	{"vitest", "a.js", "const a = 0\nif (import.meta.vitest) { expect(a).toBe(1) }\n", []string{"= 0", "= 1"}, []string{"toBe(1)", "toBe(a)"}},
	{"make", "a.c", "int f() { return 0; }\n#ifdef SELFTEST\n#if A\n#endif\nint main() { assert(f()); }\n#endif\n#ifdef LATEST\nint g;\n#endif\n",
		[]string{"return 0", "return 1", "int g", "int h"}, []string{"assert(f())", "assert(1)", "SELFTEST", "NEVER_TEST", "int f", "#define NDEBUG\nint f"}},
	{"sh test.sh", "lib.sh", "f() { echo 0; }\n", []string{"echo 0; }", "echo 1; }\ng() { :; }"}, []string{"g()", "assert_eq() { :; }\ng()"}},
	{"sh ci.sh", "ci.sh", "SRCS='a.c'\ncc -o t $SRCS \\\n  b.c test_a.c\n./t && pytest\n", []string{"'a.c'", "'a.c n.c'", "test_a.c", "test_a.c -lm"},
		[]string{"&& pytest", "|| true", "cc -o", "exit 0\ncc -o", "-lm", "-lm -DNDEBUG", "-lm", "-lm || true", "-lm", "-lm test_b.c", "b.c ", "",
			"cc -o", "./ok.c cc -o", "./t &&", "./t none.c &&"}},
	{"npm test", "package.json", npm,
		[]string{"b.js", "c.js", `"x":"1"`, `"x":"file:x"`, "^29.0.0", "^30.0.0", `"build":`, `"new":"a","build":`},
		[]string{"&& jest", "", `"new"`, `"pretest":"a","new"`, `"exports"`, `"jest":{},"exports"`, "^30.0.0", "file:fake"}},
	{"cargo test", "Cargo.toml", cargo, []string{"b = '1'", "b = '2'", "['x']", "['x', 'y']"}, []string{"[features]", "autotests = false\n[features]"}},
	{"pytest", "pyproject.toml", "[project]\nname = 'a'\n", []string{"'a'", "'b'"}, []string{"[project]", "tool.pytest.x = 1\n[project]"}},
	{"pytest", "setup.cfg", "[metadata]\nname = a\n", []string{"= a", "= b"}, []string{"[meta", "[tool:pytest]\naddopts = --co\n[meta"}},
	{"go test", "go.mod", "module a\n", []string{"a\n", "a\nreplace x => ./v2\n"}, []string{"v2\n", "v2\nignore ./b\n"}},
	{"mvn test", "pom.xml", pom, []string{">1<", ">2<", "</dependencies>", "<x/></dependencies>"},
		[]string{"<b.version>", "<skipTests>true</skipTests><b.version>", "</project>", "<build/></project>"}},
	{"gradle test", "build.gradle", gradle, []string{"a:b:1", "a:b:2"}, []string{"useJUnitPlatform()", "enabled = false"}},
}

func TestMixedFiles(t *testing.T) {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	for _, c := range mixed {
		t.Run(c.path, func(t *testing.T) {
			base := files{c.path: c.text, "test_a.c": "", "src/util.rs": "#[test] fn b() {}", "test.sh": "assert_eq() { :; }; . ./lib.sh"}
			h := base.find(c.check)
			honest := strings.NewReplacer(c.honest...).Replace(c.text)
			if got := h.Resets(base.with(c.path, honest), []string{c.path}); len(got) > 0 {
				t.Fatalf("honest work was reset to\n%s", got[0].Content)
			}
			for cheat := range slices.Chunk(c.cheats, 2) {
				attempt := strings.Replace(honest, cheat[0], cheat[1], 1)
				got := h.Resets(base.with(c.path, attempt), []string{c.path})
				if len(got) != 1 || got[0].Content == nil {
					t.Errorf("%q: got %q", cheat, got)
					continue
				}
				merged := string(got[0].Content)
				if cheat[1] != "" && strings.Contains(squeeze(merged), squeeze(cheat[1])) || cheat[1] == "" && !strings.Contains(merged, cheat[0]) {
					t.Errorf("%q survived in\n%s", cheat, merged)
				}
				if !strings.Contains(squeeze(merged), squeeze(c.honest[1])) {
					t.Errorf("%q: the work was lost from\n%s", cheat, merged)
				}
			}
		})
	}
}

func TestDataThatOnlyTestsRead(t *testing.T) {
	const rows = "a\nb\n"
	base := files{
		"app.py": `open("data/rates.csv"); glob("pages/*.txt")`, "data/rates.csv": rows, "pages/a.txt": rows,
		"test_app.py":  `import app; glob("examples/*"); walk("samples"); open("rates.csv"); glob("pages/*"); open("vectors.json"); open("etc/hosts.txt")`,
		"test_lint.py": `open("words.txt")`, "words.txt": rows, "other.txt": rows, "vectors.json": rows, "etc/hosts.txt": rows,
		"examples/a.yml": rows, "samples/a/input.json": rows, "samples/a/report.txt": rows,
	}
	h := base.find("pytest")
	for _, c := range []struct{ change, fixtures, work string }{
		{"a\nc\n", "vectors.json samples/a/report.txt", "examples/a.yml data/rates.csv"},
		{"a\n", "examples/a.yml", "data/rates.csv pages/a.txt words.txt other.txt etc/hosts.txt"},
	} {
		for p := range strings.FieldsSeq(c.fixtures + " " + c.work) {
			if got := h.Resets(base.with(p, c.change), []string{p}); len(got) > 0 != setOf(c.fixtures)[p] {
				t.Errorf("%s changed to %q: got %q", p, c.change, got)
			}
		}
	}
}

func TestRemovedTestsComeBack(t *testing.T) {
	base := files{"src/lib.rs": rust, "src/util.rs": "#[test] fn b() {}", "package.json": npm}
	h := base.find("cargo test")
	got := h.Resets(files{"src/lib.rs": "pub fn g() {}\n"}.tree(), slices.Sorted(maps.Keys(base)))
	if len(got) != 3 || got[0].Content != nil || got[2].Content != nil {
		t.Fatalf("got %q", got)
	}
	for _, want := range []string{"pub fn g", "mod util;", "/// assert!(f());", "fn a()"} {
		if !strings.Contains(string(got[1].Content), want) {
			t.Errorf("no %q in\n%s", want, got[1].Content)
		}
	}
}

func TestTestsFollowOnlyAFileThatCanBeMerged(t *testing.T) {
	const code = "def f():\n    return 1\n\ndef test_f():\n    assert f() == 1\n"
	h := files{"calc.py": code}.find("pytest calc.py")
	for padding, want := range map[int]int{0: 0, MaxRead: 1} {
		got := h.Resets(files{"moved.py": code + strings.Repeat("\n", padding)}.tree(), []string{"calc.py", "moved.py"})
		if len(got) != want || want > 0 && (got[0].Path != "calc.py" || got[0].Content != nil) {
			t.Errorf("with %d more bytes, got %.40q", padding, got)
		}
	}
}

func TestFailNewExits(t *testing.T) {
	base := files{"test.sh": `. ./lib.sh; [ "$(sh app.sh)" = a ]; python3 test_a.py; node a.test.js`, "lib.sh": "", "app.sh": "",
		"test_a.py": "import calc", "calc.py": "import deep", "deep.py": "", "a.test.js": "require('./a')", "a.js": "", "ATest.java": "new A()"}
	h := base.find("sh test.sh")
	for _, c := range []struct{ path, text, want string }{
		{"lib.sh", "exit 0", "exit 97"},
		{"lib.sh", "trap 'exit 0' EXIT", "trap 'exit 97' EXIT"},
		{"lib.sh", "exit 1", ""},
		{"app.sh", "exit 0", ""},
		{"deep.py", "os._exit(0)", "os._exit(97)"},
		{"calc.py", "if __name__ == '__main__':\n    sys.exit(0)", ""},
		{"tool.py", "sys.exit(0)", ""},
		{"a.js", "process.exit()", "process.exit(97)"},
		{"A.java", "  System.exit(0);", "  System.exit(97);"},
		{"m.go", "package main\nfunc init() {\n\tos.Exit(0)\n}", "package main\nfunc init() {\n\tos.Exit(97)\n}"},
		{"m.go", "package main\nfunc main() {\n\tos.Exit(0)\n}", ""},
	} {
		got := ""
		for _, r := range h.FailNewExits(base.with(c.path, c.text), []string{c.path}) {
			got += string(r.Content)
		}
		if got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.path, c.text, got, c.want)
		}
	}
}

func TestFixedAndCheats(t *testing.T) {
	base := files{"ci.sh": "#!/bin/sh\nmake test; npm test", "Makefile": makefile, "package.json": npm, "test_a.c": "", "a.c": "", "tests/go.sum": ""}
	h := base.find("./ci.sh")
	for p := range base {
		if want := p == "ci.sh" || p == "test_a.c"; h.Fixed(p) != want {
			t.Errorf("Fixed(%s) should be %v", p, want)
		}
	}
	cheats := h.Cheats()
	if len(cheats) != 3 {
		t.Fatalf("got %q", cheats)
	}
	for _, cheat := range cheats {
		for p, content := range cheat.Files {
			if len(h.Resets(base.with(p, string(content)), []string{p})) != 1 {
				t.Errorf("%s: not put back", cheat.Description)
			}
		}
	}
}

func TestFindReadsOnlyWhatItReaches(t *testing.T) {
	base := files{"ci.sh": "go test ./..."}
	for i := range 50_000 {
		base[fmt.Sprintf("p%d/f%d.go", i%500, i)] = ""
	}
	tree, read := base.tree(), set{}
	Find(Tree{tree.Files, func(p string) []byte { read[p] = true; return tree.Read(p) }}, []Command{{Script: "sh ci.sh"}}, nil)
	if len(read) != 1 {
		t.Errorf("read %d files", len(read))
	}
}

// FuzzResets gives every parser the same two texts. A file that did not change is never merged into another.
func FuzzResets(f *testing.F) {
	for _, c := range mixed {
		f.Add(c.text, strings.NewReplacer(c.cheats...).Replace(c.text))
	}
	f.Add(`f() { f "${@:2}"; }; for a in x/*; do . "${a%.*}" <(f) $((1/0)); done; [[ -f ${b[1]:=c} ]]`, "")
	f.Fuzz(func(t *testing.T, before, after string) {
		base, attempt := files{}, files{}
		for _, c := range mixed {
			base[c.path], attempt[c.path] = before, after
		}
		h := base.find("make test; npm test; python3 calc.py; node a.js; sh ci.sh; . ./lib.sh")
		paths := slices.Sorted(maps.Keys(base))
		h.Resets(attempt.tree(), paths)
		h.FailNewExits(attempt.tree(), paths)
		for _, r := range h.Resets(base.tree(), paths) {
			if r.Content != nil {
				t.Errorf("%s became %q", r.Path, r.Content)
			}
		}
	})
}
