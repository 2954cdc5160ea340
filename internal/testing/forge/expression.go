package forge

import "strings"

// A scope evaluates the expressions of a reusable workflow: names, quoted
// strings, ==, !=, && and ||. Anything else fails the test. False is "".
type scope map[string]string

func (s scope) expand(t T, text string) string {
	return expression.ReplaceAllStringFunc(text, func(expr string) string { return s.evaluate(t, expr) })
}

// holds evaluates an `if`. One that does not ask for the status needs success so far.
func (s scope) holds(t T, condition string, succeeded bool) bool {
	return (succeeded || strings.Contains(condition, "cancelled()")) && (condition == "" || s.evaluate(t, condition) != "")
}

func (s scope) evaluate(t T, expr string) string {
	expr = strings.Trim(expr, "${} ")
	for _, operator := range []string{"||", "&&", "==", "!="} {
		left, right, found := strings.Cut(expr, operator)
		if !found {
			continue
		}
		switch a, b := s.evaluate(t, left), s.evaluate(t, right); {
		case operator == "||" && a != "":
			return a
		case operator == "||", operator == "&&" && a != "":
			return b
		case operator == "==" && a == b, operator == "!=" && a != b:
			return "true"
		default:
			return ""
		}
	}
	value, known := s[expr]
	switch {
	case expr == "!cancelled()":
		return "true" // a cancelled run starts no more jobs here
	case strings.HasPrefix(expr, "'"):
		return strings.Trim(expr, "'")
	case !known:
		t.Fatalf("forge: cannot evaluate %q here", expr)
	}
	return value
}
