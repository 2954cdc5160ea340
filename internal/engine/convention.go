package engine

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/agent/prompt"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/output"
)

// These bound what a prompt shows of the repository's convention.
const (
	recentSubjects = 10
	maxTemplate    = 4 << 10
)

// convention reads the repository's convention at the starting commit. What cannot be read is left out.
func (e *Engine) convention(ctx context.Context, s loop.State) (c prompt.Convention) {
	subjects, _ := e.Repo.Subjects(ctx, s.Base.SHA, recentSubjects)
	for _, subject := range subjects {
		c.Subjects += spec.Headline(subject, 100) + "\n"
	}
	if s.Origin.Workflow != "" && s.Origin.Branch == "" {
		c.Template = e.pullTemplate(s)
	}
	return c
}

// pullTemplate looks where GitHub does, which minds neither letter case nor the extension.
func (e *Engine) pullTemplate(s loop.State) agent.Document {
	for _, dir := range []string{".github", "", "docs"} {
		names, _ := e.Repo.ReadDir(s.Base.SHA, dir)
		for _, name := range names {
			file := path.Join(dir, name)
			stem, extension, _ := strings.Cut(strings.ToLower(name), ".")
			if stem != "pull_request_template" || !slices.Contains([]string{"", "md", "txt"}, extension) || s.Def.Hide.Match(file) {
				continue
			}
			if data, err := e.Repo.ReadFile(s.Base.SHA, file, maxTemplate+1); err == nil {
				return agent.Document{Path: file, Text: output.Cut(string(data), maxTemplate)}
			}
		}
	}
	return agent.Document{}
}
