package check

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/workspace"
)

// measure runs a metric's command once for each sample.
func (co Checkout) measure(ctx context.Context, c spec.Check, best verdict.Result) (Answer, error) {
	var samples []float64
	var r workspace.Execution
	for range c.Metric.Samples {
		var printed output.Tail
		var err error
		if c.Metric.Pattern == "" {
			r, err = co.Exec(ctx, c, &printed, nil)
		} else {
			r, err = co.Exec(ctx, c, nil, &printed) // `time` reports on standard error
		}
		if err != nil || r.Cause != "" {
			return Answer{Result: co.Failure(c, r.Cause, r.Out), Printed: r.Out, NotFound: r.NotFound}, err
		}
		value, err := readMetric(printed.String(), c.Metric.Pattern)
		if err != nil {
			return Answer{Result: co.Failure(c, err.Error(), r.Out), Printed: r.Out}, nil
		}
		samples = append(samples, value)
	}
	result := passed(c)
	if !verdict.Reaches(*c.Metric, best, samples) {
		cause := fmt.Sprintf("%s, where the target is %s", verdict.Number(verdict.Mean(samples)), verdict.Target(*c.Metric))
		if verdict.Reaches(*c.Metric, verdict.Result{}, samples) {
			cause += ", but noise could explain that"
		}
		result = co.Failure(c, cause, nil)
	}
	result.Samples = samples
	return Answer{Result: result, Printed: r.Out}, nil
}

// number matches a number that is not attached to a preceding word, so "p99" contains none. The second group is
// its suffix, such as a unit.
var number = lazyregexp.MustCompile(`(?:^|[^\pL\pN_.,])([-+]?(?:[0-9][0-9,]*[0-9]|[0-9])?\.?[0-9]*(?:[eE][-+]?[0-9]+)?)([\pL\pN_.'’]*)`)

// readMetric returns the number on the last line of text, or in pattern's last match.
func readMetric(text, pattern string) (float64, error) {
	// With no limit, Cut only removes terminal control sequences.
	text = strings.TrimSpace(output.Cut(strings.TrimPrefix(text, "\ufeff"), math.MaxInt))
	where, fix := "the last line", "; print the metric alone on it, or give a `pattern`"
	if pattern == "" {
		text = text[strings.LastIndex(text, "\n")+1:]
	} else {
		re, err := regexp.Compile("(?m)" + pattern)
		if err != nil {
			return 0, err
		}
		matches := re.FindAllStringSubmatch(text, -1)
		if len(matches) == 0 {
			return 0, errors.New("no metric: nothing that it printed matches the pattern")
		}
		last := matches[len(matches)-1]
		text, where, fix = last[len(last)-1], "the pattern's match", "; put brackets around the number alone"
	}
	return soleNumber(text, where, fix)
}

// soleNumber returns the one number in text. where and fix go into the error if it has none, or several.
func soleNumber(text, where, fix string) (float64, error) {
	var found []string
	var suffix string
	for _, m := range number.FindAllStringSubmatch(strings.ReplaceAll(text, "−", "-"), -1) {
		if strings.ContainsAny(m[1], "0123456789") && !strings.HasPrefix(strings.ToLower(strings.TrimLeft(m[1], "+-.")), "e") {
			found, suffix = append(found, m[1]), m[2]
		}
	}
	switch {
	case len(found) == 0:
		return 0, errors.New("no metric: " + where + " has no number" + fix)
	case len(found) > 1:
		return 0, errors.New("no metric: " + where + " has several numbers" + fix)
	case strings.ContainsAny(suffix, "0123456789"):
		return 0, fmt.Errorf("no metric: %.40s is not a plain number; print it in one unit, with no separators", found[0]+suffix)
	case strings.Contains(found[0], ","):
		return 0, fmt.Errorf("no metric: the comma in %s could mean decimals or thousands; print the number without one", found[0])
	}
	value, err := strconv.ParseFloat(found[0], 64)
	// Squares of samples must stay finite too.
	if err != nil || math.Abs(value) > 1e100 {
		return 0, fmt.Errorf("no metric: %.40s is out of range", found[0])
	}
	return value, nil
}
