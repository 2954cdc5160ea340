package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/setup/doctor"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/view"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check this repository's set-up on GitHub, and name each fix",
		Long: `Check the definitions and workflows in your working tree and, with GITHUB_TOKEN, the
repository's settings, secrets and rules. It changes nothing.

Exit 0: no problem was found. 1: there is one. 3: error.`,
		Args: arguments(0, 0, "no argument"),
		RunE: a.inRepository(func(ctx context.Context, s *repository, _ []string) error { return s.doctor(ctx) }),
	}
	a.jsonFlag(cmd)
	return cmd
}

func (s *repository) doctor(ctx context.Context) error {
	catalog, err := catalogIn(s.clone.Top)
	if err != nil {
		return err
	}
	p := doctor.Repository{Branch: s.clone.DefaultBranch(ctx), Files: os.DirFS(s.clone.Top), Catalog: catalog}
	for _, name := range catalog.Names() {
		def, file, err := catalog.Load(name)
		if err == nil {
			err = def.Usable(file)
		}
		if err != nil {
			p.Invalid = append(p.Invalid, err)
		} else {
			p.Loops = append(p.Loops, scaffold.Loop{File: file, Definition: def})
		}
	}
	findings, good := p.FileFindings(), "No problem was found."
	if forge, err := s.forge(ctx); err != nil {
		findings = append(findings, view.Finding{Level: view.Note, Topic: "GitHub", Text: "its settings were not checked; " + err.Error()})
		good = "No problem was found in the files."
	} else if more, err := p.SettingFindings(ctx, forge); err != nil {
		return err
	} else {
		findings = append(findings, more...)
	}
	for i := range findings {
		findings[i].Text = s.secrets.Redact(findings[i].Text)
	}
	return s.conclude("", "", findings, good, "There is something to fix.")
}
