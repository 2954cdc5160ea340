package mcp

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/mcp/journal"
	"github.com/looptick/looptick/internal/mcp/session"
)

// A tool is an MCP tool, with its input schema and its implementation.
type tool struct {
	name, description string
	readOnly          bool
	schema            func() (*jsonschema.Schema, error)
	call              func(call) (json.RawMessage, error)
}

// A call is one use of a tool.
type call struct {
	ctx   context.Context
	loops *session.Session
	req   *sdk.CallToolRequest
}

// newTool makes a tool whose arguments are the fields of In. It checks them itself, because the SDK's
// errors carry no code.
func newTool[In, Out any](name, description string, body func(call, In) (Out, error)) tool {
	return tool{name: name, description: description, schema: schemaOf[In], call: func(c call) (json.RawMessage, error) {
		var in In
		if given := c.req.Params.Arguments; len(given) > 0 {
			if err := foreign.Decode(given, &in); err != nil {
				return nil, wrongArguments[In](name, err.Error())
			}
		}
		if argument := missing(reflect.ValueOf(in)); argument != "" {
			return nil, session.InvalidArgument.With("%s is missing", argument)
		}
		out, err := body(c, in)
		if err != nil {
			return nil, err
		}
		return json.Marshal(out)
	}}
}

func (t tool) asReadOnly() tool {
	t.readOnly = true
	return t
}

func wrongArguments[In any](tool, problem string) error {
	schema, err := schemaOf[In]()
	if err != nil {
		return err
	}
	takes := "no argument"
	if len(schema.Properties) > 0 {
		takes = strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", ") + ", as its input schema shows"
	}
	return session.InvalidArgument.With("%s; %s takes %s", problem, tool, takes)
}

// missing names a required argument that was not given.
func missing(in reflect.Value) string {
	for i := range in.NumField() {
		if name := in.Type().Field(i).Tag.Get("json"); name != "" && !strings.Contains(name, ",") && in.Field(i).IsZero() {
			return name
		}
	}
	return ""
}

func schemaOf[In any]() (*jsonschema.Schema, error) {
	word := func(words ...any) *jsonschema.Schema { return &jsonschema.Schema{Type: "string", Enum: words} }
	schema, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[journal.Object]():       {Type: "object", AdditionalProperties: &jsonschema.Schema{}},
		reflect.TypeFor[foreign.Metadata]():     {Type: "object", AdditionalProperties: &jsonschema.Schema{}, Properties: map[string]*jsonschema.Schema{foreign.TaskKey: {Type: "string"}}},
		reflect.TypeFor[foreign.Amount]():       {AnyOf: []*jsonschema.Schema{{Type: "number"}, {Type: "string"}}},
		reflect.TypeFor[foreign.StopType]():     word(foreign.MaxIter, foreign.MaxTime, foreign.MaxCost, foreign.VerifierPass),
		reflect.TypeFor[foreign.VerifierType](): word(foreign.Shell, foreign.Judge),
		reflect.TypeFor[session.Outcome]():      word(session.Completed, session.Aborted),
	}})
	if err == nil {
		withoutNull(schema)
	}
	return schema, err
}

// withoutNull gives each value a single type, because some hosts and model APIs reject a list of
// types.
func withoutNull(s *jsonschema.Schema) {
	if len(s.Types) > 0 {
		s.Type, s.Types = s.Types[len(s.Types)-1], nil
	}
	if s.Items != nil {
		withoutNull(s.Items)
	}
	for _, property := range s.Properties {
		withoutNull(property)
	}
}
