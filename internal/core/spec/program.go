package spec

import (
	"fmt"
	"slices"
	"strings"
)

// The names of the agent programs.
const (
	Claude   = "claude"
	Codex    = "codex"
	OpenCode = "opencode"
	Gemini   = "gemini"
	Copilot  = "copilot"
)

// A Program is what an agent program can do with a definition's settings.
type Program struct {
	Name   string
	Turns  bool // it can stop after a number of turns
	Effort bool
	Cost   bool // it reports dollars, and not only tokens
}

// Programs lists the agent programs that looptick knows by name.
func Programs() []Program {
	return []Program{
		{Name: Claude, Turns: true, Effort: true, Cost: true},
		{Name: Codex, Effort: true},
		{Name: OpenCode, Effort: true, Cost: true},
		{Name: Gemini, Turns: true},
		{Name: Copilot, Effort: true},
	}
}

// AgentNames lists the names of Programs.
func AgentNames() []string {
	var names []string
	for _, p := range Programs() {
		names = append(names, p.Name)
	}
	return names
}

func (a Agent) program() Program {
	if i := slices.Index(agentNames, a.Use); i >= 0 {
		return Programs()[i]
	}
	return Program{}
}

// Provider returns the provider in an OpenCode model name, which has the form PROVIDER/MODEL.
func (a Agent) Provider() string {
	if provider, _, found := strings.Cut(a.Model, "/"); found {
		return provider
	}
	return "anthropic"
}

func (a Agent) warnings() []string {
	if !a.Named() {
		return nil
	}
	var warnings []string
	warn := func(applies bool, text string) {
		if applies {
			warnings = append(warnings, a.Use+" "+text)
		}
	}
	p := a.program()
	warn(a.Turns != 0 && !p.Turns, "cannot stop after a number of turns, so `turns` has no effect; bound it with limits.attempt-time")
	warn(a.Effort != "" && !p.Effort, "has no setting for effort, so `effort` has no effect; remove it")
	warn(!a.Priced() && !p.Cost, fmt.Sprintf("reports tokens but no cost, so they are counted high, at $%g in and $%g out per million; "+
		"give the agent its real `price: {in: N, out: N}`", HighRate.In, HighRate.Out))
	warn(a.Use == OpenCode && !slices.Contains([]string{"anthropic", "openai", "google"}, a.Provider()),
		fmt.Sprintf("gets the key for %q only through the agent's `env`, where its shell can read it", a.Provider()))
	return warnings
}
