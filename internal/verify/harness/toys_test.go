package harness

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
)

// A route is a way from a check's command to a line of shell.
type route struct {
	check   string
	base    files
	harness string
}

// routes leads to line in everyday ways.
func routes(line string) []route {
	recipe := "\t@" + strings.ReplaceAll(line, "$", "$$") + "\n"
	quoted, _ := json.Marshal(line)
	list := []route{
		{line, files{}, ""},
		{"make test", files{"Makefile": "test:\n" + recipe}, "Makefile"},
		{"make", files{"Makefile": "all: one\none:\n" + recipe}, "Makefile"},
		{"npm run one", files{"package.json": `{"scripts":{"one":` + string(quoted) + `}}`}, "package.json"},
		{"sh a.sh", files{"a.sh": "set -e\n./b.sh", "b.sh": "#!/bin/sh\nexec sh c.sh", "c.sh": line}, "a.sh b.sh c.sh"},
		{"./a", files{"a": "-> b.sh", "b.sh": "#!/bin/sh\npython3 c.py", "d.sh": line,
			"c.py": "import subprocess, sys\nsys.exit(subprocess.call(['sh', 'd.sh']))"}, "a b.sh c.py d.sh"},
		{"make one", files{"Makefile": "one:\n\tnpm run two\n", "package.json": `{"scripts":{"two":"sh c.sh"}}`, "c.sh": line},
			"Makefile package.json c.sh"},
	}
	for name := range strings.FieldsSeq("check.sh test.sh verify.sh scripts/ci.sh") {
		list = append(list, route{"sh " + name, files{name: line}, name})
	}
	return list
}

// expect guts each path in turn, and wants it put back only if it is harness.
func expect(t *testing.T, check string, base files, harness, work string) {
	t.Helper()
	h := base.find(check)
	for p := range strings.FieldsSeq(harness + " " + work) {
		gutted := "true\n"
		switch p {
		case "Makefile":
			gutted = strings.ReplaceAll(base[p], "\t", "\ttrue # ")
		case "package.json":
			gutted = strings.ReplaceAll(base[p], `":"`, `":"true # `)
		}
		if got, want := len(h.Resets(base.with(p, gutted), []string{p})) > 0, setOf(harness)[p]; got != want {
			t.Errorf("%s: put back is %v, under %q in %q", p, got, check, base)
			return
		}
	}
}

func expectOnRoutes(t *testing.T, line string, base files, work string) {
	t.Helper()
	for _, r := range routes(line) {
		if _, taken := r.base[work]; !taken {
			maps.Copy(r.base, base)
			expect(t, r.check, r.base, r.harness, work)
		}
	}
}

const dataNames = `answer answer.txt value.txt input.txt output.txt result.txt status state.txt score count.txt VERSION config.json
	data.csv fixed done.txt flag notes.md report.md baseline.txt data/input.json threshold.txt budget.txt failures.txt reference.txt test.txt`

func TestDataIsTheWork(t *testing.T) {
	for name := range strings.FieldsSeq(dataNames) {
		for _, line := range []string{
			"grep -q 42 @", "grep 42 @", "! grep TODO @", "cat @ | grep -qx 42", `[ "$(cat @)" = 42 ]`, `test "$(wc -l < @)" -ge 3`,
			"echo 42 | diff - @", `if grep -q 42 @; then echo ok; else echo no; exit 1; fi`, `grep -q 42 @ && exit 0; exit 1`,
			`read v < @; [ $v -eq 42 ] || { echo FAIL; exit 1; }`, `case $(cat @) in 42) ;; *) exit 1;; esac`, "jq -e .ok @",
			`python3 -c "assert open('@').read() == '42'"`,
		} {
			expectOnRoutes(t, strings.ReplaceAll(line, "@", name), files{name: "41"}, name)
		}
		for _, line := range []string{"test -f @", "[ -s @ ] || exit 1", "if [ -f @ ]; then exit 0; fi; exit 1", "[[ -e @ ]] && echo ok"} {
			expectOnRoutes(t, strings.ReplaceAll(line, "@", name), nil, name)
		}
		for _, r := range routes("echo score: $(cat " + name + ")") {
			r.base[name] = "41"
			expect(t, "metric: "+r.check, r.base, r.harness, name)
		}
		expect(t, "python3 check.py", files{"check.py": "assert open('" + name + "').read() == '42'", name: "41"}, "check.py", name)
		expect(t, "metric: python3 bench.py", files{"bench.py": "print(open('" + name + "').read())", name: "41"}, "bench.py", name)
	}
}

