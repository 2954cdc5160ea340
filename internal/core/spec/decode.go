package spec

import (
	"fmt"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/sys/output"
)

type problem struct {
	line int
	text string
}

func (p problem) Error() string { return p.text }

// A decoder turns nodes into values. It goes on after a problem, so that one
// reading reports them all.
type decoder struct{ problems []problem }

func (d *decoder) fail(n *node, format string, args ...any) {
	d.problems = append(d.problems, problem{n.line, fmt.Sprintf(format, args...)})
}

type key struct {
	name string
	read func(*node)
}

// object reads a mapping, and reports whether all its keys were known.
func (d *decoder) object(n *node, what string, keys []key) bool {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	if n.kind != mapping && n.kind != null {
		d.fail(n, "%s must be written as `key: value`; its keys are %s", what, strings.Join(names, ", "))
		return false
	}
	known := true
	for _, value := range n.items {
		if i := slices.Index(names, value.key); i >= 0 {
			keys[i].read(value)
			continue
		}
		known = false
		shown := Headline(value.key, 60)
		nearest, near := Nearest(shown, names)
		switch {
		case near:
			d.fail(value, "unknown key %q in %s; did you mean %q?", shown, what, nearest)
		case strings.Contains(shown, " "):
			d.fail(value, `unknown key %q in %s; put quotes around text that has ": "`, shown, what)
		default:
			d.fail(value, "unknown key %q in %s; the nearest is %q, and the keys are %s", shown, what, nearest, strings.Join(names, ", "))
		}
	}
	return known
}

func each[T any](n *node, read func(*node) T) []T {
	var values []T
	for _, item := range n.list() {
		values = append(values, read(item))
	}
	return values
}

// parsed reads a scalar with parse, and says what was wanted if that fails.
func parsed[T any](d *decoder, n *node, want string, parse func(string) (T, bool)) T {
	var zero T
	text := d.text(n)
	if text == "" {
		return zero
	}
	v, ok := parse(text)
	if !ok {
		d.fail(n, "%s is %q; it must be %s", n.key, Headline(text, 60), want)
		return zero
	}
	return v
}

func (d *decoder) text(n *node) string {
	text := strings.TrimSpace(n.text)
	switch {
	case n.kind == sequence || n.kind == mapping:
		d.fail(n, `%s must be a single value; put quotes around text that has ": " or starts with a bracket`, n.key)
	case text == "":
		d.fail(n, "%s has no value; give one, or remove it", n.key)
	case strings.ContainsRune(text, 0):
		d.fail(n, "%s has a NUL character; remove it", n.key)
	}
	return text
}

// prose reads text for people, and normalises its line endings.
func (d *decoder) prose(n *node) string { return output.Newlines(d.text(n)) }

// command rejects a leading dash, which is what remains of `[ -f x ]` after YAML reads it as a list.
func (d *decoder) command(n *node) string {
	text := d.text(n)
	if strings.HasPrefix(text, "-") {
		d.fail(n, "%q is no command, as it starts with a dash; put quotes around one that starts with a bracket", Headline(text, 40))
	}
	return text
}

func (d *decoder) integer(n *node, least, most int) int {
	return parsed(d, n, fmt.Sprintf("a whole number from %d to %d", least, most), func(s string) (int, bool) {
		v, err := strconv.Atoi(strings.ReplaceAll(s, "_", ""))
		return v, err == nil && v >= least && v <= most
	})
}

func (d *decoder) count(n *node) int {
	return parsed(d, n, "a whole number, 1 or more (there is no unlimited mode)", func(s string) (int, bool) {
		v, err := strconv.Atoi(strings.ReplaceAll(s, "_", ""))
		return v, err == nil && v >= 1
	})
}

var trueWords, falseWords = []string{"true", "yes", "on"}, []string{"false", "no", "off"}

func (d *decoder) boolean(n *node) bool {
	return parsed(d, n, "true or false", func(s string) (bool, bool) {
		yes := slices.Contains(trueWords, strings.ToLower(s))
		return yes, yes || slices.Contains(falseWords, strings.ToLower(s))
	})
}

func (d *decoder) money(n *node) USD {
	return parsed(d, n, "an amount in dollars above 0, such as 2.50", func(s string) (USD, bool) {
		v, err := strconv.ParseFloat(strings.TrimPrefix(s, "$"), 64)
		return USD(v), err == nil && v >= 1e-6 && v < math.MaxInt32
	})
}

func (d *decoder) duration(n *node) Duration {
	return parsed(d, n, "a time with its unit, such as 90s, 30m or 2h, above 0 and at most 365d", func(s string) (Duration, bool) {
		var v Duration
		err := v.UnmarshalText([]byte(s))
		return v, err == nil && v > 0 && v.Std() <= 365*24*time.Hour
	})
}

func (d *decoder) path(n *node) string {
	return parsed(d, n, "a path inside the repository, from its root, with / between folders", func(s string) (string, bool) {
		return path.Clean(s), filepath.IsLocal(s) && !strings.ContainsAny(s, "\\\n")
	})
}

func oneOf[T ~string](d *decoder, n *node, values ...T) T {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = string(v)
	}
	return parsed(d, n, strings.Join(names, " or "), func(s string) (T, bool) {
		v := T(strings.ToLower(s))
		return v, slices.Contains(values, v)
	})
}
