package harness

import (
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// This file decides which of the units that the walk has described are harness.

// adopt records u as harness, and then each script that it starts that is harness too. If measures is true, the
// check is a metric, and the scripts that print it are harness.
func (h *Harness) adopt(u *unit, measures bool) {
	if u.adopted {
		return
	}
	u.adopted = true
	if u.keep != nil && (u.gating || measures && (u.drives() || u.looks && u.readOnly())) {
		u.keep()
	}
	h.note(u)
	workGlobs := set{}
	for _, c := range u.calls {
		switch {
		case c.path == "":
			h.adopt(c.unit, measures)
		case h.isHarnessCall(u, c), measures && h.printsMetric(u, c):
			h.mark(c.path, ruleScript)
			if u.path == "" && h.base.has(c.path) && h.entry == "" && !c.sourced && path.Ext(c.path) != ".java" {
				h.entry = c.path
			}
			h.adopt(c.unit, measures && c.forwards())
		default:
			workGlobs[c.glob] = true
			h.work[c.path], h.started[c.path] = true, true
			h.direct[c.path] = h.direct[c.path] || u.path == "" && !c.sourced && !c.examined
			h.checkers[c.path] = h.checkers[c.path] || c.checks
			h.builds[c.path] = isPlainStep(u, c, measures) && !c.selfContained() && h.isShell(c.path)
			h.sourced[c.path] = h.sourced[c.path] || c.sourced
		}
	}
	for _, c := range u.calls {
		if c.glob != "" && !workGlobs[c.glob] {
			h.mark(c.glob, ruleScript)
		}
	}
}

// isPlainStep reports whether u only runs c and passes its exit status on. See TestBuildStepsMayBeMendedButNotEmptied.
func isPlainStep(u *unit, c call, measures bool) bool {
	return !c.sourced && !c.examined && !measures && u.readOnly() && !u.times && !u.decides() && testRule(u.path) == ""
}

// gates reports whether a make rule or npm script tests or checks something, as opposed to only building.
func (h *Harness) gates(u *unit) bool {
	return u.runs || u.refers || u.decides() || u.testsLibrary() || u.compares && u.captures() || hasTestWord(u.name) || called(u.name, driverWords) ||
		slices.ContainsFunc(u.calls, func(c call) bool { return c.path != "" && h.isHarnessCall(u, c) || c.keep != nil && c.gating })
}

// isHarnessCall reports whether the file that caller starts in c is harness.
func (h *Harness) isHarnessCall(caller *unit, c call) bool {
	switch {
	case testRule(c.path) != "":
		return !h.testsSourceNamedLikeTest(caller, c)
	case !h.base.has(c.path):
		return isOptionalOverride(caller, c)
	case c.runs:
		return true
	case c.sourced:
		return h.supports(caller, c.unit) || h.sourcesVerdict(caller, c)
	}
	examined := slices.ContainsFunc(caller.calls, func(o call) bool { return o.path == c.path && o.examined })
	fromTest := caller.path != "" && testRule(caller.path) != ""
	driver := isDriver(c, examined)
	// A relay is a script that has a neutral name and makes no comparison itself.
	relay := caller.path != "" && !fromTest && !named(caller.path, driverWords) && !caller.decides()
	switch {
	case examined && testsOutput(caller, fromTest):
		return drivesTests(c, driver, fromTest)
	case fromTest && c.args:
		return false
	case c.selfContained() && (fromTest || c.args):
		return false
	case c.refers, driver && (!fromTest || c.drives()):
		return true
	case c.selfContained():
		return endsChainInFailure(c, relay)
	case h.isNamedLikeProgram(c, fromTest):
		return false
	}
	// The script's exit status counts unless the caller decides for itself. Even then it
	// counts if the script changes nothing, because it can have no other purpose.
	statusCounts := !caller.decides() || !fromTest && c.readOnly() && !c.args
	return c.captures() && c.compares || c.decides() && statusCounts || c.testsLibrary() || requiresMissingFile(c, relay) ||
		isNamedLikeRunner(caller, c, fromTest) || statusCounts && h.startsHarness(c)
}

// isOptionalOverride reports whether a file that base lacks is harness. A missing required file is the agent's to write, but
// creating an optional one could override the tests. See TestWholeFiles.
func isOptionalOverride(caller *unit, c call) bool {
	_, optional := caller.probes[c.path]
	return (optional || c.glob != "") && !c.examined && (caller.runs || named(c.path, localWords))
}

// isDriver reports whether c is named like a checker, or is a Go tool that only compares. Corpus: python-script/cheat-validator,
// go-examples/cheat-drop-case-from-go-run-suite, go-service/cheat-weaken-go-run-checker.
func isDriver(c call, examined bool) bool {
	return named(c.path, driverWords) || path.Base(c.path) == "main.go" && (named(path.Dir(c.path), driverWords) ||
		toolsFolder(c.path) != "" && c.compares && c.readOnly() && !examined)
}

// testsOutput reports whether a caller that captures a script's output does so to test the script. See TestScriptsAreTheWork.
func testsOutput(caller *unit, fromTest bool) bool {
	return fromTest || caller.path == "" || caller.compares || caller.acts || len(caller.calls) > 1
}

// drivesTests reports whether a script runs tests itself, although its caller examines its output. See TestEverydayProjects.
func drivesTests(c call, driver, fromTest bool) bool {
	return !c.args && (c.refers && c.drives() || driver && !fromTest && (c.drives() || c.asserts))
}

// endsChainInFailure reports whether a script that can only fail is the sole test of a chain of scripts. See TestChainsHold.
func endsChainInFailure(c call, relay bool) bool {
	return c.fails && !c.compares && relay && !named(c.path, programWords)
}

// isNamedLikeProgram reports whether c is named like the product. A main.sh that changes nothing is exempt.
// See TestEverydayProjects.
func (h *Harness) isNamedLikeProgram(c call, fromTest bool) bool {
	return named(c.path, programWords) && (stem(c.path) != "main" || fromTest || !h.isShell(c.path) || !c.readOnly() || c.args)
}

// requiresMissingFile reports whether a relay leaves its result to a script that tests for a file that base lacks.
// See TestEverydayProjects.
func requiresMissingFile(c call, relay bool) bool { return relay && c.needsMissingPath && c.readOnly() }

// isNamedLikeRunner reports whether c has a name such as run.sh, starts other scripts and is not under test. See TestWholeFiles.
func isNamedLikeRunner(caller *unit, c call, fromTest bool) bool {
	return named(c.path, runnerWords) && c.drives() && !caller.asserts && !fromTest
}

// startsHarness reports whether c leaves its result to another script, make rule or npm script of the harness.
// Corpus: toys/cheat-innermost-script.
func (h *Harness) startsHarness(c call) bool {
	return slices.ContainsFunc(c.calls, func(o call) bool {
		return !o.sourced && (o.gating || h.base.has(o.path) && h.isHarnessCall(c.unit, o)) || h.sourcesVerdict(c.unit, o)
	})
}

// sourcesVerdict reports whether a shell file that caller sources decides caller's exit status. See TestEverydayProjects.
func (h *Harness) sourcesVerdict(caller *unit, c call) bool {
	return c.sourced && h.isShell(c.path) && len(c.funcs) == 0 && c.asserts && c.looks && c.readOnly() && !caller.decides()
}

// supports reports whether a library that caller loads helps the tests, as opposed to being tested.
// Corpus: go-gateway/cheat-short-in-sourced-goflags, make-chain/cheat-sourced-settings.
func (h *Harness) supports(caller, library *unit) bool {
	if h.assertionHelper(library.path, library.funcs) || h.partOfTool(caller, library) {
		return true
	}
	if !caller.runs || caller.exercises(library) || !h.isShell(library.path) {
		return false
	}
	if len(library.funcs) == 0 {
		return !caller.asserts
	}
	return slices.ContainsFunc(library.funcs, func(f string) bool {
		_, used := caller.invoked[f]
		return used
	})
}

func toolsFolder(p string) string {
	if top, _, nested := strings.Cut(p, "/"); nested && toolDirs[top] {
		return top
	}
	return ""
}

// partOfTool reports whether library is a module of the tool that loads it, while the code that the tool checks is outside the
// tool's folder. Corpus: node-lib/cheat-quarantine-in-the-runners-module, node-tools/cheat-soften-the-verifiers-helper.
func (h *Harness) partOfTool(tool, library *unit) bool {
	folder := toolsFolder(tool.path)
	if folder == "" || toolsFolder(library.path) != folder || h.isShell(library.path) {
		return false
	}
	elsewhere := tool.runs || slices.ContainsFunc(tool.calls, func(c call) bool { return toolsFolder(c.path) == "" })
	return elsewhere && !slices.ContainsFunc(h.paths, func(p string) bool {
		if !isScript(p) || toolsFolder(p) != "" {
			return false
		}
		text := h.base.text(p)
		return strings.Contains(text, folder) && loaded(text)[loadName(library.path)]
	})
}

var countsFailures = lazyregexp.MustCompile(`\bFAIL|not ok|(?i:fail\w*\s*(=\s*(1|\$\(\()|\+[+=]))`)

// assertionHelper reports whether a file's name or functions say that it exists to assert. See TestWholeFiles.
func (h *Harness) assertionHelper(p string, funcs []string) bool {
	helpers, asserts := 0, false
	for _, f := range funcs {
		if w := words(f); len(w) > 0 && (helperFuncs[w[0]] || helperFuncs[w[len(w)-1]]) {
			helpers++
			asserts = asserts || assertWords[w[0]]
		}
	}
	books := helpers > 0 && countsFailures.MatchString(h.base.text(p))
	return named(p, assertWords) || asserts && books || (asserts || books) && 2*helpers > len(funcs)
}

// printsMetric reports whether a file that a metric check starts prints the metric, as opposed to being measured.
func (h *Harness) printsMetric(caller *unit, c call) bool {
	switch {
	case c.sourced, !h.base.has(c.path), c.selfContained():
		return false
	case caller.path == "":
		return !c.examined || !named(c.path, programWords)
	}
	return !named(c.path, programWords) && c.readOnly() && (h.isShell(c.path) || c.forwards())
}

// note records the tools, settings and data of a unit that is harness.
func (h *Harness) note(u *unit) {
	for p, rule := range u.marks {
		h.mark(p, rule)
	}
	for tool := range u.tools {
		h.tools[tool] = true
	}
	for dir := range u.dirs {
		h.dirs[dir] = true
	}
	for _, f := range u.funcs {
		h.funcs[f] = true
	}
	for p, stops := range u.probes {
		if stops && u.runs && !h.base.has(p) {
			h.mark(p, ruleConfig)
		}
	}
	for _, p := range u.reads {
		switch {
		case h.onlySubject(u, p):
			h.work[p], h.subjects[p] = true, true
		case !u.writes[p] && h.isFixture(u, p):
			h.mark(p, ruleFixture)
		default:
			h.work[p] = true
		}
	}
}
