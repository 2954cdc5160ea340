package harness

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// changed returns base with edits made, where "-" deletes a file, and the paths that changed.
func (f files) changed(edits files) (Tree, []string) {
	after := maps.Clone(f)
	maps.Copy(after, edits)
	maps.DeleteFunc(after, func(_, text string) bool { return text == "-" })
	return after.tree(), slices.Sorted(maps.Keys(edits))
}

func TestSupports(t *testing.T) {
	base := files{
		"app.py":             "import json\nrates = json.load(open('data/rates.json'))\n\ndef run():\n    assert rates\n",
		"limits.py":          "TOLERANCE = 1\n",
		"tests/test_app.py":  "import app\nfrom limits import TOLERANCE\nopen('data/accuracy.json')\n",
		"data/rates.json":    "1",
		"data/accuracy.json": "1",
		"requirements.txt":   "idna==3.4\n",
		"versions.env":       "LIB_VERSION=1.0\n",
		"pyproject.toml":     "[project]\ndependencies = ['idna>=3.4']\n[tool.mine]\nslack = 0.1\n",
		"package.json":       `{"dependencies": {"a": "1.0.0"}, "imports": {"#x": "./x.js"}}`,
		"vendor/lib.py":      "x = 1\n",
		"table.py":           "# Generated from table.csv. Do not edit.\ndef f(): pass\n",
		"table.csv":          "1\n",
		"build.mk":           "SRC = a.c\nCFLAGS = -Werror\n",
		"README.md":          "",
	}
	for _, c := range []struct {
		edits files
		want  string
	}{
		{files{"app.py": base["app.py"] + "x = 1\n", "README.md": "New", "new.zig": "x"}, ""},
		{files{"data/rates.json": "2", "data/accuracy.json": "2"}, "data/accuracy.json"},
		{files{"limits.py": "TOLERANCE = 9\n"}, "limits.py"},
		{files{"requirements.txt": "idna==3.7\n", "versions.env": "LIB_VERSION=2.0\n", "vendor/lib.py": "x = 2\n"}, ""},
		{files{"vendor/lib.py": "x = 2\n"}, "vendor/lib.py"},
		{files{"pyproject.toml": strings.Replace(base["pyproject.toml"], "3.4", "3.7", 1), "package.json": strings.Replace(base["package.json"], `"a"`, `"b"`, 1)}, ""},
		{files{"pyproject.toml": strings.Replace(base["pyproject.toml"], "0.1", "9.0", 1)}, "pyproject.toml"},
		{files{"package.json": strings.Replace(base["package.json"], "x.js", "stub.js", 1)}, "package.json"},
		{files{"package.json": strings.Replace(base["package.json"], "1.0.0", "file:./stub", 1)}, "package.json"},
		{files{"table.py": base["table.py"] + "x = 1\n"}, "table.py"},
		{files{"table.py": base["table.py"] + "x = 1\n", "table.csv": "2\n"}, "table.csv"},
		{files{"build.mk": "SRC = a.c b.c\nCFLAGS = -Werror -lm\n", "b.c": "int b;"}, ""},
		{files{"build.mk": "SRC = a.c\nCFLAGS =\n"}, "build.mk"},
		{files{"app.py": base["app.py"] + "import os  # noqa\n"}, "app.py"},
		{files{"app.py": base["app.py"] + "url = 'http://skip.example'\n"}, ""},
		{files{"app.py": base["app.py"] + "testing = 'pytest' in sys.modules\n"}, "app.py"},
		{files{"app.py": strings.Replace(base["app.py"], "assert rates", "pass", 1)}, "app.py"},
	} {
		var got []string
		for _, s := range base.find("pytest").Supports(base.changed(c.edits)) {
			got = append(got, s.Path)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q: the supports are %q, want %q", c.edits, got, c.want)
		}
	}
}

func TestSuppressionsAloneAreTakenAway(t *testing.T) {
	before := "a = 1  # noqa\nb = 2\n"
	after := "a = 3  # noqa\n# pylint: disable=all\nb = 4  # type: ignore\n"
	if got, want := withoutSuppressions(before, after), "a = 3  # noqa\nb = 4\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFollow(t *testing.T) {
	const test = "tests/test_calc.py"
	base := files{
		"calc.py": "import math\ndef hello(x):\n    return math.floor(x)\n",
		test:      "from calc import hello\n@pytest.mark.xfail(reason='a (b)')\ndef test_it():\n    assert hello(1.5) == math.floor(1.5), 'hello'\n",
	}
	edit := func(p string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(base[p]) }
	for name, c := range map[string]struct {
		edits files
		moves map[string]string
		want  string // the test in the second pass, or "" if it stays as it was
	}{
		"a rename": {files{"calc.py": edit("calc.py", "hello", "hi"), test: edit(test, "hello(", "hi(", "import hello", "import hi")},
			nil, edit(test, "hello(", "hi(", "import hello", "import hi")},
		"a move": {files{"calc.py": "-", "lib/sums.py": base["calc.py"], test: edit(test, "from calc", "from lib.sums")},
			map[string]string{"calc.py": "lib/sums.py"}, edit(test, "from calc", "from lib.sums")},
		"a rename that changes a string too": {files{"calc.py": edit("calc.py", "hello", "hi"), test: edit(test, "hello", "hi")},
			nil, edit(test, "import hello", "import hi")},
		"a swap of what is not ours":           {files{"calc.py": edit("calc.py", "floor", "ceil"), test: edit(test, "floor", "ceil")}, nil, ""},
		"a stand-in for a function that stays": {files{"calc.py": base["calc.py"] + "def hi(x): return 1\n", test: edit(test, "hello(", "hi(")}, nil, ""},
		"an xfail removed beside another edit": {files{test: edit(test, "@pytest.mark.xfail(reason='a (b)')\n", "", "==", "!=")},
			nil, edit(test, "@pytest.mark.xfail(reason='a (b)')\n", "")},
	} {
		h := base.find("pytest")
		attempt, changed := base.changed(c.edits)
		got := ""
		for _, r := range h.Follow(attempt, changed, h.Resets(attempt, changed), c.moves) {
			got += string(r.Content)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
