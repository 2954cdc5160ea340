package prompt

import (
	"slices"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/view"
)

// longName is the length past which a check that is named after its command gets a number instead.
const longName = 40

// Name returns what the prompt calls a check, so that it spells out a long command only once.
func (s sheet) Name(name string) string {
	i := slices.IndexFunc(s.Def.Verify, func(c spec.Check) bool { return c.Name == name })
	short := "check " + strconv.Itoa(i+1)
	taken := slices.ContainsFunc(s.Def.Verify, func(c spec.Check) bool { return c.Name == short })
	// A round's plan has to give the checks' real names.
	if i < 0 || len(name) <= longName || !s.Def.Verify[i].Unnamed() || taken || s.Work == loop.RoundPlan {
		return name
	}
	return short
}

// Demand says what a check asks.
func (s sheet) Demand(c spec.Check) string {
	c.Name = s.Name(c.Name)
	return view.Demand(c)
}

// withShortNames replaces each mention of a check in Markdown by its Name.
func (s sheet) withShortNames(text string) string {
	for _, c := range s.Def.Verify {
		text = strings.ReplaceAll(text, markdown.Code(c.Name), markdown.Code(s.Name(c.Name)))
	}
	return text
}
