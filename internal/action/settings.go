package action

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sethvargo/go-githubactions"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/command"
)

// settings are what the runner and the step's inputs tell us.
type settings struct {
	context *githubactions.GitHubContext
	token   string
	loop    string
	stage   stage
	inline  spec.Inline
	failOn  []loop.Phase
	// checkOnly is `command: check`, and failOnDoubt `fail-on: doubtful`.
	checkOnly, failOnDoubt bool
	noSandbox              bool
	// dailyCost caps the spend of all the repository's loops; 0 is no cap.
	dailyCost spec.USD
	// running is this workflow's file, and workflow the one for the next tick.
	running, workflow string
	// invalid is an error in the inputs. It is held back until a comment's author can be told of it.
	invalid error
}

func readSettings() (s settings, err error) {
	runner := githubactions.New()
	if s.context, err = runner.Context(); err != nil {
		return s, fmt.Errorf("reading the runner's variables: %w", err)
	}
	if s.context.EventName == "" || s.context.Repository == "" {
		return s, errors.New("`looptick action` is for a workflow's step, where GITHUB_EVENT_NAME and GITHUB_REPOSITORY are set; elsewhere use `looptick run`")
	}
	if s.token = runner.GetInput("github-token"); s.token == "" {
		return s, errors.New("the github-token input is empty; remove it to use the workflow's own token")
	}
	s.loop, s.stage = runner.GetInput("loop"), stage(runner.GetInput("stage"))
	s.inline = spec.Inline{
		Goal: runner.GetInput("goal"), Verify: []string{runner.GetInput("verify")}, Setup: runner.GetInput("setup"),
		Env: spec.Words(runner.GetInput("env")), Agent: runner.GetInput("agent"), AgentRun: runner.GetInput("agent-run"),
		Attempts: runner.GetInput("attempts"),
		Reviewer: runner.GetInput("reviewer"),
	}
	// GITHUB_WORKFLOW_REF is OWNER/REPO/.github/workflows/FILE@REF.
	file, _, _ := strings.Cut(os.Getenv("GITHUB_WORKFLOW_REF"), "@refs/")
	s.running = path.Base(cmp.Or(file, "loop.yml"))
	s.workflow = path.Base(cmp.Or(runner.GetInput("workflow"), s.running))

	if text := runner.GetInput("daily-cost"); text != "" {
		s.dailyCost, s.invalid = spec.ParseCost("the input daily-cost", text)
	}
	if s.failOn, err = loop.ParseFailOn(runner.GetInput("fail-on")); err != nil {
		s.invalid = fmt.Errorf("the input %w", err)
	}
	s.failOnDoubt = loop.FailsOnDoubt(runner.GetInput("fail-on"))
	switch text := runner.GetInput("sandbox"); strings.ToLower(text) {
	case "", "true":
	case "false":
		s.noSandbox = true
	default:
		s.invalid = fmt.Errorf("the input sandbox is %q; it takes true or false", spec.Headline(text, 60))
	}
	verb := runner.GetInput("command")
	if s.checkOnly = verb == string(command.Check); verb != "" && !s.checkOnly {
		return s, fmt.Errorf("the input command is %q; it takes check, or nothing to run loops", spec.Headline(verb, 60))
	}
	return s, nil
}

// withhold removes every variable that holds the token, so that no `env` list
// can pass it on under another name.
func withhold(token string) {
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); strings.Contains(value, token) {
			_ = os.Unsetenv(name)
		}
	}
}

// containerMounts is where the runner mounts its folders in a container action.
const containerMounts = "/github"

// inContainer reports whether the step runs in a container action or in a job's container, which both have the runner's
// files at this place.
func inContainer() bool {
	return strings.HasPrefix(os.Getenv("GITHUB_EVENT_PATH"), containerMounts+"/")
}

// runnerPaths are what agents and checks must not reach: the places where actions/checkout leaves the token, and the
// runner's command files.
func runnerPaths() (paths []string) {
	for _, name := range []string{"GITHUB_WORKSPACE", "RUNNER_TEMP", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"} {
		switch p := os.Getenv(name); {
		case strings.HasPrefix(p, containerMounts+"/"):
			// This one folder covers them all, and is the container's own.
			paths = append(paths, containerMounts)
		case strings.HasSuffix(filepath.Dir(p), "file_commands"):
			paths = append(paths, filepath.Dir(p))
		case p != "":
			paths = append(paths, p)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// setVariables takes NAME=value lines from LOOPTICK_VARIABLES, since a reusable
// workflow gets none of its caller's env.
func setVariables() error {
	const source = "LOOPTICK_VARIABLES"
	for i, line := range strings.Split(os.Getenv(source), "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		name, value, ok := strings.Cut(line, "=")
		if !ok || !variableName.MatchString(name) {
			return fmt.Errorf("line %d of the secret `variables` is not NAME=value; each value must fit on one line", i+1)
		}
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return os.Unsetenv(source)
}
