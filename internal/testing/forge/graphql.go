package forge

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	gqlsyntax "github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"
)

const graphQLSchemaPath = "graphql/node_modules/@octokit/graphql-schema/schema.graphql"

var graphQLSchema = sync.OnceValues(func() (*ast.Schema, error) {
	text, err := os.ReadFile(filepath.Join(os.Getenv("LOOPTICK_TEST_TOOLS"), graphQLSchemaPath))
	if err != nil {
		return nil, fmt.Errorf("LOOPTICK_TEST_TOOLS is set, but GitHub's GraphQL schema is missing; run .ci/tools, or unset it: %w", err)
	}
	// GitHub deprecates fields whose interfaces it does not, which the library refuses.
	text = regexp.MustCompile(`@deprecated\(\s*reason: "(?:[^"\\]|\\.)*"\s*\)`).ReplaceAll(text, nil)
	return gqlparser.LoadSchema(&ast.Source{Input: string(text)})
})

type (
	// An object has the fields of a GraphQL type: scalars, objects, lists of objects, and resolvers.
	object map[string]any
	// A resolver gives a field's value, or a graphQLError, when a query asks for it.
	resolver = func(args object) any

	graphQLError struct {
		Type    string `json:"type,omitempty"`
		Message string `json:"message"`
	}
)

// An execution is one GraphQL operation. Its schema is nil when validation is off.
type execution struct {
	t         T
	schema    *ast.Schema
	document  *ast.QueryDocument
	variables map[string]any
	errors    []graphQLError
}

// graphQL answers a query or a mutation. As on GitHub, a refusal has the status 200.
func graphQL(c *call) reply {
	var in struct {
		Query     string
		Variables map[string]any
	}
	if !c.decode(&in) {
		return badJSON
	}
	e := &execution{t: c.f.t, variables: in.Variables}
	if err := e.parse(in.Query, c.f.schema != nil); err != nil {
		c.f.t.Errorf("forge: the operation %q departs from GitHub's schema: %v", in.Query, err)
		return reply{http.StatusOK, object{"errors": []graphQLError{{Message: err.Error()}}}}
	}
	operation, root := e.document.Operations[0], c.queries()
	if operation.Operation == ast.Mutation {
		root = c.mutations()
	}
	answer := object{"data": e.selected(root, operation.SelectionSet)}
	if e.errors != nil {
		answer["errors"] = e.errors
	}
	return reply{http.StatusOK, answer}
}

func (e *execution) parse(query string, validate bool) (err error) {
	if e.document, err = gqlsyntax.ParseQuery(&ast.Source{Input: query}); err != nil {
		return err
	}
	if len(e.document.Operations) != 1 {
		return fmt.Errorf("it has %d operations", len(e.document.Operations))
	}
	if !validate {
		return nil
	}
	if e.schema, err = graphQLSchema(); err != nil {
		return err
	}
	if problems := validator.ValidateWithRules(e.schema, e.document, nil); len(problems) > 0 {
		return problems
	}
	_, err = validator.VariableValues(e.schema, e.document.Operations[0], e.variables)
	return err
}

// selected is the part of an object that a query asks for.
func (e *execution) selected(o object, set ast.SelectionSet) object {
	out := object{}
	for _, selection := range set {
		switch s := selection.(type) {
		case *ast.Field:
			out[s.Alias] = e.field(o, s)
		case *ast.FragmentSpread:
			maps.Copy(out, e.selected(o, e.document.Fragments.ForName(s.Name).SelectionSet))
		case *ast.InlineFragment:
			if s.TypeCondition == o["__typename"] {
				maps.Copy(out, e.selected(o, s.SelectionSet))
			}
		}
	}
	return out
}

func (e *execution) field(o object, f *ast.Field) any {
	value, known := o[f.Name]
	if !known {
		e.t.Errorf("forge: no field %s: fix the caller, or add the field", f.Name)
	}
	if resolve, ok := value.(resolver); ok {
		args := object{}
		for _, arg := range f.Arguments {
			args[arg.Name], _ = arg.Value.Value(e.variables) // Only a number that is too large fails.
		}
		value = resolve(args)
	}
	switch v := value.(type) {
	case graphQLError:
		e.errors = append(e.errors, v)
		return nil
	case object:
		return e.selected(v, f.SelectionSet)
	case []object:
		list := []object{}
		for _, item := range v {
			list = append(list, e.selected(item, f.SelectionSet))
		}
		return list
	}
	if e.schema != nil {
		kind := f.Definition.Type
		if values := e.schema.Types[kind.Name()].EnumValues; value == nil && kind.NonNull || value != nil && values != nil && values.ForName(asText(value)) == nil {
			e.t.Errorf("forge: %s: %v departs from GitHub's schema, which has %s", f.Name, value, kind)
		}
	}
	return value
}

// connection pages a list.
func connection[T any](items []T, render func(T) object) resolver {
	return func(args object) any {
		first, _ := strconv.Atoi(asText(args["first"]))
		if first < 1 || first > 100 {
			return graphQLError{"EXCESSIVE_PAGINATION", "You must provide a `first` value between 1 and 100 to properly paginate the connection."}
		}
		from, _ := strconv.Atoi(asText(args["after"]))
		nodes, info := []object{}, object{"hasNextPage": from+first < len(items), "endCursor": nil}
		for at := from; at < min(from+first, len(items)); at++ {
			nodes, info["endCursor"] = append(nodes, render(items[at])), strconv.Itoa(at+1)
		}
		return object{"nodes": nodes, "pageInfo": info}
	}
}
