package workflow

import (
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// maxCombinations is GitHub's own limit.
const maxCombinations = 256

// A tree is any YAML value, with scalars as they were written, so that 3.10 stays 3.10.
type tree struct {
	text   string
	list   []tree
	fields map[string]tree
}

func (t *tree) UnmarshalYAML(decode func(any) error) error {
	var node ast.Node
	if err := decode(&node); err != nil || node == nil {
		return err
	}
	switch n := node.(type) {
	case *ast.FloatNode, *ast.IntegerNode, *ast.BoolNode:
		t.text = n.GetToken().Value
	case *ast.NullNode:
	default:
		if decode(&t.text) != nil && decode(&t.list) != nil {
			return decode(&t.fields)
		}
	}
	return nil
}

func (t tree) at(keys ...string) tree {
	for _, key := range keys {
		t = t.fields[key]
	}
	return t
}

// texts returns a scalar, or the scalars of a list.
func (t tree) texts() (all []string) {
	for _, item := range append([]tree{t}, t.list...) {
		if item.text != "" {
			all = append(all, item.text)
		}
	}
	return all
}

func (t tree) keys() []string { return slices.Sorted(maps.Keys(t.fields)) }

// with returns the scope with a tree's scalars, under their names from prefix on.
func (s scope) with(prefix string, t tree) scope {
	wider := scope{}
	maps.Copy(wider, s)
	if t.fields == nil {
		wider[strings.ToLower(prefix)] = s.expand(t.text)
	}
	for key, field := range t.fields {
		maps.Copy(wider, s.with(prefix+"."+key, field).under(prefix+"."+key))
	}
	return wider
}

func (s scope) under(prefix string) scope {
	part := maps.Clone(s)
	maps.DeleteFunc(part, func(name, _ string) bool { return !strings.HasPrefix(name+".", strings.ToLower(prefix)+".") })
	return part
}

// combinations expands a matrix as GitHub does. A job with none has one combination, which is empty.
func combinations(matrix tree) []scope {
	all, original := []scope{{}}, map[string]bool{}
	for _, key := range matrix.keys() {
		if key == "include" || key == "exclude" {
			continue
		}
		values := matrix.at(key).list
		if values == nil {
			values = []tree{matrix.at(key)} // an expression
		}
		var product []scope
		for _, s := range all {
			for _, v := range values[:min(len(values), maxCombinations-len(product))] {
				product = append(product, s.with("matrix."+key, v))
			}
		}
		all = product
	}
	for _, s := range all {
		for name := range s {
			original[name] = true
		}
	}
	agrees := func(s scope, entry tree) bool {
		for name, text := range (scope{}).with("matrix", entry) {
			if original[name] && s[name] != text {
				return false
			}
		}
		return true
	}
	for _, entry := range matrix.at("exclude").list {
		all = slices.DeleteFunc(all, func(s scope) bool { return agrees(s, entry) })
	}
	if len(original) == 0 && matrix.at("include").list != nil {
		all = nil
	}
	var added []scope
	for _, entry := range matrix.at("include").list {
		matched := false
		for i, s := range all {
			if agrees(s, entry) {
				all[i], matched = s.with("matrix", entry), true
			}
		}
		if !matched {
			added = append(added, scope{}.with("matrix", entry))
		}
	}
	return append(all, added...)
}
