package spec_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/looptick/looptick/internal/core/spec"
)

// printedSchema is the schema as an editor reads it.
func printedSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	var s jsonschema.Schema
	data, err := json.Marshal(spec.Schema())
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &s
}

// forms lists the alternatives that a value may take, with those of a list's items.
func forms(root, s *jsonschema.Schema) []*jsonschema.Schema {
	if s.Ref != "" {
		return forms(root, root.Definitions[filepath.Base(s.Ref)])
	}
	all := []*jsonschema.Schema{s}
	for _, form := range s.AnyOf {
		all = append(all, forms(root, form)...)
	}
	return all
}

var (
	listedKeys  = regexp.MustCompile(`unknown key "qqqqqqqqqqqq".* the keys are (.*)`)
	listedWords = regexp.MustCompile(`is "qqqqqqqqqqqq"; it must be ([a-z-]+(?: or [a-z-]+)*)(?:;|$)`)
)

// At each place in a definition, the parser's answer to nonsense lists what it takes there.
func TestSchemaHasTheParsersKeysAndWords(t *testing.T) {
	root := printedSchema(t)
	listed := func(pattern *regexp.Regexp, text, separator string) []string {
		_, err := spec.Parse("f.yml", []byte(text))
		for line := range strings.Lines(fmt.Sprint(err)) {
			if m := pattern.FindStringSubmatch(strings.TrimSpace(line)); m != nil {
				return slices.Sorted(strings.SplitSeq(m[1], separator))
			}
		}
		return nil
	}
	var walk func(place string, s *jsonschema.Schema)
	walk = func(place string, s *jsonschema.Schema) {
		properties := map[string]*jsonschema.Schema{}
		var words []string
		for _, form := range forms(root, s) {
			maps.Copy(properties, form.Properties)
			for _, word := range form.Enum {
				words = append(words, word.(string))
			}
			if form.Type == "boolean" {
				words = append(words, "true", "false")
			}
		}
		slices.Sort(words)
		keys := slices.Sorted(maps.Keys(properties))
		if want := listed(listedKeys, fmt.Sprintf(place, "{qqqqqqqqqqqq: 1}"), ", "); !slices.Equal(keys, want) {
			t.Errorf("at %s the parser takes the keys %q, and schema.go has %q", place, want, keys)
		}
		if want := listed(listedWords, fmt.Sprintf(place, "qqqqqqqqqqqq"), " or "); !slices.Equal(words, want) {
			t.Errorf("at %s the parser takes the words %q, and schema.go has %q", place, want, words)
		}
		for key, value := range properties {
			if value.Description == "" {
				t.Errorf("at %s, %s has no description", place, key)
			}
			walk(fmt.Sprintf(place, "{"+key+": %s}"), value)
		}
	}
	walk("%s", root)
}

func TestSchemaAgreesWithTheParser(t *testing.T) {
	schema, err := printedSchema(t).Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err != nil {
		t.Fatal(err)
	}
	agree := func(text string, valid bool) {
		t.Helper()
		var value any
		data, err := yaml.YAMLToJSON([]byte(text))
		if err == nil {
			err = json.Unmarshal(data, &value)
		}
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		_, parseErr := spec.Parse("f.yml", []byte(text))
		if schemaErr := schema.Validate(value); (parseErr == nil) != valid || (schemaErr == nil) != valid {
			t.Errorf("want valid = %v; the parser says %v, and the schema %v, of\n%s", valid, parseErr, schemaErr, text)
		}
	}

	examples, _ := filepath.Glob("../../../examples/*.yml")
	pages, _ := filepath.Glob("../../../docs/*.md")
	fromPages := 0
	for _, file := range slices.Concat(examples, pages, []string{"../../../README.md"}) {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if slices.Contains(examples, file) {
			agree(string(data), true)
		}
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(data), -1) {
			if regexp.MustCompile(`(?m)^goal:`).MatchString(block[1]) {
				agree(block[1], true)
				fromPages++
			}
		}
	}
	if len(examples) == 0 || fromPages == 0 {
		t.Errorf("found %d examples, and %d definitions in the manual", len(examples), fromPages)
	}

	const base = "agent: claude\nverify: make\n"
	for _, text := range []string{
		"agent: [claude]\nverify: true",
		"agent: {run: ./fix.sh, env: KEY}\nverify: {run: make, pass-exit: 1, quiet: yes}",
		"agent: {use: claude, model: 4.10}\nverify: [{run: b, metric: {goal: max, min-gain: 2%, target: 1_000}}]",
		base + "criteria: One\nsetup:\nlimits:",
		base + "limits: {cost: $2.50, tokens: 1_000_000, time: 7d, attempt-time: 1h 30m}",
		base + "escalate: {on: regression, assign: ann}",
		base + "on:\n  push:\n  issues: {labels: loop}\n  schedule: ['1 2 * * *', {cron: '3 4 * * MON', timezone: Asia/Tokyo}]",
	} {
		agree(text, true)
	}
	for _, text := range []string{
		"agent: claud\nverify: make",
		"agent: {use: claude, run: x}\nverify: make",
		"agent: claude\nverify: []",
		"agent: claude\nverify: {run: make, file: out}",
		"agent: claude\nverify: {run: make, min-score: 0.5}",
		"agent: claude\nverify: {run: make, metric: {target: 1}}",
		base + "verfy: make",
		base + "env: [A=b]",
		base + "limits: {attempts: 0}",
		base + "limits: {time: 30}",
		base + "on: {schedule: '@daily'}",
		base + "on: {issues: {}}",
	} {
		agree(text, false)
	}
}
