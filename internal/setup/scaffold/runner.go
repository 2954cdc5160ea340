package scaffold

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/toolchain"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// A Runner is what a job has before looptick's step: the steps that install toolchains, and services.
type Runner struct {
	steps    []setupStep
	services []workflow.Service
}

type setupStep struct {
	workflow.Step
	toolchain string // "" for a command
}

// Empty reports whether the container action would lack nothing.
func (r Runner) Empty() bool { return len(r.steps)+len(r.services) == 0 }

// with adds the steps and services that r lacks. Of two versions of a toolchain, the first stays.
func (r Runner) with(other Runner) Runner {
	for _, s := range other.steps {
		if !slices.ContainsFunc(r.steps, func(has setupStep) bool { return has.toolchain == s.toolchain && has.Run == s.Run }) {
			r.steps = append(slices.Clip(r.steps), s)
		}
	}
	for _, s := range other.services {
		if !slices.ContainsFunc(r.services, func(has workflow.Service) bool { return has.Name == s.Name }) {
			r.services = append(slices.Clip(r.services), s)
		}
	}
	return r
}

var (
	plainRef   = lazyregexp.MustCompile(`^[\w./-]+@[\w./-]+$`)
	rustByRef  = lazyregexp.MustCompile(`^(stable|beta|nightly|1\.\d+(\.\d+)?)$`)
	ownVersion = lazyregexp.MustCompile(`(version|version-file|json-file|toolchain)$`)
)

// carriedStep keeps the inputs that choose what an action installs. The others hold tokens, or fill caches that the
// sandbox cannot see.
func carriedStep(t toolchain.Toolchain, from workflow.Step) setupStep {
	s := setupStep{workflow.Step{Uses: from.Uses}, t.Name}
	_, ref, _ := strings.Cut(from.Uses, "@")
	_, usualRef, _ := strings.Cut(t.Action, "@")
	// Runners refuse old releases of an action.
	if !plainRef.MatchString(from.Uses) || strings.HasPrefix(ref, "v") && toolchain.Older(ref, usualRef) {
		s.Uses = t.Action
	}
	set := func(name, value string) {
		s.With.List = append(s.With.List, workflow.Setting{Name: name, Value: value})
	}
	for _, name := range t.Inputs {
		if value := from.With.Value(name); value != "" && !workflow.Unresolved(value) {
			set(name, value)
		}
	}
	versioned := slices.ContainsFunc(s.With.List, func(one workflow.Setting) bool { return ownVersion.MatchString(one.Name) })
	if !versioned && t.Usual != "" && !rustByRef.MatchString(ref) {
		set(t.Inputs[0], t.Usual)
	}
	switch {
	case t.Name == "Java" && s.With.Value("distribution") == "":
		set("distribution", "temurin")
	case t.Name == "Go":
		set("cache", "false")
	case t.Name == "Node" && (commitID.MatchString(ref) || toolchain.Older(usualRef, ref)):
		set("package-manager-cache", "false")
	}
	return s
}

// A use is a toolchain that a loop's commands call, with the oldest version that the project accepts.
type use struct {
	toolchain.Toolchain
	least, file string
	loop        string // its file
}

var installsIt = lazyregexp.MustCompile(`\b(install|enable|add)\b.*|https?://\S+`)

// usesOf returns the toolchains that loops need, except those that their own setup installs.
func usesOf(repository fs.FS, loops []Loop) (all []use) {
	for _, l := range loops {
		installed := strings.Join(installsIt.FindAllString(strings.Join(l.Setup, "\n"), -1), " ")
		add := func(dir, script string) {
			if m := leadingCd.FindStringSubmatch(script); m != nil {
				dir = path.Join(dir, m[1])
			}
			for _, program := range (folder{repository, dir}).programs(script) {
				t, ok := toolchain.Of(program)
				// npx puts the pnpm that it fetches on PATH.
				if !ok || !t.InImage && mentions(installed, program) || strings.Contains(script, "npx --yes "+program) || strings.HasPrefix(program, ".venv") {
					continue
				}
				u := use{Toolchain: t, loop: l.File}
				u.least, u.file = t.Least(repository, dir)
				if i := slices.IndexFunc(all, func(seen use) bool { return seen.Name == t.Name }); i < 0 {
					all = append(all, u)
				} else if all[i].least == "" || toolchain.Older(all[i].least, u.least) {
					all[i] = u
				}
			}
		}
		for _, command := range l.Setup {
			add(".", command)
		}
		for _, c := range l.Verify {
			add(path.Clean(c.Dir), c.Run+c.Serve)
		}
	}
	return all
}

