package cli

import (
	"encoding/json"
	"flag"
	"io"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/mcp"
	"github.com/looptick/looptick/internal/mcp/session"
	"github.com/looptick/looptick/internal/view"
)

var update = flag.Bool("update", false, "record what has been added to the public surface")

func fileText(t *testing.T, pattern string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("../..", pattern))
	var all strings.Builder
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all.Write(data)
	}
	return all.String()
}

func commandFlags() map[string][]string {
	return flagsByCommand((&app{stdout: io.Discard, stderr: io.Discard}).root())
}

// surface lists all that people's programs and workflows may rely on, as "KIND [PLACE] NAME".
func surface(t *testing.T) (all []string) {
	add := func(words ...string) { all = append(all, strings.Join(strings.Fields(strings.Join(words, " ")), " ")) }
	for command, flags := range commandFlags() {
		if command != "" && !strings.HasPrefix(command, "completion ") {
			add("command", command)
			for _, name := range flags {
				if name != "--help" && strings.HasPrefix(name, "--") {
					add("flag", command, name)
				}
			}
		}
	}
	for name, code := range map[string]int{"continue": view.CodeContinue, "escalated": view.CodeEscalated, "ended": view.CodeEnded, "error": view.CodeError, "not-done": exitNotDone} {
		add("exit", name, strconv.Itoa(code))
	}
	for _, verb := range command.Verbs {
		add("comment", string(verb.Verb))
	}
	for _, tool := range mcp.Tools() {
		add("tool", tool)
	}
	schema, key := spec.Schema(), func(place, name string) { add("key", place, name) }
	keysOf(schema, "", key)
	for name, part := range schema.Definitions {
		keysOf(part, name, key)
	}
	for name, result := range map[string]reflect.Type{
		"stats": reflect.TypeFor[view.StatsSummary](), "runs": reflect.TypeFor[view.RunRow](),
		"check": reflect.TypeFor[view.ChangeSummary](), "run": reflect.TypeFor[view.PlanSummary](), "findings": reflect.TypeFor[view.Finding](), "diagnose": reflect.TypeFor[advise.Diagnosis](),
		"suggest": reflect.TypeFor[advise.Suggestion](), "evaluate": reflect.TypeFor[advise.Evaluation](), "prospect": reflect.TypeFor[advise.Prospects](),
	} {
		fieldsOf(result, name, func(place, name string) { add("json", place, name) })
	}
	var action struct{ Inputs, Outputs map[string]struct{} }
	if err := yaml.Unmarshal([]byte(fileText(t, "action.yml")), &action); err != nil {
		t.Fatal(err)
	}
	for kind, names := range map[string]map[string]struct{}{"input": action.Inputs, "output": action.Outputs} {
		for name := range names {
			add(kind, name)
		}
	}
	// These are literals, with no table to ask.
	for _, source := range [][3]string{
		{"route", "internal/server/server.go", `"(/[a-z]+)"`},
		{"reason", "internal/core/loop/state.go", `Reason = "([a-z-]+)"`},
		{"event", "internal/core/loop/event.go", `"(\w+)": +\w+\{\},`},
		{"event", "internal/mcp/journal/entry.go", `Type\(\) string +{ return "(\w+)"`},
		{"variable", "internal/server/config.go", `"(LOOPTICK_\w+)"`},
		{"variable", "internal/engine/*.go", `"(LOOPTICK_\w+)=`},
		{"variable", "internal/agent/prepare.go", `"(LOOPTICK_\w+)=`},
	} {
		for _, m := range regexp.MustCompile(source[2]).FindAllStringSubmatch(fileText(t, source[1]), -1) {
			add(source[0], m[1])
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// toolFields lists the MCP tools' arguments and results. They are recorded with the
// surface, but the manual need not name each: a host shows them to its agent.
func toolFields(t *testing.T) (all []string) {
	as := func(kind string) func(place, name string) {
		return func(place, name string) { all = append(all, kind+" "+place+" "+name) }
	}
	for _, tool := range servedTools(t) {
		var input jsonschema.Schema
		data, _ := json.Marshal(tool.InputSchema) // it came as JSON
		if err := json.Unmarshal(data, &input); err != nil {
			t.Fatal(err)
		}
		keysOf(&input, tool.Name, as("argument"))
		method, known := toolMethods[tool.Name]
		if !known {
			t.Fatalf("toolMethods lacks %s", tool.Name)
		}
		fieldsOf(reflect.TypeOf(method).Out(0), tool.Name, as("result"))
	}
	fieldsOf(reflect.TypeFor[session.Error](), "error", as("result"))
	return all
}

// toolMethods has what answers each MCP tool, since the tools declare no schema of their results.
var toolMethods = map[string]any{
	"loop.start": (*session.Session).Start, "loop.observe": (*session.Session).Observe,
	"loop.poll": (*session.Session).Poll, "loop.finish": (*session.Session).Finish,
	"loop.replay": (*session.Session).Replay, "loop.recover": (*session.Session).Recover,
	"loop.update_verifier": (*session.Session).Amend, "loop.templates": (*session.Session).Templates,
	"loop.suggest": (*session.Session).Suggest, "loop.run": (*session.Session).Run,
	"loop.run_bilevel": (*session.Session).RunBilevel, "loop.diagnose": (*session.Session).Diagnose,
	"loop.evaluate": (*session.Session).Evaluate, "loop.plan": (*session.Session).Plan,
	"loop.handoff": (*session.Session).Handoff, "loop.status": (*session.Session).Status,
}

// servedTools asks the MCP server for its tools, as a host does.
func servedTools(t *testing.T) []*sdk.Tool {
	ours, theirs := net.Pipe()
	server := mcp.Server{Loops: &session.Session{}}
	go func() { _ = server.Serve(t.Context(), theirs, theirs) }()
	host, err := sdk.NewClient(&sdk.Implementation{Name: "host"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: ours, Writer: ours}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = host.Close() }()
	list, err := host.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return list.Tools
}

func keysOf(s *jsonschema.Schema, place string, add func(place, name string)) {
	if s == nil {
		return
	}
	for name, value := range s.Properties {
		add(place, name)
		keysOf(value, strings.TrimPrefix(place+"."+name, "."), add)
	}
	for _, form := range append(slices.Concat(s.AnyOf, s.OneOf), s.Items) {
		keysOf(form, place, add)
	}
}

func fieldsOf(t reflect.Type, place string, add func(place, name string)) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return
	}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Anonymous && name == "" {
			fieldsOf(field.Type, place, add)
		} else if name != "" && name != "-" {
			add(place, name)
			fieldsOf(field.Type, place+"."+name, add)
		}
	}
}

func TestSurface(t *testing.T) {
	const record = "internal/cli/testdata/surface.list"
	has := slices.Compact(slices.Sorted(slices.Values(append(surface(t), toolFields(t)...))))
	had := strings.FieldsFunc(fileText(t, record), func(r rune) bool { return r == '\n' })
	for _, line := range had {
		if !slices.Contains(has, line) {
			t.Fatalf("%s is gone, and people rely on it", line)
		}
	}
	if *update {
		if err := os.WriteFile("../../"+record, []byte(strings.Join(has, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if len(has) > len(had) {
		t.Error("the public surface has grown; record that with `go test ./internal/cli -run Surface -update`")
	}
}
