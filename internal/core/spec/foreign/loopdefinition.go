package foreign

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
)

// A loopDefinition is the loop format of oh-my-opencode-slim.
type loopDefinition struct {
	Goal         string   `json:"goal"`
	Criteria     string   `json:"successCriteria"`
	MaxAttempts  *int     `json:"maxAttempts"`
	ContextFiles []string `json:"contextFiles"`
	ExecuteAgent string   `json:"executeAgent"`
	VerifyAgent  string   `json:"verifyAgent"`
	Success      struct {
		Type     string `json:"type"`
		Command  string `json:"command"`
		ExitCode *int   `json:"expectExitCode"`
		Path     string `json:"path"`
	} `json:"success"`
}

func readLoopDefinition(data []byte) (Import, error) {
	f, notes, err := parse[loopDefinition](data)
	if err != nil {
		return Import{}, err
	}
	f.Success.Type = strings.TrimSpace(f.Success.Type)
	in := Import{Format: "LoopDefinition", Definition: spec.Blank(), Unhonoured: notes}
	def := &in.Definition
	def.Goal, def.Context, def.Agent.Role = strings.TrimSpace(f.Goal), f.ContextFiles, spec.Role(f.ExecuteAgent)
	if strings.TrimSpace(f.Criteria) != "" {
		def.Criteria = []string{f.Criteria}
	}
	check, checkErr := f.check()
	attempts, attemptsErr := positive("maxAttempts", f.MaxAttempts, 3)
	def.Verify, def.Limits.Attempts = []spec.Check{check}, attempts
	problems := []error{checkErr, attemptsErr}
	if def.Goal == "" {
		problems = append(problems, errors.New("goal is missing; say what the loop is for"))
	}
	switch {
	case f.ExecuteAgent != "" && f.ExecuteAgent == f.VerifyAgent:
		problems = append(problems, fmt.Errorf("executeAgent and verifyAgent are both %q, and whoever made a change never judges it; change one", spec.Headline(f.VerifyAgent, 40)))
	case !slices.Contains([]string{"", "fixer", "designer", "explorer", "librarian"}, f.ExecuteAgent):
		problems = append(problems, fmt.Errorf("executeAgent is %q; it must be fixer, designer, explorer or librarian", spec.Headline(f.ExecuteAgent, 40)))
	case f.VerifyAgent != "" && f.VerifyAgent != f.Success.Type && (f.VerifyAgent != "test" || check.Judge != ""):
		in.note("verifyAgent %s is not asked, as success.type is %s and decides alone; a `judge` check adds a model's opinion", spec.Headline(f.VerifyAgent, 40), f.Success.Type)
	}
	return in, errors.Join(problems...)
}

func (f loopDefinition) check() (c spec.Check, err error) {
	s, question := f.Success, "Does the change meet this? "+strings.TrimSpace(cmp.Or(f.Criteria, f.Goal))
	switch s.Type {
	case "test", "build", "lint", "command":
		if c.Run = strings.TrimSpace(s.Command); c.Run == "" {
			err = errors.New("success has no command")
		}
		if s.ExitCode != nil {
			c.PassExit = []int{*s.ExitCode}
		}
	case "fileExists":
		if c.File = s.Path; c.File == "" {
			err = errors.New("success has no path")
		}
	case "oracle":
		c.Judge = question
	case "observer":
		c.Judge, c.Images = question, []string{"**"}
	case "manual":
		c.Manual = question
	default:
		err = fmt.Errorf("success.type is %q; it must be test, build, lint, command, fileExists, oracle, observer or manual", spec.Headline(s.Type, 40))
	}
	return c, err
}
