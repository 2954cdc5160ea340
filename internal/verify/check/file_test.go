package check

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/workspace"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect makes a check, which must pass if why is "", and else fail and say so.
func expect(t *testing.T, co Checkout, c spec.Check, why string) {
	t.Helper()
	a, err := co.Run(t.Context(), c, Past{})
	must(t, err)
	if said := a.Cause + "\n" + a.Output; (a.Status == verdict.Passed) != (why == "") || !strings.Contains(said, why) {
		t.Errorf("%s%s %s: %s\nwant %q", c.File, c.URL, a.Status, said, why)
	}
}

func TestFile(t *testing.T) {
	co := Checkout{workspace.Shell{Dir: t.TempDir()}}
	for _, c := range []struct{ name, text, why string }{
		{"empty.txt", "", ""},
		{"good.json", `{"a": [1, 1e999]}`, ""},
		{"bom.json", "\ufeff[]\r\n", ""},
		{"utf16.json", "\xff\xfe[\x00]\x00", ""},
		{"empty.json", "", "not valid JSON"},
		{"short.JSON", `{"a": [1`, "not valid JSON"},
		{"comma.json", `{"a": 1,}`, "not valid JSON"},
		{"keyless.json", `{"a"}`, "not valid JSON"},
		{"two.json", "{} {}", "more follows"},
		{"good.yml", "\ufeffa: &x [1]\nb: *x\n---\nc: 2\n", ""},
		{"open.yaml", "a: [1\n", "not valid YAML"},
		{"later.yaml", "a: 1\n---\nb: 'x\n", "not valid YAML"},
		{"large.yml", strings.Repeat("- a\n", maxYAML), "over 1 MB"},
	} {
		must(t, os.WriteFile(filepath.Join(co.Dir, c.name), []byte(c.text), 0o644))
		expect(t, co, spec.Check{File: c.name}, c.why)
	}

	outside := filepath.Join(t.TempDir(), "outside")
	must(t, os.WriteFile(outside, nil, 0o644))
	for name, target := range map[string]string{"in.json": "good.json", "out": outside, "dangling": "nothing"} {
		must(t, os.Symlink(target, filepath.Join(co.Dir, name)))
	}
	must(t, syscall.Mkfifo(filepath.Join(co.Dir, "pipe.json"), 0o644))
	for name, why := range map[string]string{
		"in.json": "", "out": "escapes", "dangling": "does not exist", "missing": "does not exist", "pipe.json": "not a regular file",
	} {
		expect(t, co, spec.Check{File: name}, why)
	}
	expect(t, co, spec.Check{File: "good.json", Dir: "gone"}, "is not a folder")
}
