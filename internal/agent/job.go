package agent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/workspace"
)

// A Document is a file of the repository that an agent is told of.
type Document struct {
	Path string
	Text string // "" when the agent has to open it for itself
}

// A Job is one call of an agent.
type Job struct {
	Agent   spec.Agent
	Prompt  string
	Dir     string   // the checkout
	Env     []string // NAME=value: what the definition passes on, and the LOOPTICK_ variables
	Result  string   // the path in LOOPTICK_RESULT
	Cost    spec.USD // the most that this call may spend
	Timeout time.Duration
	Secrets secret.Set
	// Getenv reads looptick's own environment, for a program's key and settings.
	Getenv func(string) string
	// Artifacts is the folder in LOOPTICK_ARTIFACTS.
	Artifacts string
	// Top is the root of the checkout, where Dir may be a folder within it.
	Top string
	// Instructions are the repository's instruction files.
	Instructions []Document
	// OpenNetwork lets the agent use its provider's web tools, which no fence on this machine can stop.
	OpenNetwork bool

	fence      workspace.Fence
	disposable bool   // Dir is a sandbox's checkout, and no person's folder
	readOnly   bool   // the agent may only read, and what counts is its answer
	schema     string // the answer's JSON schema, for a program that can enforce one
}

func (j Job) top() string { return cmp.Or(j.Top, j.Dir) }

// outbox is the folder outside the checkout that holds the artifacts and the history.
func (j Job) outbox() string { return filepath.Dir(j.Artifacts) }

// upwards returns the paths of names in Dir and in each folder above it in the checkout.
func (j Job) upwards(names ...string) (paths []string) {
	for dir := j.Dir; strings.HasPrefix(dir, j.top()) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// passed returns a variable that the job passes on.
func (j Job) passed(name string) string {
	for _, pair := range slices.Backward(j.Env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// lookup returns a variable of the job's, or else of looptick's own.
func (j Job) lookup(name string) string { return cmp.Or(j.passed(name), j.Getenv(name)) }

// with returns the job with a variable set, or removed if value is "".
func (j Job) with(name, value string) Job {
	j.Env = slices.DeleteFunc(slices.Clone(j.Env), func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
	if value != "" {
		j.Env = append(j.Env, name+"="+value)
	}
	return j
}
