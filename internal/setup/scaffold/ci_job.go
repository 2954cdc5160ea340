package scaffold

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/toolchain"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// A ciCommand is one command of a job, or one script that cannot be split.
type ciCommand struct {
	folder
	script string
	env    []workflow.Setting
	role   role
}

// A ciJob is a recipe while it is carried over.
type ciJob struct {
	commands []ciCommand
	runner   Runner
	leftOut  []string
	pnpm     string // the version that its action installs
}

// carry returns a suite for each folder in which a job runs tests.
func carry(repository fs.FS, r workflow.Recipe) (all []suite) {
	var j ciJob
	for _, s := range r.Services {
		if workflow.Unresolved(serviceText(s)) {
			j.leftOut = append(j.leftOut, "the service "+s.Name)
		} else {
			j.runner.services = append(j.runner.services, s)
		}
	}
	for _, in := range r.Steps {
		if in.Uses != "" {
			j.use(in)
		} else {
			j.run(repository, in)
		}
	}
	for _, c := range j.commands {
		if c.role == tests && !slices.ContainsFunc(all, func(s suite) bool { return s.dir == c.dir }) {
			all = append(all, suite{dir: c.dir, language: c.language(), fromCI: true, found: "the tests" + when(c.dir != ".", " of "+c.dir) + " in the job " + r.Job + " of " + r.File})
		}
	}
	for i := range all {
		all[i] = j.fill(folder{repository, all[i].dir}, all[i], all)
	}
	return all
}

var (
	// needless are the actions whose work looptick does itself, or does not need.
	needless = lazyregexp.MustCompile(`(?i)^(actions/(checkout|upload-)|pnpm/|ramsey/composer-install|bahmutov/npm-install|gradle/)|cache|cov|report|harden-runner|problem-matcher`)
	// alike are other actions that install a toolchain's program, for which the usual step stands in.
	alike = lazyregexp.MustCompile(`(?i)poetry|rust-toolchain|^actions-rs/toolchain`)
)

func (j *ciJob) use(in workflow.Instruction) {
	t, known := toolchain.InstalledBy(in.Uses)
	switch {
	case known:
		j.runner = j.runner.with(Runner{steps: []setupStep{carriedStep(t, in.Step)}})
	case strings.HasPrefix(in.Uses, "pnpm/action-setup@"):
		j.pnpm = in.With.Value("version")
	case !needless.MatchString(in.Uses) && !alike.MatchString(in.Uses):
		name, _, _ := strings.Cut(in.Uses, "@")
		j.leftOut = append(j.leftOut, name)
	}
}

var (
	bourneShell = lazyregexp.MustCompile(`^(|(ba)?sh( .*)?)$`)
	// ciOnly are variables that only shape CI's log, or that the sandbox sets.
	ciOnly = lazyregexp.MustCompile(`COLOR|^(HOME|TMPDIR|PATH|GOPATH|GOPROXY|TERM)$|^(GITHUB|GH|ACTIONS|RUNNER)_|[^\w]`)
)

func (j *ciJob) run(repository fs.FS, in workflow.Instruction) {
	script, f := strings.TrimSpace(in.Run), folder{repository, in.Dir}
	if m := leadingCd.FindStringSubmatch(script); m != nil && (folder{repository, path.Join(f.dir, m[1])}).isDir(".") {
		script, f.dir = script[len(m[0]):], path.Join(f.dir, m[1])
	}
	var env []workflow.Setting
	secret := false
	for _, v := range in.Env.List {
		switch {
		case slices.ContainsFunc(env, func(inner workflow.Setting) bool { return inner.Name == v.Name }):
		case workflow.Unresolved(v.Value):
			secret = secret || strings.Contains(script, "$"+v.Name) || strings.Contains(script, "${"+v.Name)
		case !ciOnly.MatchString(v.Name) && !ofTheRunner.MatchString(v.Value) && v.Value != "":
			env = append(env, v)
		}
	}
	for _, command := range commandsIn(script) {
		c := ciCommand{f, strings.TrimSpace(continuation.ReplaceAllString(command, " ")), env, roleOf(command)}
		switch {
		case c.role == noise:
		case nvmInstall.MatchString(c.script):
			node, _ := toolchain.Of("node")
			version := workflow.Setting{Name: node.Inputs[0], Value: nvmInstall.FindStringSubmatch(c.script)[1]}
			j.use(workflow.Instruction{Step: workflow.Step{Uses: node.Action, With: workflow.Settings{List: []workflow.Setting{version}}}})
		case c.role == foreign, secret, !f.isDir("."), !bourneShell.MatchString(in.Shell) && strings.Contains(script, "\n"),
			in.Optional && (c.role == prepares || c.role == examines):
			j.leftOut = append(j.leftOut, spec.Headline(c.script, 60))
		case c.role == machine:
			j.runner = j.runner.with(Runner{steps: []setupStep{{Step: workflow.Step{Run: inDir(c.dir, c.script), Env: workflow.Settings{List: env}}}}})
		default:
			j.commands = append(j.commands, c)
		}
	}
}

