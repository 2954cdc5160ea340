package scaffold

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
)

// Write returns the text of a plain loop: its goal, first agent, checks, guard,
// limits, escalation and triggers. It leaves out the other keys, and what is a default.
func Write(def spec.Definition) string {
	var b strings.Builder
	key := func(name, value string) { b.WriteString(when(value != "", name+": "+value+"\n")) }
	block := func(name string, lines []string) {
		b.WriteString(when(len(lines) > 0, name+":\n  - "+strings.Join(lines, "\n  - ")+"\n"))
	}
	key("goal", scalar(def.Goal))
	block("criteria", each(def.Criteria, scalar))
	key("context", list(def.Context, word))
	block("setup", each(def.Setup, scalar))
	key("env", list(def.Env, word))
	key("agent", agentText(def.Agent))
	block("verify", each(def.Verify, checkText))
	if r := def.Reviewer; r != nil {
		key("reviewer", when(r.Off, "false")+agentText(r.Agent))
	}
	if each, usual := def.Each, spec.DefaultEach(); def.IsCampaign() {
		unless := func(n, usual int) string { return when(n != usual, count(n)) }
		key("each", mapping{}.with("files", list(each.Files, word)).with("run", when(each.Run != "", word(each.Run))).with("issues", when(each.Issues != "", word(each.Issues))).
			with("parallel", unless(each.Parallel, usual.Parallel)).with("batch", unless(each.Batch, usual.Batch)).with("open", unless(each.Open, usual.Open)).
			with("cost", when(each.Cost != usual.Cost, strconv.FormatFloat(float64(each.Cost), 'f', -1, 64))).String())
	}
	key("when-green", when(def.WhenGreen != spec.GreenDone, string(def.WhenGreen)))
	key("protect", list(def.Protect, word))
	key("only", list(def.Only, word))
	key("allow", list(def.Allow, word))
	key("hide", list(def.Hide, word))
	key("network", list(def.Network, word))
	key("readable", list(def.Readable, word))
	key("limits", limitsText(def.Limits))
	e := def.Escalate
	key("escalate", mapping{}.with("on", when(e.OnRegression, "regression")).with("after", count(e.After)).
		with("assign", list(e.Assign, word)).with("labels", list(e.Labels, word)).with("council", list(e.Council, agentText)).String())
	key("condense", mapping{}.with("every", count(def.Condense.Every)).String())
	key("cache", when(def.NoCache, "false"))
	key("keep", when(def.Keep, "true"))
	p := def.PullRequest
	key("pull-request", mapping{}.with("labels", list(p.Labels, word)).
		with("reviewers", when(p.Reviewers != nil, cmp.Or(list(p.Reviewers, word), "[]"))).with("draft", when(p.Draft, "true")).String())
	key("on", triggersText(def.On))
	return b.String()
}

func each[T, U any](values []T, text func(T) U) (texts []U) {
	for _, v := range values {
		texts = append(texts, text(v))
	}
	return texts
}

func agentText(a spec.Agent) string {
	usual, _ := spec.AgentNamed(a.Use) // a command has no defaults
	m := mapping{}.with("use", a.Use).with("run", word(a.Run)).with("model", word(a.Model)).
		with("turns", when(a.Turns != usual.Turns, count(a.Turns))).with("effort", a.Effort).
		with("role", word(string(a.Role))).with("env", list(a.Env, word)).
		with("price", when(a.Price != spec.Price{}, fmt.Sprintf("{in: %s, out: %s}", number(new(float64(a.Price.In))), number(new(float64(a.Price.Out))))))
	if a.Named() && len(m) == 1 {
		return a.Use
	}
	return m.String()
}

func checkText(c spec.Check) string {
	bare := c
	bare.Name, bare.Timeout, bare.PassExit = "", 0, nil
	usual := spec.Definition{Verify: []spec.Check{bare}}.Resolved().Verify[0]
	m := mapping{}.with("name", when(c.Name != usual.Name, word(c.Name))).
		with(string(c.Kind()), word(c.Subject())).
		with("dir", word(c.Dir)).with("paths", list(c.Paths, word)).with("serve", word(c.Serve)).with("at-most", count(c.AtMost)).
		with("pass-exit", when(!slices.Equal(c.PassExit, usual.PassExit), list(c.PassExit, strconv.Itoa))).
		with("report", word(c.Report)).with("tolerate", when(c.TolerateBase, "base")).with("metric", metricText(c.Metric)).
		with("agent", agentText(c.Agent)).with("images", list(c.Images, word)).with("min-score", number(c.MinScore)).
		with("timeout", when(c.Timeout != 0 && c.Timeout != usual.Timeout, c.Timeout.String())).
		with("every", count(c.Every)).with("quiet", when(c.Quiet, "true"))
	if c.Run != "" && len(m) == 1 {
		return scalar(c.Run)
	}
	return strings.Join(m, "\n    ")
}

func metricText(m *spec.Metric) string {
	if m == nil {
		return ""
	}
	return mapping{}.with("goal", string(m.Goal)).with("target", number(m.Target)).
		with("min-gain", when(m.MinGain != spec.Gain{}, number(&m.MinGain.Amount)+when(m.MinGain.Percent, "%"))).
		with("samples", count(m.Samples)).with("pattern", word(m.Pattern)).String()
}

// limitsText always shows the attempts and the cost, which a reader looks for.
func limitsText(l spec.Limits) string {
	m := mapping{}.with("attempts", count(l.Attempts)).with("cost", number(new(float64(l.Cost))))
	for _, key := range l.Differences(spec.DefaultLimits()) {
		m = m.with(key, when(key != "attempts" && key != "cost", strings.TrimPrefix(l.Value(key), "$")))
	}
	return m.String()
}

func triggersText(on spec.Triggers) string {
	m := mapping{}.with("schedule", list(on.Schedule, func(s spec.Schedule) string {
		if s.Timezone == "" {
			return word(s.Cron)
		}
		return mapping{}.with("cron", word(s.Cron)).with("timezone", word(s.Timezone)).String()
	}))
	if p := on.Push; p != nil {
		m = m.with("push", "{"+strings.Join(mapping{}.with("branches", list(p.Branches, word)).with("paths", list(p.Paths, word)), ", ")+"}")
	}
	if f := on.CIFailure; f != nil {
		m = m.with("ci-failure", "{"+strings.Join(mapping{}.with("workflows", list(f.Workflows, word)).with("branches", list(f.Branches, word)), ", ")+"}")
	}
	if p := on.PullRequests; p != nil {
		m = m.with("pull-requests", mapping{}.with("authors", list(p.Authors, word)).with("labels", list(p.Labels, word)).String())
	}
	return m.with("issues", mapping{}.with("labels", list(on.Labels, word)).String()).String()
}
