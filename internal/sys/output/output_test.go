package output

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

const token = "§made-up-secret§"

func redact(text string) string { return strings.ReplaceAll(text, token, "*") }

func capture(text string) *Capture {
	c := New(redact)
	_, _ = c.Write([]byte(text))
	return c
}

func TestShortOutputIsWholeAndPlain(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "",
		"a\r\n\n\tb":                          "a\n\n\tb",
		"10%\r100%\r\n":                       "100%\n",
		"\x1b[31mred\x1b[0m\x1b]0;title\a\n":  "red\n",
		"a\x00\x7f\u009b\xffb":                "a\uFFFDb",
		"§made-\x1b[1mup-secret§":             "*",
		strings.Repeat("1%\r", 50_000) + "ok": "ok",
	} {
		if got := capture(text).Excerpt(500); got != want {
			t.Errorf("%.40q: got %q, want %q", text, got, want)
		}
	}
}

func TestExcerptFindsTheFailure(t *testing.T) {
	for _, noise := range []string{"ok\n", "log.go:1: an expected error\n"} {
		filler := strings.Repeat(noise, 50_000)
		for _, limit := range []int{500, 6000} {
			got := capture("first\n" + filler + "--- FAIL: TestX\n  got 3, want 5\n" + filler + "last").Excerpt(limit)
			if !strings.HasPrefix(got, "first\n") || !strings.HasSuffix(got, "last\n") || !strings.Contains(got, "TestX\n  got 3, want 5\n") {
				t.Errorf("limit %d:\n%s", limit, got)
			}
			lines := 0
			for l := range strings.Lines(got) {
				n := 1
				_, _ = fmt.Sscanf(l, "[… %d", &n)
				lines += n
			}
			if lines != 100_004 {
				t.Errorf("the excerpt accounts for %d lines:\n%s", lines, got)
			}
		}
	}
}

func TestHugeLineKeepsItsEndsAndNoHalfSecret(t *testing.T) {
	for _, body := range []string{token, token + strings.Repeat("x", 40)} {
		for shift := range len(token) {
			pad := strings.Repeat("x", shift)
			got := capture("start" + pad + strings.Repeat(body, 5000) + pad + "end").Excerpt(6000)
			if strings.ContainsAny(got, "§-") || body != token && (!strings.HasPrefix(got, "start") || !strings.HasSuffix(strings.TrimSpace(got), "end")) {
				t.Fatalf("got %q", got)
			}
		}
	}
}

func TestAnyOutputInAnyPieces(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	parts := []string{"\n", "\n", "\r", "é", "\xff", "\x1b[", "\x1b[0m", "FAIL", "a.go:1:", token, "word ", strings.Repeat("世", 3000), strings.Repeat("y\n", 3000)}
	for round := range 60 {
		var text []byte
		for range r.IntN(100) {
			text = append(text, parts[r.IntN(len(parts))]...)
		}
		whole, pieces, limit := capture(string(text)), New(redact), 500+r.IntN(5500)
		for piece := range slices.Chunk(text, 1+r.IntN(700)) {
			_, _ = pieces.Write(piece)
		}
		got := whole.Excerpt(limit)
		control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' }
		if len(got) > limit || !utf8.ValidString(got) || strings.ContainsFunc(got, control) || strings.Contains(got, "secret") {
			t.Fatalf("round %d, limit %d: %q", round, limit, got)
		}
		if got != pieces.Excerpt(limit) || whole.Fingerprint() != pieces.Fingerprint() {
			t.Fatalf("round %d: the size of the writes changed the result", round)
		}
	}
}

var floods = []string{"x", "y\n", "=== RUN   TestSomething/with_a_case 2026-01-02 12:00:01 fine\n", "error FAIL\n"}

func flood(unit string, size int) *Capture {
	c, block := New(redact), []byte(strings.Repeat(unit, 64<<10/len(unit)))
	for range size / len(block) {
		_, _ = c.Write(block)
	}
	return c
}

func TestMemoryIsFlat(t *testing.T) {
	for _, unit := range floods {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		flood(unit, 50<<20)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 10<<20 {
			t.Errorf("%q: allocated %d bytes", unit, used)
		}
	}
}

func BenchmarkFlood(b *testing.B) {
	for _, unit := range floods {
		b.Run(fmt.Sprintf("%.5q", unit), func(b *testing.B) {
			for b.Loop() {
				c := flood(unit, 200<<20)
				_, _ = c.Excerpt(6000), c.Fingerprint()
			}
		})
	}
}

func TestFingerprint(t *testing.T) {
	fingerprint := func(text string) string { return capture(text).Fingerprint("/s/one", "/s/another", "") }
	long := strings.Repeat("line\n", 5000)
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"--- FAIL: TestX (0.00s)\nok a (cached)", "--- FAIL: TestX (1m2.5s)\nok a 0.2s", true},
		{`{"Time":"2026-01-02T03:04:05.1Z","Elapsed":0}`, `{"Time":"2026-01-03T13:04:06.123Z","Elapsed":0.25}`, true},
		{"goroutine 7 [running]: f(0xc000012345)", "goroutine 19 [running]: f(0xc000abcdef)", true},
		{"/tmp/TestFoo123/001/a /tmp/go-build456/b", "/tmp/TestFoo98765/001/a /tmp/go-build1234/b", true},
		{"/s/one/pytest-of-u/pytest-3/t0", "/s/another/pytest-of-u/pytest-14/t0", true},
		{"==== 1 failed in 9.99s ====", "=== 1 failed in 10.01s ====", true},
		{"  duration_ms: 1.5\n# duration_ms 40.25", "  duration_ms: 12\n# duration_ms 51.1", true},
		{"Fri Jan  2 03:04:05 UTC", "Sat Jan 10 13:04:05 UTC", true},
		{strings.Repeat("a step that took 1s, as steps of this kind do, more or less\n", 30_000), strings.Repeat("a step that took 10.25s, as steps of this kind do, more or less\n", 30_000), true},
		{"got 3, want 5", "got 4, want 5", false},
		{"got 0x03", "got 0x04", false},
		{"a.go:10:2: bad", "a.go:11:2: bad", false},
		{"/tmp/a.txt", "/tmp/b.txt", false},
		{long + "3\n" + long, long + "4\n" + long, false},
	} {
		if same := fingerprint(c.a) == fingerprint(c.b); same != c.same {
			t.Errorf("%.60q and %.60q: same is %v", c.a, c.b, same)
		}
	}
	if got := fingerprint(" \n\x1b[0m\n"); got != "" {
		t.Errorf("blank output: %q", got)
	}
}

func TestCut(t *testing.T) {
	for limit, want := range map[int]string{20: "世界\nabc", 10: "世界\nabc", 8: "世…", 2: ""} {
		if got := Cut("\x1b[1m世界\r\nabc", limit); got != want {
			t.Errorf("limit %d: got %q, want %q", limit, got, want)
		}
	}
}
