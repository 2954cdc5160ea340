package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Checks returns the checks of one kind.
func (d Definition) Checks(kind Kind) []Check {
	return slices.DeleteFunc(slices.Clone(d.Verify), func(c Check) bool { return c.Kind() != kind })
}

// Has reports whether there is a check of that kind.
func (d Definition) Has(kind Kind) bool { return len(d.Checks(kind)) > 0 }

// OpenEnded reports whether a metric has no target, so that the run is never
// done, but goes on to a limit or a stall.
func (d Definition) OpenEnded() bool { return slices.ContainsFunc(d.Verify, Check.OpenEnded) }

// Tolerant reports whether any check excuses what fails on the base branch.
func (d Definition) Tolerant() bool {
	return slices.ContainsFunc(d.Verify, func(c Check) bool { return c.TolerateBase })
}

// Contradiction returns an error if valid keys conflict. It is separate from Parse, as flags can replace keys.
func (d Definition) Contradiction() error {
	d = d.Resolved()
	executes := func(judge Agent) bool {
		return judge.Run != "" && slices.ContainsFunc(d.Executors(), func(a Agent) bool { return a.Run != "" && a.Is(judge.Run) })
	}
	if executes(d.Reviewer.Agent) {
		return errors.New("the reviewer is the executor's own command, and whoever made a change never judges it; name another `reviewer`")
	}
	for _, c := range d.Checks(KindJudge) {
		if executes(c.Agent) {
			return fmt.Errorf("the check %q would be judged by the executor's own command, and whoever made a change never judges it; give the check another `agent`", c.Name)
		}
	}
	for _, file := range d.Context {
		if d.Hide.Match(file) {
			return fmt.Errorf("%s is under both context and hide; remove it from one", file)
		}
	}
	if d.OpenEnded() && d.WhenGreen == GreenWatch {
		return errors.New("a metric with no target is never green, so `when-green: watch` cannot apply; add a target")
	}
	return cmp.Or(d.supervisionContradiction(), d.campaignContradiction())
}

// OnlyForCheck reports whether the definition in file is a default.yml that is meant for `check` alone:
// it has a check that runs in a checkout, and no sign of a loop.
func (d Definition) OnlyForCheck(file string) bool {
	name, _ := NameOf(file)
	return name == DefaultName && d.Goal == "" && !d.Agent.Given() && !d.On.Any() && slices.ContainsFunc(d.Verify, Check.Local)
}

// Usable returns an error if the definition in file cannot run. Only default.yml may lack a goal.
func (d Definition) Usable(file string) error {
	missing := d.Missing()
	if name, _ := NameOf(file); len(missing) > 0 && (name != DefaultName || !slices.Equal(missing, []string{"goal"})) {
		return fmt.Errorf("%s:1: there is no %s; a definition needs goal, agent and verify", file, strings.Join(missing, " and no "))
	}
	if err := d.Contradiction(); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// Warnings lists what is allowed, but weakens the verdict.
func (d Definition) Warnings() []string {
	return append(d.Resolved().agentWarnings(), d.supervisionWarnings()...)
}
