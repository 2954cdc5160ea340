package advise

import (
	"cmp"
	"io/fs"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/setup/scaffold"
)

// A Repository holds what the rules know about a repository. The zero value stands for no repository.
type Repository struct {
	Project scaffold.Project
	Loops   map[string]spec.Definition
	// Usual is the default loop, which serves any goal that names no loop.
	Usual spec.Definition
}

// Survey reads a repository, as seen from its folder dir. If a definition has mistakes, Survey keeps
// the parts that can be read.
func Survey(files fs.FS, dir string, catalog spec.Catalog) Repository {
	r := Repository{Project: scaffold.Detect(files, dir), Loops: map[string]spec.Definition{}, Usual: spec.Blank()}
	for _, name := range catalog.Names() {
		def, _, err := catalog.Load(name)
		if r.Loops[name] = def; name == spec.DefaultName && err == nil {
			r.Usual = def
		}
	}
	return r
}

// Setting returns the definition under which a model reads the repository. It has the default loop's
// agent, and hides every file that any loop hides.
func (r Repository) Setting() spec.Definition {
	def := spec.Blank()
	def.Agent, def.Env, def.Limits = r.Usual.Agent, r.Usual.Env, cmp.Or(r.Usual.Limits, def.Limits)
	for _, other := range r.Loops {
		def.Hide = append(def.Hide, other.Hide...)
	}
	return def.Resolved()
}

// agent returns the agent for a drafted definition.
func (r Repository) agent() spec.Agent {
	if r.Usual.Agent.String() == "" {
		return spec.Agent{Use: spec.Claude}
	}
	return r.Usual.Agent
}

// commands returns the project's setup and checks, or else the default loop's.
func (r Repository) commands() (setup []string, verify []spec.Check) {
	for _, command := range r.Project.Verify {
		verify = append(verify, spec.Check{Run: command})
	}
	if len(verify) == 0 && r.Usual.Has(spec.KindRun) {
		for _, c := range r.Usual.Checks(spec.KindRun) {
			if !c.Quiet {
				verify = append(verify, c)
			}
		}
		return r.Usual.Setup, verify
	}
	return r.Project.Setup, verify
}
