package spec

import (
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"
)

// The functions in this file return a new schema on each call, because a schema must be a tree.

type property struct {
	name, description string
	form              *jsonschema.Schema
}

func objectOf(properties ...property) *jsonschema.Schema {
	s := &jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, p := range properties {
		p.form.Description = p.description
		s.Properties[p.name], s.PropertyOrder = p.form, append(s.PropertyOrder, p.name)
	}
	return s
}

func requiring(name string, s *jsonschema.Schema) *jsonschema.Schema {
	s.Required = append(s.Required, name)
	return s
}

// orEmpty lets an object's key stand with nothing after it, as `push:` may.
func orEmpty(s *jsonschema.Schema) *jsonschema.Schema {
	s.Type, s.Types = "", []string{"object", "null"}
	return s
}

func anyOf(forms ...*jsonschema.Schema) *jsonschema.Schema { return &jsonschema.Schema{AnyOf: forms} }

// definedAs wraps its reference, since draft 7 ignores a description beside one.
func definedAs(name string) *jsonschema.Schema {
	return anyOf(&jsonschema.Schema{Ref: "#/definitions/" + name})
}

// listOf takes a list, a single value for a list of one, or nothing.
func listOf(item func() *jsonschema.Schema) *jsonschema.Schema {
	return anyOf(item(), &jsonschema.Schema{Types: []string{"array", "null"}, Items: item()})
}

func nonEmpty(list *jsonschema.Schema) *jsonschema.Schema {
	array := list.AnyOf[1]
	array.Type, array.Types, array.MinItems = "array", nil, new(1)
	return list
}

func listOfOne(item func() *jsonschema.Schema) *jsonschema.Schema {
	return anyOf(item(), &jsonschema.Schema{Type: "array", Items: item(), MinItems: new(1), MaxItems: new(1)})
}

func withDefault[T int | USD | Duration | Then](s *jsonschema.Schema, value T) *jsonschema.Schema {
	s.Default, _ = json.Marshal(value) // none of these types can fail
	return s
}

func wordOf[T ~string](words ...T) *jsonschema.Schema {
	s := &jsonschema.Schema{}
	for _, word := range words {
		s.Enum = append(s.Enum, string(word))
	}
	return s
}

func between(kind string, least, most float64) *jsonschema.Schema {
	return &jsonschema.Schema{Type: kind, Minimum: &least, Maximum: &most}
}

func matching(pattern string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Pattern: pattern}
}

// anyText takes every scalar, as the parser does: `verify: true` is a command.
func anyText() *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"string", "number", "boolean"}, MinLength: new(1)}
}

func aCount() *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"integer", "string"}, Minimum: new(1.0), Pattern: `^[1-9][0-9_]*$`}
}

func anAmount() *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"number", "string"}, ExclusiveMinimum: new(0.0), Pattern: `^\$?[0-9.]+$`}
}

func aDuration() *jsonschema.Schema {
	return matching(`^([0-9.]+ *([num]?s|[SmMhHdD]) *)+$`)
}

func aVariable() *jsonschema.Schema { return matching(variableName.String()) }

func aCron() *jsonschema.Schema { return matching(`^\s*\S+(\s+\S+){4}\s*$`) }

func anAgent() *jsonschema.Schema { return definedAs("agent") }

func aBoolean() *jsonschema.Schema {
	return anyOf(&jsonschema.Schema{Type: "boolean"}, matching(`^(true|false|yes|no|on|off)$`))
}