func (u use) inImage() bool { return u.InImage && !toolchain.Older(u.ImageVersion, u.least) }

// Completed adds a step for each toolchain that the loops call, and that neither r nor the container has.
func (r Runner) Completed(repository fs.FS, loops []Loop) Runner {
	for _, u := range usesOf(repository, loops) {
		switch {
		case u.inImage():
		case u.Action != "":
			given := workflow.Step{Uses: u.Action}
			// Later Rust and PHP releases build what earlier ones did, and the tests' own tools often need them.
			if u.least != "" && u.Name != "Rust" && u.Name != "PHP" {
				given.With.List = []workflow.Setting{{Name: u.Inputs[0], Value: u.least}}
			}
			if u.Name == "Java" && toolchain.Older(u.least, "17") {
				given.With.List[0].Value = "17" // Gradle itself needs it.
			}
			r = r.with(Runner{steps: []setupStep{carriedStep(u.Toolchain, given)}})
		case !slices.ContainsFunc(r.steps, func(s setupStep) bool { return mentions(s.Run, u.Programs[0]) }):
			r = r.with(Runner{steps: []setupStep{{workflow.Step{Run: u.Install}, u.Name}}})
		}
	}
	return r
}

// StepsText returns the steps, as lines of a job's `steps`.
func (r Runner) StepsText() (text string) {
	const indent = "\n      "
	uses := func(action string) string {
		_, ref, _ := strings.Cut(action, "@")
		return indent + "- uses: " + action + when(!commitID.MatchString(ref), " # zizmor: ignore[unpinned-uses]")
	}
	if slices.ContainsFunc(r.steps, setupStep.readsFiles) {
		text = indent + "# The next steps read the project's files. They can reach the token, so they get only the default branch's." +
			uses("actions/checkout@v5") + indent + `  with: {ref: "${{ github.event.repository.default_branch }}", persist-credentials: false}`
	}
	for _, s := range r.steps {
		if s.Uses == "" {
			text += indent + "- run: " + scalar(s.Run) + when(s.Env.List != nil, indent+"  env: "+settingsText(s.Env.List))
		} else {
			text += uses(s.Uses) + when(s.With.List != nil, indent+"  with: "+settingsText(s.With.List))
		}
	}
	return text
}

func (s setupStep) readsFiles() bool {
	return s.toolchain == "" || slices.ContainsFunc(s.With.List, func(one workflow.Setting) bool { return strings.HasSuffix(one.Name, "-file") })
}

// ServicesText returns the job's `services`, or "".
func (r Runner) ServicesText() string {
	return when(r.services != nil, "\n    services:") + strings.Join(each(r.services, serviceText), "")
}

func serviceText(s workflow.Service) string {
	text := fmt.Sprintf("\n      %s:\n        image: %s # zizmor: ignore[unpinned-images]", scalar(s.Name), scalar(s.Image))
	for _, line := range (mapping{}).with("env", settingsText(s.Env)).with("ports", list(s.Ports, word)).with("options", word(strings.Join(strings.Fields(s.Options), " "))) {
		text += "\n        " + line
	}
	return text
}

func settingsText(settings []workflow.Setting) string {
	var m mapping
	for _, s := range settings {
		m = m.with(word(s.Name), cmp.Or(when(s.Value == "false", s.Value), word(s.Value), `""`))
	}
	return m.String()
}