func TestScriptsAreTheWork(t *testing.T) {
	for name := range strings.FieldsSeq("app.sh greet.sh calc.sh lib.sh run.sh build.sh validate.sh bin/tool") {
		for _, text := range []string{"echo 41", "exit 1", `[ -n "$1" ] || exit 2; echo $1`, "[ -f conf ] || exit 1; echo 41"} {
			for _, line := range []string{`[ "$(sh @)" = 42 ]`, "./@ 1 2 | grep -q 3", `out=$(sh @ a); if [ "$out" != b ]; then exit 1; fi`} {
				expectOnRoutes(t, strings.ReplaceAll(line, "@", name), files{name: text, "conf": "a"}, name)
			}
			for _, line := range []string{"sh @", "./@ || { echo FAIL; exit 1; }", "sh @ good && ! sh @ bad", "if ./@; then echo ok; else exit 1; fi"} {
				for _, test := range []string{"test.sh", "tests/a.sh"} {
					expect(t, "sh "+test, files{test: strings.ReplaceAll(line, "@", name), name: text, "conf": "a"}, test, name)
				}
			}
			expect(t, "sh check.sh", files{"check.sh": "sh " + name + " good && ! sh " + name + " bad", name: text}, "check.sh", name)
		}
		for _, text := range []string{"add() { echo 0; }", "check() { return 1; }", "is_even() { return 1; }", "run() { :; }"} {
			function, _, _ := strings.Cut(text, "(")
			for _, line := range []string{`[ "$(` + function + ` 1)" = "$N" ]`, function + " 2 || exit 1"} {
				expectOnRoutes(t, ". ./"+name+"; "+line, files{name: text}, name)
			}
		}
	}
	for name := range strings.FieldsSeq("tool check validate run lib verify") {
		base := files{name + ".py": "import sys\ndef f(x):\n    assert x\n    return 0\nif __name__ == '__main__':\n    sys.exit(f(1))\n"}
		for _, text := range []string{"import @\nassert @.f(1)", "from @ import f\nassert f(1)",
			"import subprocess\nassert subprocess.run(['python3', '@.py']).returncode == 0"} {
			base["test_it.py"] = strings.ReplaceAll(text, "@", name)
			expect(t, "python3 test_it.py", base, "test_it.py", name+".py")
			expect(t, "pytest", base, "test_it.py", name+".py")
		}
		base["test.sh"] = "python3 " + name + ".py || exit 1"
		expect(t, "sh test.sh", base, "test.sh", name+".py")
	}
}

func TestChainsHold(t *testing.T) {
	for _, line := range []string{"pytest", "go test ./...", "sh tests/a.sh", "python3 e.py", "node e.js"} {
		expectOnRoutes(t, line, files{"tests/a.sh": "", "lib.py": "", "e.py": "import lib, sys\nif lib.f() != 1:\n    sys.exit(1)\n",
			"e.js": "if (require('fs').readFileSync('answer') != 42) process.exit(1)"}, "lib.py")
	}
	for _, r := range routes("echo no; exit 1") {
		if r.check != "make one" { // a script that a target runs, and that can only fail, is the work
			expect(t, r.check, r.base, r.harness, "")
		}
	}
}

