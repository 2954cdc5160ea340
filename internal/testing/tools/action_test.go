package tools

import (
	"slices"
	"testing"

	"github.com/goccy/go-yaml"
)

func TestActionResolvesAsOnARunner(t *testing.T) {
	var a action
	if err := yaml.Unmarshal([]byte(`
inputs:
  github-token: {default: "${{ github.token }}"}
  attempts: {default: 3}
  goal: {default: none}
  loop: {description: no default}
runs:
  args: ["--goal=${{ inputs.goal }}"]
  env: {TRIES: "${{ inputs.attempts }}"}
`), &a); err != nil {
		t.Fatal(err)
	}
	command, env := a.resolve(t, []string{"looptick", "action"}, []string{"GITHUB_TOKEN=t", "INPUT_GOAL=a=b"})
	if want := []string{"looptick", "action", "--goal=a=b"}; !slices.Equal(command, want) {
		t.Errorf("command = %q, want %q", command, want)
	}
	if want := []string{"INPUT_ATTEMPTS=3", "INPUT_GITHUB-TOKEN=t", "INPUT_GOAL=a=b", "INPUT_LOOP=", "TRIES=3"}; !slices.Equal(env, want) {
		t.Errorf("env = %q, want %q", env, want)
	}
}
