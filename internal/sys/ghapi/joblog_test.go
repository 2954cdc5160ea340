package ghapi

import (
	"strings"
	"testing"
	"time"
)

func TestFailingStep(t *testing.T) {
	at := func(second string, lines ...string) (log string) {
		for _, line := range lines {
			log += "2026-01-01T00:00:" + second + ".5000000Z " + line + "\r\n"
		}
		return log
	}
	step := func(second, command string, lines ...string) string {
		return at(second, "##[group]Run "+command, "env:", "##[endgroup]") + at(second, lines...)
	}
	ended := time.Date(2026, 1, 1, 0, 0, 20, 0, time.UTC)
	for name, tt := range map[string]struct{ log, want string }{
		"between other failures": {step("10", "lint", "##[error]allowed") + step("20", "test", "no", "##[error]1", "after") + step("20", "upload", "##[error]no file"), "Run test\nno\nError: 1"},
		"early error":            {step("10", "test", "##[error]1") + step("20", "upload", "fine"), "Run test\nError: 1"},
		"no error":               {step("10", "build", "fine") + step("20", "test", "lost"), "Run test\nlost"},
		"before any step":        {"\ufeff" + at("20", "##[error]no such action", "##[debug]noise"), "Error: no such action"},
		"lines with no time":     {step("20", "test", "##[warning]one\ntwo words", "##[error]1"), "Run test\nWarning: one\ntwo words\nError: 1"},
		"empty":                  {},
	} {
		if got := failingStep(strings.NewReader(tt.log), ended); got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}

	noise := strings.Repeat(at("20", strings.Repeat("x", 999)), 1000)
	got := failingStep(strings.NewReader(step("20", "test")+noise+at("20", "FAIL: in the middle")+noise+at("20", strings.Repeat("y", 1<<20), "##[error]1")+noise), ended)
	if len(got) > maxLog || !strings.Contains(got, "FAIL: in the middle") || !strings.HasSuffix(got, "y\nError: 1") || !strings.HasPrefix(got, "Run test\n") {
		t.Errorf("of a long log, got %d bytes that end in %q", len(got), got[max(0, len(got)-20):])
	}
}
