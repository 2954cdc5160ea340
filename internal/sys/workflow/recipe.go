package workflow

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

// A Recipe is what one job does on Linux for a pull request, in one combination of its matrix. Local composite actions
// and called workflows are written out. Expressions are replaced, except those that are Unresolved.
type Recipe struct {
	File, Job string
	Matrix    []Setting // the combination
	// Optional says that the job may fail, or may not run. Contained says that it runs in a container.
	Optional, Contained bool
	Services            []Service
	Steps               []Instruction
}

// A Service is a container that runs beside a job.
type Service struct {
	Name, Image, Options string
	Ports                []string
	Env                  []Setting
}

// An Instruction is a step, with what its job and workflow say of every step.
type Instruction struct {
	Step
	Dir, Shell string // Dir is from the repository's root
	// Optional says that the step may fail, or may not run.
	Optional bool
}

const (
	workspaceDir = "$GITHUB_WORKSPACE"
	// maxNesting ends a cycle of actions or workflows that use each other, and maxSteps one that fans out.
	maxNesting, maxSteps = 4, 500
)

// Recipes returns the recipes of a workflow's jobs. read returns a file of the repository, or "".
func Recipes(read func(file string) string, file string) []Recipe {
	// What differs between repositories or runs gets a stand-in only where tests cannot depend on it.
	return reader(read).workflow(file, scope{
		"github.workspace": workspaceDir, "github.event_name": "pull_request", "github.sha": "HEAD", "runner.os": "Linux", "runner.arch": "X64",
	}, 0)
}

type reader func(file string) string

func (read reader) parse(file string) (t tree) {
	if fs.ValidPath(file) && yaml.Unmarshal([]byte(read(file)), &t) == nil {
		return t
	}
	return tree{}
}

func (read reader) workflow(file string, outer scope, depth int) (all []Recipe) {
	w := read.parse(file)
	outer = outer.withDefaults(w.at("on", "workflow_call", "inputs")).with("env", w.at("env"))
	for _, id := range w.at("jobs").keys() {
		job := w.at("jobs", id)
		for _, combination := range combinations(job.at("strategy", "matrix")) {
			s := maps.Clone(outer)
			maps.Copy(s, combination)
			s = s.with("env", job.at("env"))
			runs, optional := s.runs(job)
			r := Recipe{File: file, Job: id, Optional: optional, Contained: job.at("container").text != "" || job.at("container").fields != nil}
			for _, name := range slices.Sorted(maps.Keys(combination)) {
				r.Matrix = append(r.Matrix, Setting{Name: name, Value: combination[name]})
			}
			machine := strings.ToLower(s.expand(strings.Join(job.at("runs-on").texts(), " ")))
			switch called, local := strings.CutPrefix(job.at("uses").text, "./"); {
			case !runs, strings.Contains(machine, "windows"), strings.Contains(machine, "macos"):
			case local && depth < maxNesting:
				for _, inner := range read.workflow(called, s.calling(job), depth+1) {
					inner.Job, inner.Matrix = id+"/"+inner.Job, slices.Concat(r.Matrix, inner.Matrix)
					all = append(all, inner)
				}
			default:
				r.Services = s.services(job.at("services"))
				usual := func(key string) string {
					return s.expand(cmp.Or(job.at("defaults", "run", key).text, w.at("defaults", "run", key).text))
				}
				every := Instruction{Dir: usual("working-directory"), Shell: usual("shell")}
				every.Env = s.settings(job.at("env")).Over(s.settings(w.at("env")))
				r.Steps = fromRoot(read.steps(job.at("steps").list, s, every, 0))
				all = append(all, r)
			}
		}
	}
	return all
}

func (read reader) steps(steps []tree, outer scope, every Instruction, depth int) (all []Instruction) {
	for _, step := range steps {
		s := outer.with("env", step.at("env"))
		runs, optional := s.runs(step)
		in := Instruction{
			Step:     Step{Uses: step.at("uses").text, Run: s.expand(step.at("run").text), With: s.settings(step.at("with")), Env: s.settings(step.at("env")).Over(every.Env)},
			Dir:      cmp.Or(s.expand(step.at("working-directory").text), every.Dir),
			Shell:    cmp.Or(s.expand(step.at("shell").text), every.Shell),
			Optional: optional || every.Optional,
		}
		switch {
		case !runs, len(all) > maxSteps:
		case strings.HasPrefix(in.Uses, "./") && depth < maxNesting:
			action := read.parse(path.Join(in.Uses, "action.yml"))
			if action.fields == nil {
				action = read.parse(path.Join(in.Uses, "action.yaml"))
			}
			inner := Instruction{Step: Step{Env: in.Env}, Optional: in.Optional}
			all = append(all, read.steps(action.at("runs", "steps").list, s.calling(step).withDefaults(action.at("inputs")), inner, depth+1)...)
		default:
			all = append(all, in)
		}
	}
	return all
}

// runs reports whether a job or a step may run, and whether CI could pass without it.
func (s scope) runs(t tree) (may, optional bool) {
	condition := s.evaluate(cmp.Or(t.at("if").text, "true"))
	return !condition.isFalse(), !condition.known || s.expand(t.at("continue-on-error").text) == "true"
}

// calling returns the scope of the action or workflow that a step or job uses.
func (s scope) calling(t tree) scope {
	inner := maps.Clone(s)
	maps.DeleteFunc(inner, func(name, _ string) bool { return strings.HasPrefix(name, "inputs.") })
	for _, input := range s.settings(t.at("with")).List {
		inner["inputs."+strings.ToLower(input.Name)] = input.Value
	}
	return inner
}

func (s scope) withDefaults(inputs tree) scope {
	for name, input := range inputs.fields {
		if _, given := s["inputs."+strings.ToLower(name)]; !given {
			s = s.with("inputs."+name, input.at("default"))
		}
	}
	return s
}

func (s scope) settings(t tree) (all Settings) {
	for _, name := range t.keys() {
		all.List = append(all.List, Setting{Name: name, Value: strings.TrimSpace(s.expand(t.at(name).text))})
	}
	return all
}

// services also fixes each port that GitHub would choose, and adds it to the scope.
func (s scope) services(t tree) (all []Service) {
	for _, name := range t.keys() {
		one := t.at(name)
		service := Service{Name: name, Image: s.expand(one.at("image").text), Options: s.expand(one.at("options").text), Env: s.settings(one.at("env")).List}
		for _, port := range one.at("ports").texts() {
			if port = s.expand(port); !strings.Contains(port, ":") {
				port = strings.TrimSuffix(port, "/tcp") + ":" + port
			}
			outside, inside, _ := strings.Cut(strings.TrimSuffix(port, "/tcp"), ":")
			service.Ports, s["job.services."+strings.ToLower(name)+".ports."+inside] = append(service.Ports, port), outside
		}
		if service.Image != "" && one.at("credentials").fields == nil {
			all = append(all, service)
		}
	}
	return all
}

// fromRoot makes the steps' folders relative to where the job checks the repository out.
func fromRoot(steps []Instruction) []Instruction {
	within := func(dir string) string { return path.Clean("./" + strings.TrimPrefix(dir, workspaceDir)) }
	root := "."
	if i := slices.IndexFunc(steps, func(in Instruction) bool {
		return strings.HasPrefix(in.Uses, "actions/checkout@") && in.With.Value("repository") == ""
	}); i >= 0 {
		root = within(steps[i].With.Value("path"))
	}
	for i, in := range steps {
		steps[i].Dir = path.Clean("./" + strings.TrimPrefix(within(in.Dir)+"/", root+"/"))
	}
	return steps
}
