package spec_test

import (
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
)

func TestAnItemThatIsTheOnlyFileMayBeATest(t *testing.T) {
	for _, c := range []struct {
		keys, item string
		allowed    bool
	}{
		{`each: {files: "**"}` + "\n" + `only: ["{item}"]`, "a[1]_test.go", true},
		{`each: {run: ls}` + "\n" + `allow: ["{item}"]`, "a_test.go", true},
		{`each: {files: "**"}`, "a_test.go", false},
		{`each: {files: "**"}` + "\n" + `only: ["{item}", src]`, "a_test.go", false},
		{`each: {run: ls}` + "\n" + `only: ["{item}"]`, "tests", false},
		{`each: {files: "**"}` + "\n" + `only: ["{item}"]` + "\nprotect: api", "api/a_test.go", false},
		{`each: {files: "**"}` + "\n" + `only: ["{item}"]`, ".github/workflows/ci.yml", false},
	} {
		def, err := spec.Parse("c.yml", []byte("goal: Port it.\nagent: claude\nverify: make\n"+c.keys))
		if err != nil {
			t.Fatal(err)
		}
		if allow := def.ForItem(c.item).Allow; allow.Match(c.item) != c.allowed || allow.Match("other_test.go") {
			t.Errorf("%q allows %q for %s", c.keys, allow, c.item)
		}
	}
}
