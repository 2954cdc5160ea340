package forge

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
)

// Runner says how to lay out a step.
type Runner struct {
	// Action is the path of the action.yml that declares the inputs.
	Action string
	// Root is the folder to fill. By default it is a new one that any user can reach.
	Root string
	// Prefix is Root as the step sees it: "/github" when it is mounted in a
	// container. By default it is Root itself.
	Prefix string
}

// Step is the prepared step that uses looptick.
type Step struct {
	// Env is what the runner passes, as sorted NAME=VALUE entries. PATH is not
	// among them: it comes from the image.
	Env []string
	// Root holds workspace, home, workflow, file_commands and runner_temp.
	// Workspace, which is empty, is where the step starts. Both are paths on this machine.
	Root, Workspace string
	// Token is the job's token, good until the run ends.
	Token string

	fileID, requestToken string
}

// Getenv is the value of a variable in Env.
func (s *Step) Getenv(name string) string {
	for _, entry := range s.Env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// commandFiles maps each variable to the start of its file's name.
var commandFiles = map[string]string{
	"GITHUB_OUTPUT":       "set_output_",
	"GITHUB_STEP_SUMMARY": "step_summary_",
	"GITHUB_ENV":          "set_env_",
	"GITHUB_PATH":         "add_path_",
	"GITHUB_STATE":        "save_state_",
}

const eventFile = "workflow/event.json"

func (s *Step) commandFile(variable string) string {
	return filepath.Join("file_commands", commandFiles[variable]+s.fileID)
}

// Start marks a queued run as in progress, gives it a token and prepares its
// step. The caller executes the step, then calls Finish. A run that calls a
// reusable workflow is started and finished once for each job.
func (run *Run) Start(runner Runner) *Step {
	f, w := run.repo.f, run.workflow
	f.t.Helper()
	defer f.lock()()
	if !run.betweenJobs() {
		run.expect("start", queued)
	}
	name, layers := "", []map[string]string{f.defaults(runner.Action)}
	switch {
	case w.job.Uses != "":
		if run.reuse == nil {
			run.load(runner)
		}
		name, run.calls, run.pushes = run.reuse.next, nil, 0
	case w.step != nil:
		layers = []map[string]string{w.Env, w.job.Env, w.step.Env, layers[0], inputEnv(w.step.With)}
	default:
		f.t.Fatalf("forge: no step of %s uses looptick: end its run with Conclude", w.path)
	}
	root := cmp.Or(runner.Root, filepath.Join(f.dir, fmt.Sprintf("run-%d-%d%s", run.ID, run.attempt, name)))
	s := &Step{Root: root, Workspace: filepath.Join(root, "workspace"), Token: f.workflowToken(run), fileID: rand.Text()}
	run.status, run.updated, run.step = inProgress, now(), s
	run.layOut()

	fixed, env := run.runnerEnv(cmp.Or(runner.Prefix, root)), map[string]string{}
	for _, layer := range layers {
		for name, value := range layer {
			env[name] = run.expand(value)
		}
	}
	if run.reuse != nil {
		maps.Copy(env, run.startJob())
	}
	maps.Copy(env, fixed)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		s.Env = append(s.Env, name+"="+env[name])
	}
	return s
}

// layOut sets each mode itself, whatever the umask.
func (run *Run) layOut() {
	f, s := run.repo.f, run.step
	for _, name := range []string{".", "workspace", "home", "workflow", "file_commands", "runner_temp"} {
		dir := filepath.Join(s.Root, name)
		f.must(os.MkdirAll(dir, 0o755))
		f.must(os.Chmod(dir, 0o755))
	}
	write := func(name string, data []byte) {
		path := filepath.Join(s.Root, name)
		f.must(os.WriteFile(path, data, 0o644))
		f.must(os.Chmod(path, 0o644))
	}
	event, err := json.MarshalIndent(run.event.payload, "", "  ")
	f.must(err)
	write(eventFile, event)
	for variable := range commandFiles {
		write(run.step.commandFile(variable), nil)
	}
}

// runnerEnv is the variables that a workflow cannot override.
func (run *Run) runnerEnv(prefix string) map[string]string {
	env := map[string]string{
		"HOME":                  filepath.Join(prefix, "home"),
		"RUNNER_TEMP":           filepath.Join(prefix, "runner_temp"),
		"ACTIONS_RUNTIME_TOKEN": "eyJ" + rand.Text() + "." + rand.Text() + "." + rand.Text(),
		"GITHUB_EVENT_PATH":     filepath.Join(prefix, eventFile),
		"GITHUB_WORKSPACE":      filepath.Join(prefix, "workspace"),
	}
	maps.Copy(env, run.githubEnv())
	maps.Copy(env, run.identityEnv())
	maps.Copy(env, run.cacheEnv())
	for variable := range commandFiles {
		env[variable] = filepath.Join(prefix, run.step.commandFile(variable))
	}
	return env
}

// githubEnv is those of them that do not depend on the machine.
func (run *Run) githubEnv() map[string]string {
	r, w := run.repo, run.workflow
	return map[string]string{
		"CI":                      "true",
		"RUNNER_OS":               "Linux",
		"GITHUB_ACTIONS":          "true",
		"GITHUB_ACTOR":            run.Actor,
		"GITHUB_API_URL":          r.f.APIURL,
		"GITHUB_SERVER_URL":       r.f.ServerURL,
		"GITHUB_EVENT_NAME":       run.Event,
		"GITHUB_JOB":              w.jobID,
		"GITHUB_REF":              run.event.ref,
		"GITHUB_REF_NAME":         run.Branch,
		"GITHUB_REPOSITORY":       r.FullName,
		"GITHUB_REPOSITORY_OWNER": r.Owner,
		"GITHUB_RUN_ATTEMPT":      strconv.Itoa(run.attempt),
		"GITHUB_RUN_ID":           strconv.FormatInt(run.ID, 10),
		"GITHUB_RUN_NUMBER":       strconv.Itoa(run.number),
		"GITHUB_SHA":              run.SHA,
		"GITHUB_WORKFLOW":         w.Name,
		"GITHUB_WORKFLOW_REF":     r.FullName + "/" + w.path + "@" + run.event.ref,
	}
}

// defaults has a variable for every input of an action, empty if it has no default.
func (f *Forge) defaults(actionPath string) map[string]string {
	f.t.Helper()
	data, err := os.ReadFile(actionPath)
	if err != nil {
		f.t.Fatalf("forge: Runner.Action must be the path of an action.yml: %v", err)
	}
	var action struct{ Inputs map[string]input }
	f.must(yaml.Unmarshal(data, &action))
	values := map[string]string{}
	for name, in := range action.Inputs {
		values[name] = in.Default
	}
	return inputEnv(values)
}

func inputEnv(inputs map[string]string) map[string]string {
	env := map[string]string{}
	for name, value := range inputs {
		env["INPUT_"+strings.ToUpper(strings.ReplaceAll(name, " ", "_"))] = value
	}
	return env
}
