package verify

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/verify/check"
	"github.com/looptick/looptick/internal/verify/guard"
)

// A MisconfiguredError names the checks that no attempt could make pass. It is a permanent fault.
type MisconfiguredError struct {
	fault verdict.Fault
	// Checks holds, by name, what keeps each from running and how to fix that. It is "" where the result says enough.
	Checks map[string]string
}

func (e MisconfiguredError) Error() string { return e.fault.Error() }
func (e MisconfiguredError) Unwrap() error { return e.fault }

// misconfigured returns a MisconfiguredError if the baseline shows a mistake in the definition or the machine.
func (p pass) misconfigured(def spec.Definition) error {
	e := MisconfiguredError{verdict.Fault{Permanent: true}, map[string]string{}}
	add := func(name, obstacle, message string) {
		if e.Checks[name] = obstacle; e.fault.Message == "" {
			e.fault.Message = message
		}
	}
	for _, c := range def.Verify {
		a, obstacle := p.answers[c.Name], p.obstacles[c.Name]
		if c.Quiet {
			// A council reads the fault, and its advice goes to the agent.
			a.Output, a.Cause = "", "the check is quiet, so no more is said"
			if obstacle != "" {
				obstacle = "a program that it needs is not on PATH, or is too old. Install it."
			}
		}
		switch {
		case obstacle != "":
			add(c.Name, obstacle, fmt.Sprintf("The check %q cannot run, as %s\n%s", c.Name, obstacle, a.Output))
		case a.NoReport:
			add(c.Name, "", fmt.Sprintf("The check %q can never pass, as its command succeeds with no report to read: %s.", c.Name, a.Cause))
		}
	}
	if len(e.Checks) == 0 {
		return nil
	}
	return e
}

// obstacle says what keeps a failed check from running at all, unless removing that may be the run's work.
func (v *verification) obstacle(ctx context.Context, c spec.Check, a check.Answer) string {
	o := v.checkout.Obstacle(ctx, c, a)
	if o.Text == "" || !a.NotFound && v.isTheWork(o, c) {
		return ""
	}
	return o.Text
}

// findsOwnCommands matches a script in which a word may be the repository's own function or program.
var findsOwnCommands = lazyregexp.MustCompile(`(?m)(^|[;&|(]|\bthen|\bdo)\s*(\.|source)\s+\S|\bPATH\s*:?=`)

// isTheWork reports whether the run asks for an obstacle to be removed, or an attempt could remove it.
func (v *verification) isTheWork(o check.Obstacle, c spec.Check) bool {
	if o.NamedIn(strings.Join(slices.Concat([]string{v.Def.Goal, v.Task, v.Issue.Title, v.Issue.Text}, v.Def.Criteria), "\n")) {
		return true
	}
	scripts := c.Run
	for _, file := range []string{path.Join(c.Dir, o.Caller), strings.TrimPrefix(o.Caller, v.Workspace.Site.Work()+"/")} {
		if text, err := v.Workspace.Repo.ReadFile(v.Base, file, guard.MaxChange); o.Caller != "" && err == nil {
			if v.guard.IsSource(file) || v.Def.Allow.Match(file) {
				return true
			}
			scripts += "\n" + string(text)
		}
	}
	return o.Unknown && findsOwnCommands.MatchString(scripts)
}

// explainSetup adds the fix to the failure of a setup that lacks a program or has too old a toolchain.
func explainSetup(failed *verdict.Result) {
	if failed == nil {
		return
	}
	if o := check.ObstacleIn(*failed); o.Text != "" {
		failed.Output = strings.TrimSpace(failed.Output) + "\n\nSetup cannot run, as " + o.Text
	}
}
