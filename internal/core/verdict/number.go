package verdict

import (
	"math"
	"strconv"

	"github.com/looptick/looptick/internal/core/spec"
)

// Number formats a measurement, rounded for display.
func Number(v float64) string {
	if size := math.Abs(v); size >= 1e15 || size != 0 && size < 1e-6 {
		return strconv.FormatFloat(v, 'g', 4, 64)
	}
	if math.Abs(v) < 1e5 {
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 6, 64), 64)
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', 0, 64)
}

// Target shows a metric's target, such as "at most 120".
func Target(m spec.Metric) string {
	if m.Goal == spec.Min {
		return "at most " + Number(*m.Target)
	}
	return "at least " + Number(*m.Target)
}
