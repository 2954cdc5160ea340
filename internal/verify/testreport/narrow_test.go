package testreport

import (
	"testing"
)

func TestOnlyFailing(t *testing.T) {
	for printed, want := range map[string]string{
		goRed: "GOFLAGS -test.run=^(TestA)$",
		pytestRed + "FAILED t.py::Suite::test_b[1-a b] - no\n2 failed in 0.1s\n": `PYTEST_ADDOPTS -k "test_a or test_b"`,
		goUnbuilt:                                " ", // No test has run.
		cargoRed:                                 " ", // Cargo reads no flags from a variable.
		goRed + pytestRed + "1 failed in 0.1s\n": " ",
	} {
		r := NewReader(Plain, "")
		_, _ = r.Write([]byte(printed))
		shown, _ := r.Finish()
		if variable, flag := shown.OnlyFailing(); variable+" "+flag != want {
			t.Errorf("got %q %q, want %q, for\n%s", variable, flag, want, printed)
		}
	}
}
