package forge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A namer gives the value of a name such as "github.event.action", as JSON would decode it.
type namer func(name string) (value any, known bool)

var (
	expression      = regexp.MustCompile(`(?s)\$\{\{.*?\}\}`)
	expressionToken = regexp.MustCompile(`'(?:[^']|'')*'|[\w.*-]+|&&|\|\||[=!]=|\S`)
	// operators are in order of rising precedence.
	operators = [][]string{{"||"}, {"&&"}, {"==", "!="}, {">"}}
)

// evaluate works out a workflow's expression. Whatever it does not know fails the test.
func evaluate(t T, text string, named namer) any {
	p := &parser{t: t, text: text, named: named, tokens: expressionToken.FindAllString(strings.Trim(text, "${} \n"), -1)}
	value := p.binary(0)
	p.need("")
	return value
}

// expand fills in the expressions of a text.
func expand(t T, text string, named namer) string {
	return expression.ReplaceAllStringFunc(text, func(expr string) string { return asText(evaluate(t, expr, named)) })
}

func truthy(v any) bool { return v != nil && v != false && v != "" && v != 0.0 }

func asText(v any) string {
	if v == nil {
		return ""
	}
	return fmt.Sprint(v)
}

// same compares as GitHub does, without regard to case.
func same(a, b any) bool { return strings.EqualFold(asText(a), asText(b)) }

type parser struct {
	t      T
	text   string
	named  namer
	tokens []string
}

func (p *parser) peek() string { return append(p.tokens[:len(p.tokens):len(p.tokens)], "")[0] }

func (p *parser) take() string {
	token := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

func (p *parser) need(token string) {
	if got := p.take(); got != token {
		p.refuse(got)
	}
}

func (p *parser) refuse(token string) { p.t.Fatalf("forge: cannot evaluate %q in %s", token, p.text) }

func (p *parser) binary(level int) any {
	if level == len(operators) {
		return p.operand()
	}
	a := p.binary(level + 1)
	for slices.Contains(operators[level], p.peek()) {
		switch operator, b := p.take(), p.binary(level+1); operator {
		case "||", "&&":
			if truthy(a) == (operator == "&&") {
				a = b
			}
		case ">":
			x, _ := a.(float64)
			y, _ := b.(float64)
			a = x > y
		default:
			a = same(a, b) == (operator == "==")
		}
	}
	return a
}

func (p *parser) operand() any {
	token := p.take()
	number, notNumber := strconv.ParseFloat(token, 64)
	switch {
	case token == "!":
		return !truthy(p.operand())
	case token == "(":
		defer p.need(")")
		return p.binary(0)
	case strings.HasPrefix(token, "'"):
		return strings.ReplaceAll(token[1:len(token)-1], "''", "'")
	case notNumber == nil:
		return number
	case p.peek() == "(":
		return p.call(token)
	}
	value, known := p.named(token)
	if !known {
		p.refuse(token)
	}
	return value
}

func (p *parser) call(function string) (value any) {
	var args [2]any
	for i := 0; i < len(args) && (p.peek() == "(" || p.peek() == ","); i++ {
		if p.take(); p.peek() != ")" {
			args[i] = p.binary(0)
		}
	}
	p.need(")")
	whole, part := strings.ToLower(asText(args[0])), strings.ToLower(asText(args[1]))
	switch list, isList := args[0].([]any); {
	case function == "contains" && isList:
		return slices.ContainsFunc(list, func(item any) bool { return same(item, args[1]) })
	case function == "contains":
		return strings.Contains(whole, part)
	case function == "startsWith":
		return strings.HasPrefix(whole, part)
	case function == "cancelled":
		return false // A cancelled run starts no more jobs here.
	case function != "fromJSON" || json.Unmarshal([]byte(asText(args[0])), &value) != nil:
		p.refuse(function)
	}
	return value
}

// A scope is what the expressions of a reusable workflow can name.
type scope map[string]string

func (s scope) named(name string) (any, bool) {
	value, known := s[name]
	return value, known
}

func (s scope) expand(t T, text string) string { return expand(t, text, s.named) }

// holds evaluates an `if`. One that does not ask for the status needs success so far.
func (s scope) holds(t T, condition string, succeeded bool) bool {
	return (succeeded || strings.Contains(condition, "cancelled()")) && truthy(evaluate(t, cmp.Or(condition, "1"), s.named))
}
