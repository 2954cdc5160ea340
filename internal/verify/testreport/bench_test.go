package testreport

import (
	"bufio"
	"io"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

// shape is a report whose tests differ only in their number, written @.
type shape struct {
	name             string
	format           Format
	head, each, tail string
}

const eventHead = `{"Time":"2026-01-01T00:00:00.123456789Z","Action":`

var shapes = []shape{
	{"go", Go, "", eventHead + `"run","Package":"example.com/m","Test":"TestCase@"}
` + eventHead + `"output","Package":"example.com/m","Test":"TestCase@","Output":"=== RUN   TestCase@\n"}
` + eventHead + `"output","Package":"example.com/m","Test":"TestCase@","Output":"--- PASS: TestCase@ (0.00s)\n"}
` + eventHead + `"pass","Package":"example.com/m","Test":"TestCase@","Elapsed":0}
`, eventHead + `"pass","Package":"example.com/m"}`},
	{"tap", TAP, "", "# Subtest: case @\nok @ - case @\n  ---\n  duration_ms: 0.1\n  ...\n", "1..@\n"},
	{"junit", "", "<testsuite>", `<testcase classname="com.example.SomeTest" name="case@" time="0.001"/>`, "</testsuite>"},
	{"plain", Plain, "", "=== RUN   TestCase@\n--- PASS: TestCase@ (0.00s)\n", "PASS\nok  \tm\t0.1s\n"},
}

// stream makes the report as it is read, so that it takes no memory.
func (s shape) stream(tests int) io.Reader {
	r, pipe := io.Pipe()
	go func() {
		w := bufio.NewWriterSize(pipe, 32<<10)
		_, _ = w.WriteString(s.head)
		for i := range tests {
			_, _ = w.WriteString(strings.ReplaceAll(s.each, "@", strconv.Itoa(i+1)))
		}
		_, _ = w.WriteString(strings.ReplaceAll(s.tail, "@", strconv.Itoa(tests)))
		pipe.CloseWithError(w.Flush())
	}()
	return r
}

// BenchmarkRead reads 100,000 tests. peak-MB is all that the process has taken
// from the system so far, so run one format at a time to compare them.
func BenchmarkRead(b *testing.B) {
	const tests = 100_000
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			var r TestSet
			var err error
			for b.Loop() {
				if s.name == "junit" {
					r, err = ReadJUnit(s.stream(tests))
				} else {
					reader := NewReader(s.format, "/scratch")
					_, _ = io.Copy(reader, s.stream(tests))
					r, err = reader.Finish()
				}
			}
			if passed, _, _ := r.Counts(); err != nil || passed != tests {
				b.Fatalf("%d passed, %v", passed, err)
			}
			var m runtime.MemStats
			runtime.ReadMemStats(&m)
			data, _ := r.MarshalBinary()
			b.ReportMetric(float64(m.Sys)/1e6, "peak-MB")
			b.ReportMetric(float64(len(data))/1e3, "stored-kB")
		})
	}
}

// BenchmarkNoise reads 200 MB that has no tests.
func BenchmarkNoise(b *testing.B) {
	for name, end := range map[string]string{"lines": "\n", "endless": " "} {
		b.Run(name, func(b *testing.B) {
			chunk := []byte(strings.Repeat("2026/01/01 00:00:00 server: handled a request for /items/12345 with status 200."+end, 500))
			for b.Loop() {
				r := NewReader(Plain, "")
				for range 200e6 / len(chunk) {
					_, _ = r.Write(chunk)
				}
				if got, _ := r.Finish(); !got.Empty() {
					b.Fatal("found tests")
				}
			}
		})
	}
}
