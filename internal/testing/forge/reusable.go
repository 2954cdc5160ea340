package forge

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

// A reuse is one attempt of a run that calls a reusable workflow of looptick's.
// Its jobs run one at a time, each from Start to Finish.
type reuse struct {
	On struct {
		Call struct {
			Inputs  map[string]input
			Secrets map[string]struct{}
			Outputs map[string]struct{ Value string }
		} `yaml:"workflow_call"`
	}
	Permissions *permissions
	Jobs        map[string]job

	values    scope             // the inputs, the secrets, and the outputs of jobs as "jobs.ID.outputs.NAME"
	results   map[string]string // of the jobs that have ended or were skipped
	artifacts map[string]Files
	next      string // the job that waits or runs
	ended     string // the job that ended last
}

// load reads the workflow that the run calls, from the folder of action.yml.
func (run *Run) load(runner Runner) {
	f, caller := run.repo.f, run.workflow.job
	name, _, _ := strings.Cut(filepath.Base(caller.Uses), "@")
	data, err := os.ReadFile(filepath.Join(filepath.Dir(runner.Action), workflowDir, name))
	f.must(err)
	u := &reuse{values: scope{}, results: map[string]string{}, artifacts: map[string]Files{}}
	f.must(yaml.Unmarshal(data, u))
	for name, in := range u.On.Call.Inputs {
		u.values["inputs."+name] = in.Default
	}
	for name := range u.On.Call.Secrets {
		u.values["secrets."+name] = ""
	}
	for context, given := range map[string]map[string]string{"inputs.": caller.With, "secrets.": caller.Secrets} {
		for name, value := range given {
			if _, declared := u.values[context+name]; !declared {
				f.t.Fatalf("forge: %s does not declare %s", caller.Uses, context+name)
			}
			u.values[context+name] = run.expand(value)
		}
	}
	for id, j := range u.Jobs {
		for name := range j.Outputs {
			u.values["jobs."+id+".outputs."+name] = ""
		}
		for name, level := range u.permissions(id).scopes {
			if !run.workflow.permissions().allow(name, level) {
				f.t.Fatalf("forge: the job %s asks for %s: %s, which its caller lacks", id, name, level)
			}
		}
	}
	run.reuse = u
	run.chooseNext()
}

func (u *reuse) permissions(id string) *permissions {
	return cmp.Or(u.Jobs[id].Permissions, u.Permissions)
}

// scope is what a job's expressions can name.
func (u *reuse) scope(id string) scope {
	s := maps.Clone(u.values)
	for _, need := range u.Jobs[id].Needs {
		for name := range u.Jobs[need].Outputs {
			s["needs."+need+".outputs."+name] = u.values["jobs."+need+".outputs."+name]
		}
	}
	return s
}

// chooseNext finds the next job whose condition holds, and reports whether there is one.
func (run *Run) chooseNext() bool {
	u := run.reuse
	for _, id := range slices.Sorted(maps.Keys(u.Jobs)) {
		j := u.Jobs[id]
		if u.results[id] != "" || slices.ContainsFunc(j.Needs, func(need string) bool { return u.results[need] == "" }) {
			continue
		}
		succeeded := !slices.ContainsFunc(j.Needs, func(need string) bool { return u.results[need] != "success" })
		if u.scope(id).holds(run.repo.f.t, j.If, succeeded) {
			u.next = id
			return true
		}
		u.results[id] = "skipped"
		return run.chooseNext()
	}
	u.next = ""
	return false
}

// steps returns the next job's step that uses looptick, and those around it.
func (u *reuse) steps() (before []stepDefinition, own stepDefinition, after []stepDefinition) {
	all := u.Jobs[u.next].Steps
	i := slices.IndexFunc(all, stepDefinition.usesLooptick)
	return all[:i], all[i], all[i+1:]
}

// startJob does the steps before looptick's, and returns that one's variables.
func (run *Run) startJob() map[string]string {
	f, u := run.repo.f, run.reuse
	s := u.scope(u.next)
	s["github.token"] = run.step.Token
	before, own, _ := u.steps()
	for _, step := range before {
		if !strings.HasPrefix(step.Uses, "actions/download-artifact@") || !s.holds(f.t, step.If, true) {
			continue
		}
		files, found := u.artifacts[s.expand(f.t, step.With["name"])]
		if !found && !step.ContinueOnError {
			f.t.Fatalf("forge: the job %s fails, as an artifact is missing", u.next)
		}
		for name, text := range files {
			path := filepath.Join(run.step.Workspace, step.With["path"], name)
			f.must(os.MkdirAll(filepath.Dir(path), 0o755))
			f.must(os.WriteFile(path, []byte(text), 0o644))
		}
	}
	env := inputEnv(own.With)
	maps.Copy(env, own.Env)
	for name, value := range env {
		env[name] = s.expand(f.t, value)
	}
	return env
}

// finishJob does the steps after looptick's. If no job is left, it ends the run,
// and gives result the workflow's outputs.
func (run *Run) finishJob(result *Result) {
	f, u := run.repo.f, run.reuse
	_, own, after := u.steps()
	s := u.scope(u.next)
	for name := range u.Jobs[u.next].Outputs {
		s["steps."+own.ID+".outputs."+name] = result.Outputs[name]
	}
	for _, step := range after {
		if strings.HasPrefix(step.Uses, "actions/upload-artifact@") && s.holds(f.t, step.If, result.Conclusion == "success") {
			data, err := os.ReadFile(filepath.Join(run.step.Workspace, step.With["path"]))
			f.must(err)
			u.artifacts[s.expand(f.t, step.With["name"])] = Files{step.With["path"]: string(data)}
		}
	}
	for name, value := range u.Jobs[u.next].Outputs {
		u.values["jobs."+u.next+".outputs."+name] = s.expand(f.t, value)
	}
	u.results[u.next], u.ended = result.Conclusion, u.next
	delete(f.tokens, run.step.Token)
	if run.step = nil; run.chooseNext() {
		return
	}
	clear(result.Outputs)
	for name, output := range u.On.Call.Outputs {
		result.Outputs[name] = u.values.expand(f.t, output.Value)
	}
	if slices.Contains(slices.Collect(maps.Values(u.results)), "failure") {
		run.conclude("failure")
	} else {
		run.conclude("success")
	}
}

// betweenJobs reports whether a started run waits for a runner for its next job.
func (run *Run) betweenJobs() bool { return run.status == inProgress && run.step == nil }

// Job names the job of a reusable workflow that waits or runs, once the run has started.
func (run *Run) Job() string {
	defer run.repo.f.lock()()
	if run.reuse == nil {
		return ""
	}
	return run.reuse.next
}

// Artifacts returns the run's artifacts by name. Between jobs a test may change
// them, as any job of the run could have.
func (run *Run) Artifacts() map[string]Files {
	defer run.repo.f.lock()()
	return run.reuse.artifacts
}

// SetOutput changes an output of the job that ended last, as that job could have.
func (run *Run) SetOutput(name, value string) {
	defer run.repo.f.lock()()
	run.reuse.values["jobs."+run.reuse.ended+".outputs."+name] = value
}
