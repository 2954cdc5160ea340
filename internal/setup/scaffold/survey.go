package scaffold

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
)

// A Survey says how a repository's tests are run.
type Survey struct {
	Found   []string // what each package is, and where that is written
	LeftOut []string // the commands and actions of CI's test jobs that were not carried over
	Setup   []string
	Checks  []spec.Check
	Runner  Runner
}

// Explore reads the repository's CI, and then the manifests of the packages that CI leaves out. From a folder
// inside a package, it takes that package alone.
func Explore(repository fs.FS, dir string) (found Survey) {
	var suites []suite
	for _, s := range slices.Concat(ciSuites(repository), manifestSuites(repository)) {
		// A guess adds nothing to what CI says of the same tests, or of a part of them.
		repeats := func(kept suite) bool { return kept.covers(repository, s) || kept.fromCI && s.covers(repository, kept) }
		if s.fromCI || !slices.ContainsFunc(suites, repeats) {
			suites = append(suites, s)
		}
	}
	for ; dir != "."; dir = path.Dir(dir) {
		if own, ok := (folder{repository, dir}).suite(); ok {
			if suites = slices.DeleteFunc(suites, func(s suite) bool { return s.dir != dir }); len(suites) == 0 {
				suites = []suite{own}
			}
			break
		}
	}
	for _, s := range suites {
		found.Found, found.LeftOut = append(found.Found, s.found), distinct(append(found.LeftOut, s.leftOut...))
		found.Setup, found.Runner = distinct(append(found.Setup, s.setup...)), found.Runner.with(s.runner)
		found.Checks = append(found.Checks, s.asChecks(repository, len(suites) > 1)...)
	}
	if len(suites) == 0 {
		// A person will name the check, which still needs the project's dependencies.
		if p := Detect(repository, dir); p.Kind != "" {
			found.Found, found.Setup = []string{"a " + p.Kind + " project, by " + p.File}, p.Setup
		}
	}
	return found
}

// asChecks gives a nested package one check, since a skipped build would fail the tests that need it.
func (s suite) asChecks(repository fs.FS, amongOthers bool) []spec.Check {
	if s.dir == "." {
		return each(s.checks, func(command string) spec.Check { return spec.Check{Run: command} })
	}
	c := spec.Check{Dir: s.dir}
	for _, command := range s.checks {
		if len(s.checks) > 1 && anyCall(command, changesShell) {
			command = "sh -ec " + quote(command)
		}
		c.Run = after(c.Run, command)
	}
	if c.Paths = (folder{repository, s.dir}).paths(); amongOthers {
		c.Name = spec.Headline(s.dir+" ("+s.language+")", 80)
	}
	return []spec.Check{c}
}

// Commands returns the checks as commands that run from the repository's root.
func (s Survey) Commands() []string {
	return each(s.Checks, func(c spec.Check) string { return strings.TrimSpace(inDir(path.Clean(c.Dir), c.Run)) })
}