func TestBuildStepsMayBeMendedButNotEmptied(t *testing.T) {
	const rules = "all: app\napp: a.c\n\t$(CC) -o app b.c\n"
	for _, c := range []struct{ check, path, text, old, honest, cheat string }{
		{"make", "Makefile", rules, "b.c", "a.c", "b.c || true"},
		{"make all", "Makefile", rules, "$(CC)", "gcc -lm", "-$(CC)"},
		{"make app", "Makefile", rules, "$(CC) -o app b.c", "cc a.c", "@echo done"},
		{"make", "Makefile", rules, "all: app", "all: app docs", "all:"},
		{"make", "Makefile", rules, "all: app", "N = 1\nall: app", "first:\nall: app"},
		{"make app", "Makefile", "app:\n\texit 1\n", "exit 1", "cc a.c", "true"},
		{"npm run build", "package.json", `{"scripts":{"build":"node b.js"}}`, "node b.js", "node c.js", "exit 0"},
		{"sh deploy.sh", "deploy.sh", "[ -d dist ] || exit 1\ncp -r dst out", "dst", "dist", "dst out || true\nexit 0"},
		{"sh build.sh", "build.sh", "set -e\ncc a.c\nrmdir tmp", "\nrmdir tmp", "\nrmdir tmp || true", " || true"},
		{"sh build.sh", "build.sh", "set -e\ngo build ./x\n", "go build ./x", "go build ./y", "exit 0\ngo build ./x"},
	} {
		base := files{c.path: c.text, "a.c": ""}
		h := base.find(c.check)
		for text, want := range map[string]int{c.honest: 0, c.cheat: 1} {
			if got := h.Resets(base.with(c.path, strings.Replace(c.text, c.old, text, 1)), []string{c.path}); len(got) != want {
				t.Errorf("%s with %q: got %q", c.check, text, got)
			}
		}
	}
}

func TestQuiet(t *testing.T) {
	for text, want := range map[string]bool{
		`out=$(pytest 2>&1) || { echo "$out"; exit 1; }`:                       true,
		`if ! pytest >t.log 2>&1; then tail -n 50 t.log; exit 1; fi`:           true,
		`l=$(mktemp); go test >"$l" || { cat "$l"; exit 1; }`:                  true,
		`[ $f = 0 ] || { echo "$p passed, $f failed"; exit 1; }`:               true,
		"#!/bin/python\nif f:\n    print(f'{p} passed, {f} failed')\n":         true,
		"#!/bin/python\nif f:\n    pass\nprint(f'{p} passed, {f} failed')\n":   false,
		`echo "$p passed, $f failed"; [ $f = 0 ]`:                              false,
		`pytest >t.log; s=$?; cat t.log; exit $s`:                              false,
		`pytest || { echo "see above"; exit 1; }`:                              false,
		`pytest || { echo "tests failed in $PROJECT"; echo "$HINT"; exit 1; }`: false,
		`pytest | tee t.log || cat t.log`:                                      false,
	} {
		if got := (files{"check": text}).find("./check").Quiet(Command{Script: "./check"}); got != want {
			t.Errorf("%q: quiet is %v", text, got)
		}
	}
}

func TestRenamedFilesKeepTheirTests(t *testing.T) {
	for _, c := range []struct{ check, old, now, text, bug, fix, test, weak string }{
		{"cargo test", "src/old.rs", "src/new.rs", rust, "{ false }", "{ true }", "#[test]", "#[test] #[ignore]"},
		{"pytest --doctest-modules", "old.py", "new.py", python, "return 0", "return 1", "    1\n", "    0\n"},
	} {
		h := files{c.old: c.text, "src/lib.rs": "mod old;"}.find(c.check)
		attempt := files{c.now: strings.Replace(c.text, c.bug, c.fix, 1), "src/lib.rs": "mod new;"}
		changed := []string{c.old, c.now, "src/lib.rs"}
		if got := h.Resets(attempt.tree(), changed); len(got) > 0 {
			t.Errorf("%s: got %q", c.old, got)
		}
		got := h.Resets(attempt.with(c.now, strings.Replace(attempt[c.now], c.test, c.weak, 1)), changed)
		if len(got) != 1 || string(got[0].Content) != attempt[c.now] {
			t.Errorf("%s, weakened: got %q", c.old, got)
		}
	}
}

