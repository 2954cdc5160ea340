package forge

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
)

const workflowDir = ".github/workflows"

// workflow is one version of a workflow file, seen as having a single job: the
// one that uses looptick, or else the first by name.
type workflow struct {
	Name        string
	On          triggers
	Permissions *permissions
	Env         map[string]string
	Jobs        map[string]job
	CacheMode   string `yaml:"cache-mode"`

	path  string
	state *workflowState
	jobID string
	job   job
	step  *stepDefinition // nil if no step uses looptick
}

// workflowState is what outlasts a change to the file.
type workflowState struct {
	id        int64
	runs      int
	disabled  bool
	quietDays int
}

type job struct {
	Name, If    string
	Permissions *permissions
	Env         map[string]string
	Steps       []stepDefinition
	CacheMode   string `yaml:"cache-mode"`

	// These are for a job that calls a reusable workflow, or is in one.
	Uses                   string
	With, Secrets, Outputs map[string]string
	Needs                  list
}

type stepDefinition struct {
	ID, Name, If, Uses, Run string
	With, Env               map[string]string
	ContinueOnError         bool `yaml:"continue-on-error"`
}

func (s stepDefinition) usesLooptick() bool {
	return s.Uses == "./" || strings.Contains(s.Uses, "looptick")
}

// permissions is a `permissions:` block.
type permissions struct {
	all    string // the level that read-all or write-all gives
	scopes map[string]string
}

func (p *permissions) UnmarshalYAML(decode func(any) error) error {
	if decode(&p.scopes) == nil {
		return nil
	}
	err := decode(&p.all)
	p.all = strings.TrimSuffix(p.all, "-all")
	return err
}

func (p *permissions) allow(scope, level string) bool {
	has := cmp.Or(p.scopes[scope], p.all)
	return has == level || has == "write"
}

// permissions falls back on what a new repository grants.
func (w *workflow) permissions() *permissions {
	return cmp.Or(w.job.Permissions, w.Permissions, &permissions{scopes: map[string]string{"contents": "read"}})
}

// permissions are those of the run's present job.
func (run *Run) permissions() *permissions {
	if u := run.reuse; u != nil {
		return u.permissions(u.next)
	}
	return run.workflow.permissions()
}

// workflowsAt reads the workflows of a commit, which may be "". As on GitHub, a
// file that does not parse has no triggers.
func (r *Repo) workflowsAt(sha string) (all []*workflow) {
	if sha == "" {
		return nil
	}
	files, known := r.workflowFiles[sha]
	if !known {
		files = r.Files(sha, workflowDir)
		r.workflowFiles[sha] = files
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if ext := path.Ext(name); path.Dir(name) != workflowDir || ext != ".yml" && ext != ".yaml" {
			continue
		}
		w := &workflow{}
		if yaml.Unmarshal([]byte(files[name]), w) != nil {
			w = &workflow{}
		}
		if r.workflows[name] == nil {
			r.workflows[name] = &workflowState{id: r.f.nextID()}
		}
		w.Name, w.path, w.state = cmp.Or(w.Name, name), name, r.workflows[name]
		w.chooseJob()
		all = append(all, w)
	}
	return all
}

func (w *workflow) chooseJob() {
	for _, id := range slices.Sorted(maps.Keys(w.Jobs)) {
		job := w.Jobs[id]
		if w.jobID == "" || strings.Contains(job.Uses, "looptick") {
			w.jobID, w.job = id, job
		}
		for _, step := range job.Steps {
			if step.usesLooptick() {
				w.jobID, w.job, w.step = id, job, &step
				return
			}
		}
	}
}

// workflow finds a workflow of the default branch by its file's name or its id.
func (r *Repo) workflow(name string) *workflow {
	for _, w := range r.workflowsAt(r.branches()[defaultBranch]) {
		if path.Base(w.path) == name || strconv.FormatInt(w.state.id, 10) == name {
			return w
		}
	}
	return nil
}

func (r *Repo) mustWorkflow(file string) *workflow {
	r.f.t.Helper()
	w := r.workflow(file)
	if w == nil {
		r.f.t.Fatalf("forge: %s has no %s/%s on %s", r.FullName, workflowDir, file, defaultBranch)
	}
	return w
}

// DisableWorkflow switches off a workflow, named like "loop.yml", until the API enables it.
func (r *Repo) DisableWorkflow(file string) {
	r.f.t.Helper()
	defer r.f.lock()()
	r.mustWorkflow(file).state.disabled = true
}
