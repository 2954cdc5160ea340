package view

import (
	"fmt"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// A Recheck is a run's best commit, verified again.
type Recheck struct {
	State         loop.State
	Baseline, Now verdict.Verdict
}

// Findings sets each check's answer beside the one in the log.
func (c Recheck) Findings() (all Findings) {
	s := c.State
	for _, b := range c.Now.Breaches {
		all = append(all, Finding{Level: Problem, Topic: "guard", Text: plain(b.Path) + " " + b.Rule})
	}
	if r := c.Now.Setup; r != nil && s.BestVerdict().Setup == nil {
		all = append(all, Finding{Problem, "setup", fmt.Sprintf("%s fails (%s)", markdown.Code(r.Name), r.Cause), r.Output})
	}
	if !c.Now.GuardAndSetupOK() {
		return all
	}
	for _, check := range s.Def.Verify {
		then, now := s.BestVerdict().Result(check.Name), c.Now.Result(check.Name)
		f := Finding{Level: OK, Topic: "check " + markdown.Code(check.Name), Text: string(now.Status) + ", as the log says"}
		switch {
		case !check.Local():
			f.Level, f.Text = Note, "not made again; the log says "+string(then.Status)
		case then.Status == verdict.Skipped:
			f.Level, f.Text = Note, string(now.Status)+"; the run had not made it on this commit"
		case now.Status != then.Status:
			f.Level, f.Text, f.Output = Problem, fmt.Sprintf("%s, but the log says %s", now.Status, then.Status), now.Output
		case check.OpenEnded() && !then.Holds(check, s.Baseline.Result(check.Name), now, c.Baseline.Result(check.Name)):
			f.Level, f.Text = Problem, "no longer better than the starting commit"
		}
		if measured := Measured(verdict.Verdict{Results: []verdict.Result{now}}); measured != "" {
			f.Text += "; " + measured
		}
		all = append(all, f)
	}
	return all
}

// Conclusion sums up the verdict in a sentence.
func (c Recheck) Conclusion(outcome string) string {
	s := c.State
	phase := string(s.Phase())
	if s.Reason() == loop.ReasonForced {
		phase = "forced by " + nameOf(s.Ending.By) + ", not verified"
	}
	return fmt.Sprintf("The verdict of %s (%s) on %s %s.", s.Name(), phase, Short(s.Head().SHA), outcome)
}
