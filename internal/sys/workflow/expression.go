package workflow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A scope holds the values that expressions can use, by names in lower case such as matrix.os.
type scope map[string]string

// A value is an expression's result. One that only a running job could know is not known.
type value struct {
	text  string
	known bool
}

func truth(is, known bool) value {
	if is {
		return value{"true", known}
	}
	return value{"false", known}
}

func (v value) isTrue() bool  { return v.known && v.text != "" && v.text != "false" && v.text != "0" }
func (v value) isFalse() bool { return v.known && !v.isTrue() }

var (
	placeholder = lazyregexp.MustCompile(`(?s)\$\{\{.*?\}\}`)
	token       = lazyregexp.MustCompile(`'(?:[^']|'')*'|[\w.*-]+(?:\['?[\w-]+'?\][\w.-]*)*|&&|\|\||[=!<>]=|\S`)
	indexToDot  = strings.NewReplacer("['", ".", "']", "", "[", ".", "]", "")
)

// expand replaces the expressions in a text, and leaves those whose value is not known.
func (s scope) expand(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(expression string) string {
		if v := s.evaluate(expression); v.known {
			return v.text
		}
		return expression
	})
}

// Unresolved reports whether a text still holds an expression.
func Unresolved(text string) bool { return strings.Contains(text, "${{") }

func (s scope) evaluate(expression string) value {
	expression = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(expression), "${{"), "}}")
	p := evaluator{s, token.FindAllString(expression, -1)}
	if v := p.or(); len(p.tokens) == 0 {
		return v
	}
	return value{}
}

type evaluator struct {
	scope  scope
	tokens []string
}

func (p *evaluator) take(want string) bool {
	found := len(p.tokens) > 0 && p.tokens[0] == want
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *evaluator) or() value {
	v := p.and()
	for p.take("||") {
		if next := p.and(); v.isFalse() || !v.known && next.text == "true" {
			v = next
		}
	}
	return v
}

func (p *evaluator) and() value {
	v := p.comparison()
	for p.take("&&") {
		if next := p.comparison(); v.isTrue() || !v.known && next.isFalse() {
			v = next
		}
	}
	return v
}

// orders holds, for each operator, the results of cmp.Compare that make it true.
var orders = map[string][]int{"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}

func (p *evaluator) comparison() value {
	v := p.operand()
	if equal := p.take("=="); equal || p.take("!=") {
		other := p.operand()
		return truth(strings.EqualFold(v.text, other.text) == equal, v.known && other.known)
	}
	for operator, holds := range orders {
		if p.take(operator) {
			other := p.operand()
			a, errA := strconv.ParseFloat(v.text, 64)
			b, errB := strconv.ParseFloat(other.text, 64)
			return truth(errA == nil && errB == nil && slices.Contains(holds, cmp.Compare(a, b)), v.known && other.known)
		}
	}
	return v
}

func (p *evaluator) operand() value {
	switch {
	case len(p.tokens) == 0:
		return value{}
	case p.take("!"):
		v := p.operand()
		return truth(v.isFalse(), v.known)
	case p.take("("):
		v := p.or()
		p.take(")")
		return v
	}
	word := p.tokens[0]
	p.tokens = p.tokens[1:]
	switch name := strings.ToLower(indexToDot.Replace(word)); {
	case len(word) > 1 && word[0] == '\'':
		return value{strings.ReplaceAll(word[1:len(word)-1], "''", "'"), true}
	case p.take("("):
		return p.call(name)
	case name == "true", name == "false", word[0] >= '0' && word[0] <= '9':
		return value{name, true}
	default:
		text, known := p.scope[name]
		return value{text, known && !Unresolved(text) || !known && (name == "null" || strings.HasPrefix(name, "matrix.") || strings.HasPrefix(name, "inputs."))}
	}
}

var textTests = map[string]func(a, b string) bool{"contains": strings.Contains, "startswith": strings.HasPrefix, "endswith": strings.HasSuffix}

// call evaluates a function, in a job in which nothing fails.
func (p *evaluator) call(name string) value {
	var args []value
	for len(p.tokens) > 0 && !p.take(")") {
		args = append(args, p.or())
		p.take(",")
	}
	switch test := textTests[name]; {
	case name == "always", name == "success", name == "failure", name == "cancelled":
		return truth(name == "always" || name == "success", true)
	case name == "format" && len(args) > 0:
		v := args[0]
		for i, arg := range args[1:] {
			v = value{strings.ReplaceAll(v.text, "{"+strconv.Itoa(i)+"}", arg.text), v.known && arg.known}
		}
		return v
	case test != nil && len(args) == 2:
		return truth(test(strings.ToLower(args[0].text), strings.ToLower(args[1].text)), args[0].known && args[1].known)
	default:
		return value{}
	}
}
