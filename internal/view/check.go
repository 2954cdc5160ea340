package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// A Check is the verdict on someone else's change. In it a broken rule, or passing only with changed tests, is a doubt.
type Check struct {
	// Def has all the checks, and the verdicts only the local ones.
	Def               spec.Definition
	Base, Commit      string
	Baseline, Verdict verdict.Verdict
}

// failures returns what fails on the change itself. What fails only with the base's tests is a doubt instead.
func (c Check) failures() []verdict.Result {
	return slices.DeleteFunc(c.Verdict.Failures(), func(r verdict.Result) bool { return r.Original })
}

// Passed reports whether setup and every check that was made pass on the change.
func (c Check) Passed() bool { return len(c.failures()) == 0 }

// Grade returns the grade of the evidence, or "" if a check fails.
func (c Check) Grade() verdict.Grade {
	if !c.Passed() {
		return ""
	}
	return c.Verdict.Grade()
}

// OK reports whether the checks pass with no doubt.
func (c Check) OK() bool { return c.Passed() && c.Grade() != verdict.Doubtful }

func (c Check) title() string {
	switch failed := len(c.failures()); {
	case c.Verdict.Setup != nil:
		return "Setup fails, so no check ran"
	case failed > 1:
		return fmt.Sprintf("%d checks fail", failed)
	case failed == 1:
		return "A check fails"
	case c.Grade() == verdict.Doubtful:
		return "Doubtful: the checks pass, but a person should see why"
	case c.Grade() == verdict.Proven:
		return "The checks pass, and the change is the cause (proven)"
	default:
		return "The checks pass, but nothing shows that they depend on the change (unproven)"
	}
}

// notChecked returns the names of the checks that need more than a checkout.
func (c Check) notChecked() []string {
	names := []string{}
	for _, check := range c.Def.Verify {
		if !check.Local() {
			names = append(names, check.Name)
		}
	}
	return names
}

// failure says how a check fails, and whether the change is to blame.
func (c Check) failure(r verdict.Result) string {
	text := markdown.Code(r.Name) + " fails"
	if r.Cause != "" {
		text += " (" + r.Cause + ")"
	}
	switch before := c.Baseline.Result(r.Name).Status; {
	case before == verdict.Failed, c.Baseline.Setup != nil && c.Verdict.Setup != nil:
		return text + ". It fails on the base too."
	case before == verdict.Passed, c.Verdict.Setup != nil:
		return text + ". It passes on the base."
	default:
		return text + "."
	}
}

// maxFailures is how many failures show their output.
const maxFailures = 5

// Sheet returns the answer, with what matters most first.
func (c Check) Sheet() *Sheet {
	s := new(Sheet)
	s.Heading(c.title())
	for i, r := range c.failures() {
		if s.Say(c.failure(r)); r.Output != "" && i < maxFailures {
			s.File(markdown.Excerpt(r.Output, 1500))
		}
	}
	if e := c.Verdict.Evidence; e != nil && c.Passed() {
		if lines := style(plain).evidenceLines(*e); len(lines) > 0 {
			s.add("- "+strings.Join(style(markdown.Code).evidenceLines(*e), "\n- "), "  - "+strings.Join(lines, "\n  - "))
		}
	}
	if blocked := style(markdown.Code).blocked(c.Verdict.Blocked().Few(), c.Def); blocked != "" {
		s.Say(blocked)
	}
	if names := c.notChecked(); len(names) > 0 {
		s.Say("Not checked here, as they need CI, GitHub, a judge or a person: " + style(markdown.Code).list(names, 5, len(names)) + ".")
	}
	var made []string
	for _, r := range c.Verdict.Results {
		if r.Status != verdict.Skipped {
			made = append(made, r.Name)
		}
	}
	last := fmt.Sprintf("looptick compared %s with its merge base %s", Short(c.Commit), Short(c.Base))
	if len(made) > 0 {
		last += ", by " + style(markdown.Code).list(made, 3, len(made))
	}
	s.Say(strings.TrimSuffix(last+"; "+Measured(c.Verdict), "; ") + ".")
	return s
}

// Checking is the reply to `/loop check`, until the result replaces it.
func Checking(commit string) string {
	return fmt.Sprintf("Checking %s. The result will replace this comment; if it does not, see the workflow's run, and ask again.", Short(commit))
}

// CheckFailed says that an error ended a check.
func CheckFailed(commit, cause string) string {
	return fmt.Sprintf("### %s could not be checked\n\n%s", Short(commit), markdown.Block(cause, 4000))
}
