package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// A Need is a variable that a loop must be given.
type Need struct {
	Names []string // any one will do, and the first is the usual one
	// Optional is true for the key of an agent whose `env` may hold another way to log in.
	Optional bool
	// oidc and clouds are variables with which an agent needs no key.
	oidc   string
	clouds []string
}

func (n Need) String() string { return strings.Join(n.Names, " or ") }

// runnersOwn are the variables that a job has without being given them.
var runnersOwn = lazyregexp.MustCompile(`^(GITHUB_.*|RUNNER_.*|CI|PATH)$`)

func needsOf(loops []Loop) (needs []Need) {
	add := func(n Need) {
		if i := slices.IndexFunc(needs, func(seen Need) bool { return slices.Equal(seen.Names, n.Names) }); i >= 0 {
			needs[i].Optional = needs[i].Optional && n.Optional
		} else if len(n.Names) > 0 && !runnersOwn.MatchString(n.Names[0]) {
			needs = append(needs, n)
		}
	}
	addEach := func(names []string) {
		for _, name := range names {
			add(Need{Names: []string{name}})
		}
	}
	for _, l := range loops {
		for _, a := range l.Agents() {
			oidc, clouds := agent.SignIns(a)
			add(Need{Names: agent.Keys(a), Optional: len(a.Env) > 0, oidc: oidc, clouds: clouds})
			addEach(a.Env)
		}
		addEach(l.Env)
	}
	return needs
}

// secretsFor returns one variable for each need: the one that a workflow already passes, or else the usual one.
func secretsFor(loops []Loop, workflows []Workflow) (names []string) {
	for _, n := range needsOf(loops) {
		names = append(names, n.Names[max(0, slices.IndexFunc(n.Names, workflowSet(workflows).passes))])
	}
	return distinct(names)
}

// passes reports whether a variable reaches looptick in some workflow, or may.
func (s workflowSet) passes(name string) bool {
	return slices.ContainsFunc(s, func(w Workflow) bool {
		return len(w.steps) == 0 && mentions(w.text, name) || slices.ContainsFunc(w.steps, func(s step) bool { return s.passes(name) })
	})
}

func (s step) passes(name string) bool {
	if s.calls {
		return s.given.Open || s.given.Value(name) != "" || s.given.Value(variablesSecret) != ""
	}
	// Variable names are case-sensitive, unlike secret names.
	i := slices.IndexFunc(s.given.List, func(one workflow.Setting) bool { return one.Name == name })
	return s.given.Open || i >= 0 && s.given.List[i].Value != "" || mentions(s.earlier, name)
}

var identifier = lazyregexp.MustCompile(`\w+`)

func mentions(text, name string) bool {
	return slices.Contains(identifier.FindAllString(text, -1), name)
}

func (s workflowSet) unmet(loops []Loop) (gaps []Gap) {
	for _, n := range needsOf(loops) {
		switch {
		case len(s) == 0, slices.ContainsFunc(slices.Concat(n.Names, n.clouds), s.passes):
		case n.oidc != "" && s.passes(n.oidc):
			gaps = append(gaps, s.identityGaps(n.oidc)...)
		default:
			text := fmt.Sprintf("a loop needs %s%s; %s", n, when(n.Optional, ", unless its agent's `env` logs it in"), s[0].howToPass(n.Names[0]))
			gaps = append(gaps, Gap{File: s[0].File, Text: text, Tolerable: n.Optional})
		}
	}
	return gaps
}

// identityGaps names the workflows that set a variable for signing in by OIDC, and may not ask for an identity token.
func (s workflowSet) identityGaps(variable string) (gaps []Gap) {
	for _, w := range s {
		if slices.ContainsFunc(w.steps, func(s step) bool { return s.passes(variable) && !s.grants.Writes("id-token") }) {
			gaps = append(gaps, Gap{File: w.File, Text: "it sets " + variable + " to sign in without a key; under `permissions`, add `id-token: write`"})
		}
	}
	return gaps
}

func (w Workflow) howToPass(name string) string {
	switch {
	case !w.calls():
		return fmt.Sprintf("under the step's `env`, add `%s: ${{ secrets.%[1]s }}`", name)
	case slices.Contains(splitSecrets, name):
		return fmt.Sprintf("under the job's `secrets`, add `%s: ${{ secrets.%[1]s }}`", name)
	default:
		return fmt.Sprintf("under the job's `secrets`, add `%s: %s=${{ secrets.%[2]s }}`", variablesSecret, name)
	}
}

// An Inheritance is a need that only one of the repository's secrets can meet.
type Inheritance struct {
	Need
	Secrets []string // any one will do
}

// Fix says how to add the first of the secrets.
func (i Inheritance) Fix() string {
	return "`gh secret set " + i.Secrets[0] + "` adds it" + when(len(i.Secrets) == 1, ", as a line "+i.Names[0]+"=VALUE")
}

// Inherited returns the loops' needs if the workflow calls split.yml with `secrets: inherit`.
func (w Workflow) Inherited(loops []Loop) (all []Inheritance) {
	if !w.calls() || !w.steps[0].given.Open {
		return nil
	}
	for _, n := range needsOf(loops) {
		declared := slices.DeleteFunc(slices.Clone(n.Names), func(name string) bool { return !slices.Contains(splitSecrets, name) })
		all = append(all, Inheritance{n, append(declared, strings.ToUpper(variablesSecret))})
	}
	return all
}