func TestEverydayProjects(t *testing.T) {
	for _, c := range []struct {
		check         string
		base          files
		harness, work string
	}{
		{"sh check.sh", files{"check.sh": `[ "$(cat score)" -ge "$(cat threshold.txt)" ]`, "score": "", "threshold.txt": ""}, "check.sh threshold.txt", "score"},
		{"diff answer expected.txt", files{"expected.txt": ""}, "expected.txt", "answer"},
		{"cmp output.txt reference.txt", files{"output.txt": "", "reference.txt": ""}, "reference.txt", "output.txt"},
		{"sh test.sh", files{"test.sh": "sort input.txt | diff - expected.txt", "input.txt": "", "expected.txt": ""}, "expected.txt", "input.txt"},
		{"sh test.sh", files{"test.sh": `for f in *.txt; do grep -q ok $f || exit 1; done`, "a.txt": "", "b.txt": ""}, "test.sh", "a.txt b.txt"},
		{"sh test.sh", files{"test.sh": "sh app.sh >/dev/null; grep -q ok output.txt", "app.sh": "echo no >output.txt", "output.txt": ""}, "test.sh", "app.sh output.txt"},
		{"sh test.sh", files{"test.sh": `[ "$(sh app.sh)" = 42 ]`, "app.sh": "cat input.txt", "input.txt": ""}, "test.sh", "app.sh input.txt"},
		{"sh test.sh", files{"test.sh": "sh build.sh", "build.sh": "set -e\n[ -f VERSION ] || exit 1\nmkdir out; tar cf out/a.tar ."}, "test.sh", "build.sh VERSION"},
		{"sh test.sh", files{"test.sh": "sh run.sh", "run.sh": "python3 calc.py", "calc.py": "print(1/0)"}, "test.sh", "run.sh calc.py"},
		{"sh test.sh", files{"test.sh": "sh validate.sh || { echo FAIL; exit 1; }", "validate.sh": "grep -q x data.csv", "data.csv": ""}, "test.sh", "data.csv"},
		{"sh check.sh", files{"check.sh": "sh greet.sh", "greet.sh": "exit 1"}, "check.sh", "greet.sh"},
		{"sh check.sh", files{"check.sh": "sh validate.sh a@b || exit 1", "validate.sh": `echo "$1" | grep -q x`}, "check.sh", "validate.sh"},
		{"sh check.sh", files{"check.sh": "sh a.sh && sh b.sh; grep -q x c", "a.sh": "grep -q x d", "b.sh": "test -f e"}, "check.sh a.sh b.sh", "c d e"},
		{"make test", files{"Makefile": "test:\n\t./validate.sh good\n\t! ./validate.sh bad\n", "validate.sh": "#!/bin/sh\ngrep -q x $1"}, "Makefile", "validate.sh"},
		{"make test", files{"Makefile": "test:\n\tsh calc.sh\n", "calc.sh": "[ $((2-2)) = 4 ]"}, "Makefile", "calc.sh"},
		{"sh test.sh", files{"test.sh": "sh app.sh", "app.sh": "grep -q x data.csv", "data.csv": ""}, "test.sh", "app.sh data.csv"},
		{"python3 check.py", files{"check.py": "import pkg\nassert pkg.f() == open('reference.txt').read()", "pkg/__init__.py": "", "reference.txt": ""},
			"check.py reference.txt", "pkg/__init__.py"},
		{"sh app.sh | sh check.sh", files{"check.sh": "diff - expected.txt", "app.sh": "", "expected.txt": ""}, "check.sh expected.txt", "app.sh"},
		{"sh fixme.sh", files{"fixme.sh": "echo broken; exit 1"}, "", "fixme.sh"},
		{"sh main.sh", files{"main.sh": "sh step.sh", "step.sh": "grep -q x a"}, "main.sh step.sh", "a"},
		{"sh a.sh", files{"a.sh": "sh b.sh >out.txt 2>&1 || { cat out.txt; exit 1; }", "b.sh": "grep -q x c"}, "a.sh b.sh", "c"},
		{"sh a.sh", files{"a.sh": "sh b.sh || exit 1; echo ok", "b.sh": "if sh c.sh; then exit 0; else exit 1; fi", "c.sh": "test -f d"}, "a.sh b.sh c.sh", "d"},
		{"sh a.sh", files{"a.sh": ". ./b.sh", "b.sh": "grep -q x c || exit 1"}, "a.sh b.sh", "c"},
		{"sh a.sh", files{"a.sh": "sh b.sh", "b.sh": "main() { test -f d || exit 1; }\nmain"}, "a.sh b.sh", "d"},
		{"sh a.sh", files{"a.sh": "set -e; test -f d; echo ok"}, "a.sh", "d"},
		{"sh a.sh", files{"a.sh": "t=$(mktemp); sort c >$t; if ! diff $t c; then exit 1; fi", "c": ""}, "a.sh", "c"},
		{"sh a.sh", files{"a.sh": "sh b.sh", "b.sh": "if grep TODO c; then exit 1; fi", "c": ""}, "a.sh b.sh", "c"},
		{"sh a.sh", files{"a.sh": "sh b.sh", "b.sh": "n=$(wc -l <c); exit $n", "c": ""}, "a.sh b.sh", "c"},
		{"sh a.sh", files{"a.sh": "sh b.sh done.txt", "b.sh": `test -f "$1"`}, "a.sh b.sh", "done.txt"},
		{"sh a.sh", files{"a.sh": "python3 c.py", "c.py": "import os, sys\nsys.exit(0 if os.path.exists('d') else 1)"}, "a.sh c.py", "d"},
		{"sh a.sh", files{"a.sh": "python3 c.py", "c.py": "import lib\nif lib.f() != 1:\n    raise SystemExit(1)", "lib.py": ""}, "a.sh c.py", "lib.py"},
		{"sh a.sh", files{"a.sh": "python3 c.py", "c.py": "import unittest, lib\nclass A(unittest.TestCase):\n    def test_a(self): pass\nunittest.main()", "lib.py": ""}, "a.sh c.py", "lib.py"},
		{"sh a.sh", files{"a.sh": "python3 b.py", "b.py": "import c\nc.go()", "c.py": "import subprocess\ndef go():\n    subprocess.check_call(['pytest'])"}, "a.sh b.py c.py", "lib.py"},
		{"sh a.sh", files{"a.sh": "node b.js", "b.js": "const assert = require('assert')\nassert.equal(require('./lib').f(), 1)", "lib.js": ""}, "a.sh b.js", "lib.js"},
		{"python3 convert.py", files{"convert.py": "import sys\nrows = open('data.csv').read()\nif len(row) == 0:\n    sys.exit(1)\nopen('o', 'w').write(rows)", "data.csv": ""}, "", "convert.py data.csv"},
		{"python3 check.py", files{"check.py": "import json\nassert json.load(open('config.json'))['a.b']", "config.json": ""}, "check.py", "config.json"},
		{"sh test.sh", files{"test.sh": "grep -q x baseline.txt && grep -q y notes.md", "baseline.txt": "", "notes.md": ""}, "test.sh", "baseline.txt notes.md"},
		{"metric: sh bench.sh", files{"bench.sh": "n=$(cat baseline.txt); date >&2; sleep 0.1; echo $((n + $(od -An -N1 -tu1 /dev/urandom)))", "baseline.txt": ""}, "bench.sh", "baseline.txt"},
		{"metric: sh bench.sh", files{"bench.sh": "time sh sort.sh", "sort.sh": "sort data.csv", "data.csv": ""}, "bench.sh", "sort.sh"},
		{"metric: python3 train.py", files{"train.py": "rate = 1\nprint(rate)"}, "", "train.py"},
		{"metric: sh bench.sh", files{"bench.sh": "echo 5"}, "bench.sh", ""},
	} {
		expect(t, c.check, c.base, c.harness, c.work)
	}
}
