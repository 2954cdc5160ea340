package scaffold

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// This file writes YAML by hand, so that what init generates is laid out as a person would write it.

func items(values []string) string {
	var b strings.Builder
	for _, value := range values {
		b.WriteString("  - " + scalar(value) + "\n")
	}
	return b.String()
}

var (
	plainScalar = lazyregexp.MustCompile(`^([A-Za-z]|\.[a-z]+[/-]|\./)[\w ./&=,;'+-]*$`)
	yamlWord    = lazyregexp.MustCompile(`(?i)^(null|true|false|yes|no|on|off|y|n)$`)
)

// scalar writes text as a YAML value on one line, with no more quoting than is safe.
func scalar(text string) string {
	switch {
	case plainScalar.MatchString(text) && !yamlWord.MatchString(text):
		return text
	case !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	default:
		return strconv.Quote(text)
	}
}

// word is like scalar, but returns "" for empty text and quotes commas, for use in a flow collection.
func word(text string) string {
	if s := scalar(text); s != text || !strings.Contains(s, ",") {
		return when(text != "", s)
	}
	return strconv.Quote(text)
}

func list[T any](values []T, text func(T) string) string {
	return when(len(values) > 0, "["+strings.Join(each(values, text), ", ")+"]")
}

type mapping []string

// with adds a key to the YAML mapping, unless the value is empty.
func (m mapping) with(key, value string) mapping {
	if value == "" {
		return m
	}
	return append(m, key+": "+value)
}

func (m mapping) String() string { return when(len(m) > 0, "{"+strings.Join(m, ", ")+"}") }

func count(n int) string { return when(n != 0, strconv.Itoa(n)) }

func number(v *float64) string {
	if v == nil {
		return ""
	}
	return strconv.FormatFloat(*v, 'f', -1, 64)
}

func flowList(values []string) string {
	values = distinct(values)
	for i, value := range values {
		values[i] = strconv.Quote(value)
	}
	return "[" + strings.Join(values, ", ") + "]"
}
