package spec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/looptick/looptick/internal/sys/output"
)

// MaxSize is the most that a definition may hold, as written or with its
// aliases expanded.
const MaxSize = 1 << 20

// The YAML parser's time and memory grow faster than its input, so a file is
// measured in tokens, too, before it is parsed.
const (
	maxTokens  = 20_000
	maxNesting = 32
)

type nodeKind int

const (
	null nodeKind = iota
	scalar
	sequence
	mapping
)

// A node is a YAML value with its aliases resolved. A scalar keeps the text as
// typed, so that `verify: true` is a command and `model: 4.10` is not 4.1.
type node struct {
	kind  nodeKind
	line  int
	key   string // the key it stands under, for messages
	text  string
	items []*node // a sequence's items, or a mapping's values
	size  int     // in bytes, with aliases expanded
}

// list reads a single value as a list of one.
func (n *node) list() []*node {
	switch n.kind {
	case sequence:
		items := make([]*node, len(n.items))
		for i, item := range n.items {
			items[i] = item.under(n.key, item.line)
		}
		return items
	case null:
		return nil
	default:
		return []*node{n}
	}
}

func (n *node) has(key string) bool {
	return slices.ContainsFunc(n.items, func(v *node) bool { return v.key == key })
}

func (n *node) under(key string, line int) *node {
	c := *n
	c.key, c.line = key, line
	return &c
}

func readYAML(data []byte) (*node, error) {
	if len(data) > MaxSize {
		return nil, problem{1, "the file is over 1 MB; move long text to a file and list it under context"}
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return nil, problem{1, "the file is not UTF-8 text; save it as UTF-8"}
	}
	tokens := lexer.Tokenize(output.Newlines(text))
	tokens = slices.DeleteFunc(tokens, func(t *token.Token) bool { return t.Type == token.CommentType })
	if err := measure(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, syntaxProblem(err, text)
	}
	var root *node
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType || doc.Body.Type() == ast.CommentType {
			continue
		}
		if root != nil {
			return nil, problem{lineOf(doc.Body), "a second YAML document starts here; a file defines one loop"}
		}
		if root, err = (anchors{}).convert(doc.Body); err != nil {
			return nil, err
		}
	}
	if root == nil {
		return nil, problem{1, "the file is empty; a definition needs goal, agent and verify"}
	}
	return root, nil
}

func measure(tokens token.Tokens) error {
	if len(tokens) > maxTokens {
		return problem{tokens[maxTokens].Position.Line, "the file has far more entries than a definition can use: the limit is 20,000 YAML tokens; shorten it"}
	}
	return checkNesting(tokens)
}

func checkNesting(tokens token.Tokens) error {
	depth := 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		if depth > maxNesting {
			return problem{t.Position.Line, "brackets are nested too deeply: the limit is 32; flatten them"}
		}
	}
	return nil
}

func syntaxProblem(err error, text string) error {
	var syntax yaml.Error
	if !errors.As(err, &syntax) {
		return problem{1, "not valid YAML: " + err.Error()}
	}
	fix := `indent with spaces, and put quotes around text that has ": " or starts with a symbol`
	switch {
	case strings.Contains(syntax.GetMessage(), "already defined"):
		fix = "keep one of the two"
	case strings.HasPrefix(strings.TrimSpace(text), "```"):
		fix = "the file is in a Markdown code fence; delete the lines that start with ```"
	case strings.ContainsRune(text, '\u00a0'):
		fix = "the file has no-break spaces, as text pasted from a page does; type plain ones in their place"
	}
	return problem{syntax.GetToken().Position.Line, fmt.Sprintf("not valid YAML (%s); %s", syntax.GetMessage(), fix)}
}

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }

// anchors holds the values that an alias may name. Aliases share values, so a YAML bomb is measured unexpanded.
type anchors map[string]*node

func (a anchors) convert(from ast.Node) (*node, error) {
	n, err := a.value(from)
	if err == nil && n.size > MaxSize {
		return nil, problem{n.line, "aliases expand the file past 1 MB; write the values out, or use fewer"}
	}
	return n, err
}

func (a anchors) value(from ast.Node) (*node, error) {
	line := lineOf(from)
	text := func(s string) (*node, error) {
		return &node{kind: scalar, line: line, text: s, size: len(s) + 1}, nil
	}
	switch v := from.(type) {
	case *ast.NullNode:
		return &node{kind: null, line: line, size: 1}, nil
	case *ast.StringNode:
		return text(v.Value)
	case *ast.LiteralNode:
		return text(v.Value.Value)
	case *ast.TagNode:
		// Taken as a tag, the "!" of `! grep TODO` would vanish and invert the check.
		if v.Start.Value != "!!str" {
			return nil, problem{line, `YAML reads a leading "!" as a tag; put the whole value in quotes`}
		}
		return a.convert(v.Value)
	case *ast.AnchorNode:
		n, err := a.convert(v.Value)
		a[v.Name.GetToken().Value] = n
		return n, err
	case *ast.AliasNode:
		name := v.Value.GetToken().Value
		if n, ok := a[name]; ok {
			return n.under("", line), nil
		}
		return nil, problem{line, fmt.Sprintf(`*%s names no anchor; put quotes around text that starts with "*"`, name)}
	case *ast.SequenceNode:
		n := &node{kind: sequence, line: line, size: 1}
		for _, item := range v.Values {
			c, err := a.convert(item)
			if err != nil {
				return nil, err
			}
			n.items, n.size = append(n.items, c), n.size+c.size
		}
		return n, nil
	case *ast.MappingNode:
		return a.mapping(line, v.Values)
	case *ast.MappingValueNode:
		return a.mapping(line, []*ast.MappingValueNode{v})
	default:
		return text(from.GetToken().Value)
	}
}

func (a anchors) mapping(line int, pairs []*ast.MappingValueNode) (*node, error) {
	n := &node{kind: mapping, line: line, size: 1}
	var merged []*node
	for _, pair := range pairs {
		value, err := a.convert(pair.Value)
		if err != nil {
			return nil, err
		}
		key := pair.Key.GetToken().Value
		n.size += len(key) + value.size
		if pair.Key.IsMergeKey() {
			merged = append(merged, value.list()...)
		} else {
			n.items = append(n.items, value.under(key, lineOf(pair.Key)))
		}
	}
	for _, m := range merged {
		if m.kind != mapping {
			return nil, problem{m.line, "<< merges keys, but this value has none; name a mapping"}
		}
		for _, value := range m.items {
			if n.size <= MaxSize && !n.has(value.key) {
				n.items = append(n.items, value)
			}
		}
	}
	return n, nil
}

// CheckYAML returns an error if data is not valid YAML, or is nested too deeply.
func CheckYAML(data []byte) error {
	tokens := lexer.Tokenize(string(data))
	if err := checkNesting(tokens); err != nil {
		return err
	}
	_, err := parser.Parse(tokens, 0)
	return err
}