var (
	continuation = lazyregexp.MustCompile(`[ \t]+\\\n\s*`)
	nvmInstall   = lazyregexp.MustCompile(`^nvm install (?:--default )?([\d.]+)$`)
)

// language returns the name of the toolchain that a command uses, or "make" if none shows.
func (c ciCommand) language() string {
	for _, program := range c.programs(c.script) {
		if t, ok := toolchain.Of(program); ok {
			return cmp.Or(t.For, t.Name)
		}
	}
	return cmp.Or(c.project().language(), "make")
}

var (
	callsPip     = lazyregexp.MustCompile(`^(python3? -\w*m )?pip3? `)
	installsGo   = lazyregexp.MustCompile(`^go install `)
	callsPython  = lazyregexp.MustCompile(`^python( |$)`)
	onlyForBash  = lazyregexp.MustCompile(`(?m)(^|[\s;&])(source|pushd|shopt|\[\[) |\bpipefail\b`)
	isSimpleCall = lazyregexp.MustCompile(`^[^\n;&|$(]*$`)
)

// fill gives a suite its commands. Builds and linters are checks, so that an attempt can mend them; anything else is
// setup until the first check, and is dropped after the last test.
func (j ciJob) fill(f folder, s suite, all []suite) suite {
	s.runner, s.leftOut = j.runner, slices.Clone(j.leftOut)
	last, installed, ready := 0, false, 0 // ready is where in setup the dependencies would be installed
	for i, c := range j.commands {
		if c.role == tests && c.dir == s.dir {
			last = i
		}
	}
	if j.calls(callsPip) || j.calls(callsPython) {
		s.setup = []string{makeVenv} // The sandbox cannot write to the runner's Python.
	}
	for i, c := range j.commands {
		own := c.dir == s.dir
		switch script := j.text(c); {
		case !own && slices.ContainsFunc(all, func(other suite) bool { return other.dir == c.dir }) && c.role != installs:
		case own && (c.role == tests || c.role == examines || c.role == prepares && s.checks != nil && i < last):
			s.checks = distinct(append(s.checks, script))
		case i < last:
			if s.setup = append(s.setup, inDir(c.dir, script)); c.role == installs {
				installed, ready = installed || !anyCall(c.script, notTheProjects), len(s.setup)
			}
		default:
			s.leftOut = append(s.leftOut, when(c.role != installs, spec.Headline(c.script, 60)))
		}
	}
	// An action may have installed the dependencies, or the tests may fetch them as they go.
	if p := f.projectIn(s.language); !installed && s.language != "Python" {
		s.setup = slices.Insert(s.setup, ready, p.in(f.dir).Setup...)
	} else if !installed && !j.calls(managesPython) && f.has("poetry.lock") {
		s.setup = append(s.setup, inDir(f.dir, "poetry install"))
	}
	if s.language == "Ruby" {
		s.setup = distinct(append([]string{bundleHome}, s.setup...))
	}
	s.leftOut = nonBlank(s.leftOut)
	return s
}

var (
	managesPython = lazyregexp.MustCompile(`^(uvx?|tox|nox|hatch) `)
	// notTheProjects matches the commands that go with an install, but leave the project without its dependencies.
	notTheProjects = lazyregexp.MustCompile(`^(go install|chmod|\S+ (config|env)) |--no-update`)
)

func (j ciJob) calls(pattern *lazyregexp.Regexp) bool {
	return slices.ContainsFunc(j.commands, func(c ciCommand) bool { return anyCall(c.script, pattern) })
}

// text returns a command as a definition holds it: for sh, and with what the job's earlier steps left in its environment.
func (j ciJob) text(c ciCommand) string {
	script := c.withManagers(c.script, j.pnpm)
	if parseScript(script, syntax.LangPOSIX) == nil || onlyForBash.MatchString(script) {
		script = "bash -eo pipefail -c " + quote(script)
	}
	variables := each(c.env, func(v workflow.Setting) string { return v.Name + "=" + quote(v.Value) })
	if j.calls(installsGo) && !anyCall(script, installsGo) {
		variables = append(variables, `PATH="$HOME/go/bin:$PATH"`)
	}
	if assignments := strings.Join(variables, " "); assignments != "" && isSimpleCall.MatchString(script) {
		script = assignments + " " + script
	} else if assignments != "" {
		script = after("export "+assignments, script)
	}
	if j.calls(callsPip) || j.calls(callsPython) {
		up := when(c.dir != ".", strings.Repeat("../", strings.Count(c.dir, "/")+1))
		script = after(". "+up+".venv/bin/activate", script)
	}
	return script
}
