package check

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

var metricCases = []struct {
	text, pattern string
	want          float64
	cause         string
}{
	{text: "12\n", want: 12},
	{text: "run 1 of 3\np99: 12.5ms.\n\n", want: 12.5},
	{text: "\ufeff-3e2\r\n", want: -300},
	{text: "loss=−0.5", want: -0.5},
	{text: "10%\r\x1b[32m.75\x1b[0m", want: 0.75},
	{text: "took 5, all told", want: 5},
	{text: "took 9 ms\ntook 7 ms in 3 runs\ndone", pattern: `^took (\S+)`, want: 7},
	{text: "a 4 b", pattern: `\d+`, want: 4},
	{text: "", cause: "no number"},
	{text: "5\nNaN", cause: "no number"},
	{text: "-Inf", cause: "no number"},
	{text: "3 runs, 5 ms", cause: "several"},
	{text: "12:30", cause: "several"},
	{text: "1,200", cause: "comma"},
	{text: "1e999", cause: "out of range"},
	{text: "real 0m1.234s", cause: "0m1.234s is not a plain number"},
	{text: "1_000", cause: "not a plain number"},
	{text: "1.2.3", cause: "not a plain number"},
	{text: "0x1F", cause: "not a plain number"},
	{text: "5", pattern: `took (\d+)`, cause: "matches the pattern"},
	{text: "took long", pattern: `took (\d+)?`, cause: "no number"},
}

func TestReadMetric(t *testing.T) {
	for _, c := range metricCases {
		got, err := readMetric(c.text, c.pattern)
		if got != c.want || (err == nil) != (c.cause == "") || err != nil && !strings.Contains(err.Error(), c.cause) {
			t.Errorf("ReadMetric(%q, %q) = %v, %v; want %v, %q", c.text, c.pattern, got, err, c.want, c.cause)
		}
	}
}

func FuzzReadMetric(f *testing.F) {
	for _, c := range metricCases {
		f.Add(c.text, c.pattern, c.want)
	}
	f.Fuzz(func(t *testing.T, text, pattern string, value float64) {
		if got, err := readMetric(text, pattern); err == nil && math.IsNaN(got-got*got) {
			t.Errorf("read %v, with which no statistics can be done", got)
		}
		if math.Abs(value) <= 1e100 {
			// Whatever comes before it, a number alone on the last line is the metric.
			if got, err := readMetric(text+"\n"+strconv.FormatFloat(value, 'g', -1, 64), ""); got != value || err != nil {
				t.Errorf("read %v, %v; want %v", got, err, value)
			}
		}
	})
}
