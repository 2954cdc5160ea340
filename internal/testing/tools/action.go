package tools

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

// action is what a runner reads of action.yml.
type action struct {
	Inputs map[string]struct {
		Default string `yaml:"default"`
	} `yaml:"inputs"`
	Runs struct {
		Using      string            `yaml:"using"`
		Image      string            `yaml:"image"`
		Entrypoint string            `yaml:"entrypoint"`
		Args       []string          `yaml:"args"`
		Env        map[string]string `yaml:"env"`
	} `yaml:"runs"`
}

var expression = regexp.MustCompile(`\$\{\{.*?\}\}`)

// RunAction runs the image as action.yml declares it, in /github/workspace, and
// returns the exit code and the log. Inputs are the INPUT_ variables of c.Env;
// one that is absent gets its default. An expression ${{ github.NAME }} takes
// its value from GITHUB_NAME in c.Env, and as on a runner, GITHUB_TOKEN itself
// is not passed in.
func (i Image) RunAction(t testing.TB, c Container) (int, string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(i.root, "action.yml"))
	if err != nil {
		t.Fatal(err)
	}
	var a action
	if err := yaml.Unmarshal(text, &a); err != nil {
		t.Fatalf("action.yml: %v", err)
	}
	if a.Runs.Using != "docker" || filepath.Clean(a.Runs.Image) != "Dockerfile" {
		t.Fatalf("action.yml runs %q using %q, not the Dockerfile that was built", a.Runs.Image, a.Runs.Using)
	}
	var command []string
	command, c.Env = a.resolve(t, i.entrypoint, c.Env)
	return i.run(t, c, "/github/workspace", command)
}

// resolve returns the container's command and environment.
func (a action) resolve(t testing.TB, entrypoint, given []string) (command, env []string) {
	t.Helper()
	vars := map[string]string{}
	for _, pair := range given {
		name, value, _ := strings.Cut(pair, "=")
		vars[name] = value
	}
	prefixes := map[string]string{"inputs": "INPUT_", "github": "GITHUB_"}
	expand := func(text string) string {
		return expression.ReplaceAllStringFunc(text, func(e string) string {
			context, name, _ := strings.Cut(strings.Trim(e, "${} "), ".")
			value, ok := vars[prefixes[context]+strings.ToUpper(name)]
			if !ok {
				t.Fatalf("action.yml uses %s, and the test's environment has no value for it", e)
			}
			return value
		})
	}
	fill := func(name, text string) {
		if _, ok := vars[name]; !ok {
			vars[name] = expand(text)
		}
	}
	for name, input := range a.Inputs {
		fill("INPUT_"+strings.ToUpper(name), input.Default)
	}
	for name, text := range a.Runs.Env {
		fill(name, text)
	}
	command = slices.Clone(entrypoint)
	if a.Runs.Entrypoint != "" {
		command = []string{a.Runs.Entrypoint}
	}
	for _, arg := range a.Runs.Args {
		command = append(command, expand(arg))
	}
	delete(vars, "GITHUB_TOKEN")
	for name, value := range vars {
		env = append(env, name+"="+value)
	}
	slices.Sort(env)
	return command, env
}
