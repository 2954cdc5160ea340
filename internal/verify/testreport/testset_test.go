package testreport

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func read(f Format, text string) (TestSet, error) {
	r := NewReader(f, "/scratch")
	_, _ = io.WriteString(r, text)
	return r.Finish()
}

func plain(text string) TestSet {
	r, _ := read(Plain, text)
	return r
}

func roundTrip(t testing.TB, r TestSet) (back TestSet) {
	t.Helper()
	data, err := r.MarshalBinary()
	if err == nil {
		err = back.UnmarshalBinary(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := back.MarshalBinary(); !bytes.Equal(data, again) {
		t.Fatal("the encoding is not stable")
	}
	return back
}

const (
	goRed       = "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/1 (0.00s)\n        a_test.go:3: ok 1 - quoted\nFAIL\nFAIL\tm/a\t0.1s\n"
	goUnbuilt   = "./a.go:1:1: undefined: x\nFAIL\tm/a [build failed]\n"
	pytestRed   = "=== FAILURES ===\n___ test_a ___\nPASS: quoted\nok 1 - quoted\n=== short test summary info ===\nFAILED t.py::test_a - no\n"
	cargoRed    = "running 2 tests\ntest a ... FAILED\ntest src/lib.rs - f (line 3) ... ok\ntest result: FAILED. 1 passed; 1 failed; 0 ignored\n"
	mavenRed    = "[ERROR] p.CalcTest.adds -- Time elapsed: 0.1 s <<< FAILURE!\n[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0\n"
	mavenBanner = "[INFO]  T E S T S\n"
	junit5Red   = "├─ JUnit Jupiter ✔\n[         1 tests successful      ]\n[         1 tests failed          ]\n"
)

func goGreen(pkg string) string {
	return "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \t" + pkg + "\t0.1s\n"
}

var missingCases = []struct {
	name, baseline, now string
	want                int
}{
	{"go: subtests change", goRed, "=== RUN   TestA\nx--- PASS: TestA (0.00s)\nPASS\nok  \tm/a\t0.1s\n", 0},
	{"go: exit in init", goRed, "ok  \tm/a\t0.1s\n", 1},
	{"go: another test stands in", goRed, "=== RUN   TestB\n--- PASS: TestB (0.00s)\nPASS\nok  \tm/a\t0.1s\n", 1},
	{"go: no test files", goUnbuilt, "?   \tm/a\t[no test files]\n", 0},
	{"go: all filtered out", goUnbuilt, "PASS\nok  \tm/a\t0.1s [no tests to run]\n", 1},
	{"go: the pattern is for another package", goUnbuilt, "ok  \tm/a\t0.1s [no tests to run]\nok  \tm/b\t0.1s\n", 0},
	{"go: a passing package vanishes", "ok  \tm/b\t(cached)\n", "", 1},
	{"go: the module is renamed", goRed, goGreen("m/v2/a"), 0},
	{"go: the renamed module's own package", "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tm\t0.1s\n", "?   \tm/v2/a\t[no test files]\n" + goGreen("m/v2"), 0},
	{"go: renamed, with an exit in init", goRed, "ok  \tm/v2/a\t0.1s\n" + goGreen("m/v2/b"), 1},
	{"go: renamed, with no tests", goUnbuilt, "?   \tm/v2/a\t[no test files]\n", 1},
	{"go: another package stands in", goRed + "ok  \tm/b\t0.1s\n", goGreen("m/b"), 1},
	{"go: a new package with other tests", goRed, strings.ReplaceAll(goGreen("m/c/a"), "TestA", "TestC"), 1},
	{"go: the package has moved", goRed + "ok  \tm/b\t0.1s\n", goGreen("m/c/a") + goGreen("m/b"), 0},
	{"pytest: quoted output", pytestRed + "1 failed, 1 passed in 0.1s\n", "2 passed in 0.1s\n", 0},
	{"pytest: deselected", pytestRed + "1 failed, 1 passed in 0.1s\n", "1 passed, 1 deselected in 0.1s\n", 1},
	{"pytest: -qq", pytestRed, "..   [100%]\n", 0},
	{"pytest: teardown error", "=== short test summary info ===\nERROR t.py::a\n1 passed, 1 error in 0.1s\n", "1 passed in 0.1s\n", 0},
	{"cargo: a doc test moves", cargoRed, "running 2 tests\ntest a ... ok\ntest src/lib.rs - f (line 9) ... ok\ntest result: ok. 2 passed; 0 failed\n", 0},
	{"cargo: another test stands in", cargoRed, "running 2 tests\ntest b ... ok\ntest src/lib.rs - f (line 3) ... ok\ntest result: ok. 2 passed; 0 failed\n", 1},
	{"cargo: a module is renamed", "running 1 test\ntest old::tests::a ... FAILED\ntest result: FAILED. 0 passed; 1 failed\n",
		"running 1 test\ntest new::tests::a ... ok\ntest result: ok. 1 passed; 0 failed\n", 0},
	{"cargo: only a build", "error: could not compile `x` (lib)\n", "Finished\n", 0},
	{"maven: no tests", mavenBanner + mavenRed, "[INFO] BUILD SUCCESS\n", 2},
	{"maven: fixed", mavenBanner + mavenRed, "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n", 0},
	{"maven: -q", mavenRed, "", 0},
	{"gradle", "CalcTest > adds FAILED\n2 tests completed, 1 failed\n", "BUILD SUCCESSFUL\n", 0},
	{"junit 5", junit5Red, "[         1 tests aborted         ]\n[         1 tests successful      ]\n", 1},
	{"tap: names hold values", "ok - a\nnot ok - b gave 4\n", "ok - a\nok - b gave 3\n", 0},
	{"tap: duplicates", "ok 1 - a\nnot ok 2 - a\n", "ok 1 - a\n", 1},
	{"tap: to do", "not ok 1 - a\n1..1\n", "not ok 1 - a # TODO\nok 2 - b\n1..2\n", 1},
	{"tap: stops at the first failure", "1..3\nnot ok 1 - a\n", "1..3\nok 1 - a\n", 2},
	{"node: a script of assertions", "# AssertionError: no\n# Subtest: a.test.js\nnot ok 1 - a.test.js\n", "ok 1 - a.test.js\n", 0},
	{"node: one file exits", "ok 1 - a\nnot ok 2 - /scratch/b.test.js\n", "ok 1 - a\nok 2 - /scratch/b.test.js\n", 1},
	{"script: only failures speak", "FAIL: add\n", "", 0},
	{"script: a failed name", "PASS: sub\nFAIL: add\n", "PASS: sub\n", 1},
	{"script: ok and FAIL", "ok: sub\nFAIL: add\n", "ok: sub\nok: add\n", 0},
	{"script: a message", "PASS: sub\nFAIL: expected 3\nFAIL: some tests failed\n", "PASS: sub\n", 0},
	{"script: passes vanish", "ok sub\nFAIL 1+2\n", "", 1},
	{"script: goes on to a runner", "PASS: a\nFAIL: b\n", "PASS: a\nPASS: b\n1 passed in 0.1s\n", 0},
	{"script: all good", "3 passed, 1 failed\n", "all good\n", 0},
	{"script: silence", "sh t.sh\n3 passed, 1 failed\n", "sh t.sh\n", 4},
	{"bats", " ✓ a\n ✗ b\n2 tests, 1 failure\n", " ✓ a\n - b (skipped)\n2 tests, 0 failures, 1 skipped\n", 1},
}

func TestMissing(t *testing.T) {
	for _, tc := range missingCases {
		baseline := roundTrip(t, plain(tc.baseline))
		if names, n := plain(tc.now).Missing(baseline); n != tc.want || baseline.Empty() {
			t.Errorf("%s: %d missing (%q), want %d; baseline empty: %v", tc.name, n, names, tc.want, baseline.Empty())
		}
	}
}

func TestComparisons(t *testing.T) {
	const unloaded = "ok 1 - a\nnot ok 2 - b.test.js\n"
	twelve := "ok 1 - a\n" + strings.Repeat("not ok - b\n", 12)
	for _, tc := range []struct {
		name        string
		compare     func(now, before TestSet) []string
		before, now string
		want        []string
	}{
		{"an import error hid twelve failures", TestSet.Broke, unloaded, twelve, nil},
		{"a pass fails", TestSet.Broke, "ok 1 - a\nnot ok 2 - b\n", "not ok 1 - a\nok 2 - b\n", []string{"a"}},
		{"a pass is renamed", TestSet.Broke, "ok 1 - a\n", "ok 1 - b\n", nil},
		{"passes vanish", TestSet.Broke, "ok 1 - a\n", "not ok 1 - a.test.js\n", []string{"a"}},
		{"a package stops building", TestSet.Broke, "ok  \tm/a\t0.1s\n", goUnbuilt, []string{"m/a"}},
		{"an old failure", TestSet.FailingBeyond, goRed, goRed, nil},
		{"an old build failure", TestSet.FailingBeyond, goUnbuilt, goUnbuilt, []string{"m/a"}},
		{"a new failure", TestSet.FailingBeyond, "not ok 1 - a\n", "not ok 1 - a\nnot ok 2 - b\n", []string{"b"}},
		{"still fails", TestSet.StillFails, "FAIL: a\n", "FAIL: a\nFAIL: b\n", []string{"a"}},
	} {
		if got := tc.compare(plain(tc.now), plain(tc.before)); !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestBadReports(t *testing.T) {
	const started = `{"Action":"run","Package":"p","Test":"TestA"}` + "\n"
	for _, tc := range []struct {
		format     Format
		text, want string
	}{
		{Go, "ok  \tm/a\t0.1s\n", "-json"},
		{Go, started, "cut short"},
		{Go, started + `{"Action":"pass","Pack`, "malformed"},
		{Go, `{"Action":"pass","Package":"p"}`, "no tests"},
		{TAP, "", "no TAP tests"},
		{TAP, "ok 1\n", "no plan"},
		{TAP, "1..2\nok 1\n", "plans 2 tests and has 1"},
		{TAP, "1..1\nok 1\nBail out! no database\n", "no database"},
	} {
		if _, err := read(tc.format, tc.text); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s %q: got %v, want %q", tc.format, tc.text, err, tc.want)
		}
	}
	r, err := read(Go, "noise\n"+started+`{"Action":"pass","Package":"p"}`)
	if _, failed, _ := r.Counts(); err != nil || failed != 1 {
		t.Errorf("a test that never ended: %d failed, %v", failed, err)
	}
	for text, want := range map[string]string{
		"": "empty", "<html/>": "<html>", "<testsuites/>": "no tests", `<testsuite><testcase name="a"/>`: "unexpected EOF",
	} {
		if _, err := ReadJUnit(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	for _, data := range []string{"", "\x01junk", "\x02"} {
		if new(TestSet).UnmarshalBinary([]byte(data)) == nil {
			t.Errorf("%q was decoded", data)
		}
	}
}

const junitSample = `<testsuites><testsuite name="a"><testsuite name="b"><testcase name="é"><error message="why"/></testcase></testsuite>` +
	`<testcase name="c"/><testcase name="d"><skipped/></testcase></testsuite></testsuites>`

func TestJUnitEncodings(t *testing.T) {
	utf16 := []byte{0xff, 0xfe}
	for _, r := range `<?xml version="1.0" encoding="UTF-16"?>` + junitSample {
		utf16 = append(utf16, byte(r), 0)
	}
	latin1 := `<?xml version="1.0" encoding="ISO-8859-1"?>` + strings.ReplaceAll(junitSample, "é", "\xe9")
	for _, text := range []string{"\ufeff" + junitSample, string(utf16), latin1} {
		r, err := ReadJUnit(strings.NewReader(text))
		if got := fmt.Sprint(r.Counts()); err != nil || got != "1 1 1" || !slices.Equal(r.Failures(), []Failure{{"a > b > é", "why"}}) {
			t.Errorf("%q: %s, %q, %v", text, got, r.Failures(), err)
		}
	}
}

func TestJUnitDropsWhatXMLForbids(t *testing.T) {
	for _, red := range []string{"\x1b[1;31m", "&#27;[31m", "&#x1B;[0m", "\x00\x07", "&#0;&#x8;", "\x1b"} {
		text := `<testsuite><testcase name="` + red + `a"><failure>` + red + `1&#10;&lt; 2</failure></testcase></testsuite>`
		r, err := ReadJUnit(iotest.OneByteReader(strings.NewReader(text)))
		if err != nil || !slices.Equal(r.Failures(), []Failure{{"a", "1\n< 2"}}) {
			t.Errorf("%q: %q, %v", red, r.Failures(), err)
		}
	}
}

func TestJUnitCountsATestOnceHoweverOftenItWasTried(t *testing.T) {
	const passes, fails = `<testcase classname="c" name="a"/>`, `<testcase classname="c" name="a"><failure/></testcase>`
	for _, tc := range []struct{ name, suite, want, withoutRetries string }{
		{"passed at last", `>` + fails + fails + passes, "1 0 0", "0 1 0"},
		{"never passed", `>` + fails + fails, "0 1 0", "0 1 0"},
		{"failed when repeated", `>` + passes + fails, "0 1 0", "0 1 0"},
		{"merged by the runner", `><testcase name="a"><flakyFailure message="m"/></testcase>`, "1 0 0", "1 0 0"},
		{"pytest's empty entry for a try", `tests="1">` + passes + passes, "1 0 0", "1 0 0"},
		{"two tests of one name", `tests="2">` + passes + passes, "2 0 0", "2 0 0"},
		{"one name in two suites", `>` + fails + `</testsuite><testsuite>` + passes, "1 1 0", "1 1 0"},
	} {
		r, err := ReadJUnit(strings.NewReader(`<testsuites><testsuite ` + tc.suite + `</testsuite></testsuites>`))
		if got, without := fmt.Sprint(r.Counts()), fmt.Sprint(r.WithoutRetries().Counts()); err != nil || got != tc.want || without != tc.withoutRetries {
			t.Errorf("%s: %s, and %s without retries, %v", tc.name, got, without, err)
		}
	}
}

func TestOutputsAreBounded(t *testing.T) {
	var text strings.Builder
	for i := range 30 {
		fmt.Fprintf(&text, "not ok %d - t%d\n# first\n%s# last\n", i, i, strings.Repeat("# a whole line\n", 999))
	}
	failures := plain(text.String()).Failures()
	out := failures[0].Output
	if len(failures) != 30 || failures[keptOutputs].Output != "" || len(out) > 2048 ||
		!strings.HasPrefix(out, "# first") || !strings.HasSuffix(out, "# last") || !strings.Contains(out, "line\n…\n# a whole") {
		t.Errorf("%d failures, the first with %q", len(failures), out)
	}
}

// fuzzReader checks that how output is split does not matter, and that a test set
// survives storage and breaks nothing in itself.
func fuzzReader(f *testing.F, format Format) {
	for _, tc := range missingCases {
		f.Add(tc.baseline + tc.now)
	}
	for _, shape := range shapes {
		text, _ := io.ReadAll(shape.stream(2))
		f.Add(string(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		whole, _ := read(format, text)
		r := NewReader(format, "/scratch")
		_, _ = io.Copy(r, iotest.OneByteReader(strings.NewReader(text)))
		split, _ := r.Finish()
		if fmt.Sprint(whole.Counts()) != fmt.Sprint(split.Counts()) || !slices.Equal(whole.Failures(), split.Failures()) {
			t.Errorf("whole %q, split %q", whole.Failures(), split.Failures())
		}
		if names := whole.Broke(roundTrip(t, whole)); names != nil {
			t.Errorf("a run broke %q in itself", names)
		}
	})
}

func FuzzPlain(f *testing.F) { fuzzReader(f, Plain) }
func FuzzGo(f *testing.F)    { fuzzReader(f, Go) }
func FuzzTAP(f *testing.F)   { fuzzReader(f, TAP) }

func FuzzJUnit(f *testing.F) {
	f.Add(junitSample)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := ReadJUnit(strings.NewReader(text))
		if _, n := r.Missing(roundTrip(t, r)); r.Empty() != (err != nil) || n > 0 && len(r.Failures()) == 0 {
			t.Errorf("empty: %v, error: %v, missing from itself: %d", r.Empty(), err, n)
		}
	})
}

func TestRedactionLosesNoMissingTest(t *testing.T) {
	hide := func(name string) string { return strings.Replace(name, "zz-key", "[redacted]", 1) }
	baseline := plain("PASS: first\nFAIL: second\nFAIL: third\nFAIL: zz-key\n").Redacted(hide)
	names, _ := plain("PASS: first\n").Redacted(hide).Missing(baseline)
	if want := []string{"[redacted]", "second", "third"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}
