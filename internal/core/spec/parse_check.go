package spec

import (
	"math"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var everyKind = []string{"name", "timeout", "every", "quiet"}

func (d *decoder) checks(n *node) []Check {
	var checks []Check
	names := map[string]bool{}
	for _, item := range n.list() {
		c := d.check(item)
		if c.Name != "" && names[c.Name] {
			d.fail(item, "two checks are named %q; give each its own name", c.Name)
		}
		names[c.Name] = true
		checks = append(checks, c)
	}
	if len(checks) == 0 {
		d.fail(n, "verify is empty; give at least one check, such as `verify: go test ./...`")
	}
	return checks
}

func (d *decoder) check(n *node) Check {
	if n.kind != mapping {
		return Check{Run: d.command(n)}
	}
	var c Check
	var keys []key
	for _, k := range kinds {
		keys = append(keys, key{string(k.kind), func(n *node) { *k.field(&c) = k.read(d, n) }})
	}
	known := d.object(n, "a check", append(keys, []key{
		{"name", func(n *node) { c.Name = Headline(d.text(n), nameWidth) }},
		{"timeout", func(n *node) { c.Timeout = d.duration(n) }},
		{"every", func(n *node) { c.Every = d.count(n) }},
		{"quiet", func(n *node) { c.Quiet = d.boolean(n) }},
		{"dir", func(n *node) { c.Dir = d.path(n) }},
		{"paths", func(n *node) { c.Paths = each(n, d.glob) }},
		{"pass-exit", func(n *node) { c.PassExit = d.exitCodes(n) }},
		{"report", func(n *node) { c.Report = d.report(n) }},
		{"tolerate", func(n *node) { c.TolerateBase = oneOf(d, n, "base") != "" }},
		{"metric", func(n *node) { c.Metric = d.metric(n) }},
		{"serve", func(n *node) { c.Serve = d.command(n) }},
		{"at-most", func(n *node) { c.AtMost = d.integer(n, 0, math.MaxInt32) }},
		{"agent", func(n *node) { c.Agent = d.agent(n) }},
		{"images", func(n *node) { c.Images = each(n, d.glob) }},
		{"min-score", func(n *node) { c.MinScore = d.score(n) }},
	}...))
	if known {
		d.checkKeys(n)
	}
	return c
}

// checkKeys reports the keys of a check that conflict.
func (d *decoder) checkKeys(n *node) {
	var all, given, keys []string
	for _, k := range kinds {
		all = append(all, string(k.kind))
		if n.has(string(k.kind)) {
			given, keys = append(given, string(k.kind)), k.keys
		}
	}
	switch {
	case len(given) == 0:
		d.fail(n, "this check has nothing to run; add `run: COMMAND`, or one of %s and %s", strings.Join(all[1:len(all)-1], ", "), all[len(all)-1])
	case len(given) > 1:
		d.fail(n, "a check is of one kind, but this has %s; start a new list item for each", strings.Join(given, " and "))
	case n.has("tolerate") && !n.has("report"):
		d.fail(n, "tolerate excuses single tests, so it needs a report; add `report: go`, tap, or a JUnit XML path")
	case n.has("metric") && (n.has("report") || n.has("every")):
		d.fail(n, "a metric is measured on every attempt and has no tests; remove report and every, or make a second check")
	case n.has("metric") && n.has("paths"):
		d.fail(n, "a metric is measured on every attempt; remove paths")
	default:
		for _, value := range n.items {
			if valid := slices.Concat(keys, everyKind); value.key != given[0] && !slices.Contains(valid, value.key) {
				d.fail(value, "%s does not apply to a %s check; its keys are %s", value.key, given[0], strings.Join(valid, ", "))
			}
		}
	}
}

func (d *decoder) exitCodes(n *node) []int {
	codes := each(n, func(n *node) int { return d.integer(n, 0, 255) })
	if len(codes) == 0 {
		d.fail(n, "pass-exit is empty, so the check could never pass; list an exit code or remove the key")
	}
	return codes
}

func (d *decoder) address(n *node) string {
	return parsed(d, n, "an address that starts with http:// or https://", func(s string) (string, bool) {
		u, err := url.Parse(s)
		return s, err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
	})
}

func (d *decoder) workflow(n *node) string {
	return parsed(d, n, "a workflow's file name, such as test.yml", func(s string) (string, bool) {
		_, isYAML := NameOf(s)
		return path.Base(s), isYAML
	})
}

func (d *decoder) report(n *node) string {
	if word := strings.ToLower(strings.TrimSpace(n.text)); word == ReportGo || word == ReportTAP {
		return word
	} else if word != "" && !strings.ContainsAny(word, "./*") {
		d.fail(n, "report is %q; it must be go, tap, or the path of the JUnit XML that the command writes", Headline(word, 60))
		return ""
	}
	return d.glob(n)
}

func (d *decoder) score(n *node) *float64 {
	return parsed(d, n, "a number from 0 to 1, such as 0.8", func(s string) (*float64, bool) {
		v, ok := finite(s)
		return &v, ok && v >= 0 && v <= 1
	})
}

func finite(s string) (float64, bool) {
	v, err := strconv.ParseFloat(strings.ReplaceAll(s, "_", ""), 64)
	return v, err == nil && !math.IsNaN(v) && !math.IsInf(v, 0)
}

func (d *decoder) metric(n *node) *Metric {
	m := &Metric{Samples: defaultSamples}
	known := d.object(n, "metric", []key{
		{"goal", func(n *node) { m.Goal = oneOf(d, n, Min, Max) }},
		{"target", func(n *node) { m.Target = new(parsed(d, n, "a plain number, such as 120 or 0.95", finite)) }},
		{"min-gain", func(n *node) { m.MinGain = parsed(d, n, "an amount or a share, such as 5 or 2%", gain) }},
		{"samples", func(n *node) { m.Samples = d.integer(n, 1, 100) }},
		{"pattern", func(n *node) {
			m.Pattern = parsed(d, n, `a regular expression with the number in brackets, such as 'took ([0-9.]+) ms'`, func(s string) (string, bool) {
				re, err := regexp.Compile(s)
				return s, err == nil && re.NumSubexp() <= 1
			})
		}},
	})
	if known && !n.has("goal") {
		d.fail(n, "the metric does not say which way is better; add `goal: min` or `goal: max`")
	}
	return m
}

func gain(s string) (Gain, bool) {
	number, percent := strings.CutSuffix(s, "%")
	v, ok := finite(strings.TrimSpace(number))
	return Gain{v, percent}, ok && v >= 0
}
