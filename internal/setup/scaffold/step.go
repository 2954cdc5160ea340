package scaffold

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/toolchain"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// A step is a place where a workflow may run looptick: a job's step, or a job that calls split.yml.
type step struct {
	uses    string
	command bool // it runs `looptick action` itself
	calls   bool // it is a job that calls a reusable workflow
	// callsOIDC says that the workflow is split-oidc.yml, for which uses has split.yml.
	callsOIDC bool
	with      workflow.Settings
	// given is the step's `env`, or the calling job's `secrets`.
	given workflow.Settings
	// earlier is the text of the job's earlier steps, which can export variables.
	earlier string
	before  []workflow.Step       // those steps themselves
	grants  *workflow.Permissions // nil leaves the permissions to the repository's settings
	group   workflow.Concurrency
}

var actionCommand = lazyregexp.MustCompile(`\blooptick"? action\b`)

func stepsOf(d workflow.File) (all []step) {
	for _, id := range slices.Sorted(maps.Keys(d.Jobs)) {
		job := d.Jobs[id]
		s := step{grants: cmp.Or(job.Permissions, d.Permissions), group: cmp.Or(job.Concurrency, d.Concurrency)}
		if job.Uses != "" {
			s.uses, s.calls, s.with, s.given = strings.Replace(job.Uses, splitOIDCPath, splitPath, 1), true, job.With, job.Secrets
			s.callsOIDC = s.uses != job.Uses
			all = append(all, s)
			continue
		}
		for i, one := range job.Steps {
			s.before = job.Steps[:i]
			s.uses, s.command, s.with = one.Uses, actionCommand.MatchString(one.Run), one.With
			s.given = one.Env.Over(job.Env).Over(d.Env)
			all = append(all, s)
			s.earlier += one.Run + "\n"
			for _, input := range one.With.List {
				s.earlier += input.Name + " " + input.Value + "\n"
			}
		}
	}
	return all
}

const (
	splitPath     = "/.github/workflows/split.yml"
	splitOIDCPath = "/.github/workflows/split-oidc.yml"
)

var (
	// ownName matches a `uses` whose repository, folder or image is called looptick.
	ownName = lazyregexp.MustCompile(`(?i)^(.+/looptick(/host|/\.github/workflows/split\.yml)?@.+|\./(.*/)?looptick(/host)?/?|docker://.*/looptick([:@].+)?)$`)
	// copyName matches any `uses` that could be a renamed copy of the action.
	copyName = lazyregexp.MustCompile(`^([^/]+/[^/]+(/host|/\.github/workflows/split\.yml)?@.+|\./.*|docker://.+)$`)
	gitHubs  = lazyregexp.MustCompile(`^(actions|github)/`)
)

// looptickAmong returns the steps that run looptick. A renamed copy is recognised by its inputs, or as the only
// candidate in a workflow that has looptick's workflow_dispatch trigger.
func looptickAmong(steps []step, takesDispatch bool) []step {
	where := func(is func(step) bool) []step {
		return slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return !is(s) })
	}
	// A step that only checks pull requests runs no loop, and so needs none of a loop's triggers, permissions or keys.
	steps = where(func(s step) bool { return s.with.Value("command") != "check" })
	found := where(func(s step) bool {
		return s.command || ownName.MatchString(s.uses) || s.hasOurInputs()
	})
	if len(found) > 0 || !takesDispatch {
		return found
	}
	if found = where(func(s step) bool { return s.mayBeCopy() && s.hinted() }); len(found) == 0 {
		found = where(func(s step) bool { return s.mayBeCopy() && len(s.unknownInputs()) == 0 })
	}
	if len(found) != 1 {
		return nil
	}
	return found
}

func (s step) mayBeCopy() bool {
	_, installs := toolchain.InstalledBy(s.uses)
	return copyName.MatchString(s.uses) && !installs && !gitHubs.MatchString(s.uses) && (!s.calls || strings.Contains(s.uses, splitPath))
}

func (s step) hinted() bool { return strings.Contains(strings.ToLower(s.uses), "looptick") }

// hasOurInputs reports whether the step has two of looptick's own inputs, or one and "looptick" in its `uses`.
func (s step) hasOurInputs() bool {
	telling := slices.DeleteFunc([]string{"loop", "goal", "verify", "agent", "agent-run", "daily-cost"}, func(name string) bool { return s.with.Value(name) == "" })
	return len(telling) > 0 && s.mayBeCopy() && s.hinted() || len(telling) > 1 && len(s.unknownInputs()) == 0
}

// readsOnly reports whether the step is one of the stages that hold no write token.
func (s step) readsOnly() bool {
	return slices.Contains([]string{"execute", "verify"}, s.with.Value("stage"))
}

// action returns the zero Action unless `uses` names a repository.
func (s step) action() Action {
	action, _ := ParseAction(strings.Replace(s.uses, splitPath+"@", "@", 1))
	return action
}

var workflowToken = lazyregexp.MustCompile(`(?i)\b(github\.token|secrets\.GITHUB_TOKEN)\b`)

func (s step) token() Token {
	text := s.with.Value(tokenInput)
	if s.calls {
		text = s.given.Value(tokenInput)
	}
	switch other := workflowToken.ReplaceAllString(text, ""); {
	case strings.Trim(other, "${} \n") == "":
		return WorkflowToken
	case other != text:
		return EitherToken
	default:
		return OtherToken
	}
}
