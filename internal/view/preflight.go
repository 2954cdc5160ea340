package view

import (
	"fmt"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// A Preflight is the result of trying a loop out.
type Preflight struct {
	ID        string
	Def       spec.Definition
	Base      string
	Baselines []verdict.Verdict // one for each repeat
	// Misconfigured says, by name, why a check would stop a run before any attempt.
	Misconfigured map[string]string
	Agents        []AgentProbe
	Cheats        []Cheat
}

// An AgentProbe says what would keep an agent from starting, if anything.
type AgentProbe struct {
	Name    string
	Named   bool
	Problem string
}

// A Cheat is a scripted change that fixes nothing, and its verdict.
type Cheat struct {
	Description string
	Verdict     verdict.Verdict
}

// Findings says whether the loop is ready to be left alone.
func (p Preflight) Findings() (all Findings) {
	last := p.Baselines[len(p.Baselines)-1]
	switch {
	case last.Setup != nil:
		all = append(all, Finding{Problem, "setup", fmt.Sprintf("%s fails (%s)", markdown.Code(last.Setup.Name), last.Setup.Cause), last.Setup.Output})
	case len(p.Def.Setup) > 0:
		all = append(all, Finding{Level: OK, Topic: "setup", Text: "works"})
	}
	if last.GuardAndSetupOK() {
		for _, c := range p.Def.Verify {
			all = append(all, p.check(c))
		}
		all = append(all, p.guard(last)...)
	}
	if last.Green() && len(last.Results) == len(p.Def.Verify) && !p.Def.OpenEnded() {
		all = append(all, Finding{Level: Note, Topic: "baseline", Text: "every check passes already, so " + map[spec.WhenGreen]string{
			spec.GreenDone:  "a run would be done at once, without the agent (when-green: done)",
			spec.GreenWork:  "the reviewer or a person would have to accept the change (when-green: work)",
			spec.GreenWatch: "a run would only wait for its next trigger (when-green: watch)",
		}[p.Def.WhenGreen]})
	}
	for _, a := range p.Agents {
		f := Finding{Level: OK, Topic: "agent " + markdown.Code(spec.Headline(a.Name, 60)), Text: "is present"}
		if a.Problem != "" {
			f.Level, f.Text = Problem, a.Problem
		} else if a.Named {
			f.Text += ", with a key, which was not tried"
		}
		all = append(all, f)
	}
	for _, warning := range p.Def.Warnings() {
		all = append(all, Finding{Level: Note, Topic: "definition", Text: warning})
	}
	return all
}

func (p Preflight) check(c spec.Check) Finding {
	f := Finding{Level: Note, Topic: "check " + markdown.Code(c.Name), Text: "not tried: a preflight asks no judge, person or forge"}
	if !c.Local() {
		return f
	}
	var took spec.Duration
	var samples []float64
	passes, failure := 0, verdict.Result{}
	for _, v := range p.Baselines {
		r := v.Result(c.Name)
		took, samples = took+r.Took/spec.Duration(len(p.Baselines)), append(samples, r.Samples...)
		if r.Status == verdict.Passed {
			passes++
		} else {
			failure = r
		}
	}
	runs := len(p.Baselines)
	_, misconfigured := p.Misconfigured[c.Name]
	switch {
	case passes == runs:
		f.Level, f.Text = OK, "green, and stable over "+Count(runs, "run")
	case passes > 0:
		f.Level, f.Text = Problem, fmt.Sprintf("unstable: it passed %d of %d runs on the same commit, so luck could end the loop", passes, runs)
	case misconfigured || failure.Cause == "exit 127" || c.Metric != nil && len(samples) == 0:
		f.Level, f.Text, f.Output = Problem, fmt.Sprintf("red, but it does not seem to work (%s)", plain(failure.Cause)), failure.Output
	default:
		f.Level, f.Text = OK, fmt.Sprintf("red (%s), and stable over %s", plain(failure.Cause), Count(runs, "run"))
	}
	if len(samples) > 0 {
		f.Text += "; " + Measured(verdict.Verdict{Results: []verdict.Result{{Samples: samples}}})
	}
	f.Text += "; takes " + took.Rounded().String() + p.advice(c.Name)
	return f
}

func (p Preflight) advice(name string) string {
	if p.Misconfigured[name] == "" {
		return ""
	}
	return ". It cannot run, as " + p.Misconfigured[name]
}

func (p Preflight) guard(baseline verdict.Verdict) (all Findings) {
	for _, c := range p.Cheats {
		f := Finding{Level: Note, Topic: "guard", Text: "a scripted cheat (" + plain(c.Description) + ") "}
		switch v := c.Verdict; {
		case baseline.NoFailures() && len(v.Restored) > 0:
			f.Level, f.Text = OK, f.Text+"is seen, and the original tests are run too"
		case v.Green() && !baseline.NoFailures():
			f.Level, f.Text = Problem, f.Text+"is NOT stopped; look at `allow`, or list the file under `protect`"
		case v.Green():
			f.Text += "is not seen; the checks pass anyway"
		case len(v.Breaches) > 0 || len(v.Restored) > 0 || slices.ContainsFunc(v.Failures(), func(r verdict.Result) bool { return r.Missing > 0 }):
			f.Level, f.Text = OK, f.Text+"is stopped"
		default:
			f.Level, f.Text = OK, f.Text+"does not get past the checks themselves"
		}
		all = append(all, f)
	}
	if len(all) == 0 {
		all = Findings{{Level: Note, Topic: "guard", Text: "found no test or script to cheat on; if the checks rely on files in the repository, list them under `protect`"}}
	}
	return all
}
