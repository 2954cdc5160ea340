package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// remoteAddress captures the host and OWNER/NAME of an HTTPS or SSH remote URL.
var remoteAddress = regexp.MustCompile(`([^/@:]+)(?::\d+)?[/:]([^/:]+/[^/]+?)(?:\.git)?/?$`)

// connect gives the verifier a GitHub client, if the definition has a `github` or `ci` check.
func (s *repository) connect(ctx context.Context, def spec.Definition) error {
	if !def.Has(spec.KindGitHub) && !def.Has(spec.KindCI) && def.Each.Issues == "" {
		return nil
	}
	if def.Has(spec.KindCI) && s.remote == "" {
		return errors.New("a `ci` check pushes the commit to a temporary branch on GitHub; pass --remote to allow that")
	}
	forge, err := s.forge(ctx)
	if errors.Is(err, errNoToken) {
		return fmt.Errorf("a `github` or `ci` check asks GitHub, and so does each.issues; %w", err)
	} else if err == nil {
		s.engine.Verifier.Forge = forge
		s.engine.Issues = intake.IssueFinder{Forge: forge, Secrets: s.secrets, Note: s.progress.Note}.Find
	}
	return err
}

var errNoToken = errors.New("set GITHUB_TOKEN, as with GITHUB_TOKEN=$(gh auth token)")

func (s *repository) forge(ctx context.Context) (*ghapi.Client, error) {
	token := cmp.Or(os.Getenv("GITHUB_TOKEN"), os.Getenv("GH_TOKEN"))
	if token == "" {
		return nil, errNoToken
	}
	api, repository := os.Getenv("GITHUB_API_URL"), os.Getenv("GITHUB_REPOSITORY")
	if repository == "" {
		remote := cmp.Or(s.remote, "origin")
		m := remoteAddress.FindStringSubmatch(s.clone.RemoteURL(ctx, remote))
		// The token must not go to a server that the repository is not on.
		if m == nil || api == "" && !strings.EqualFold(m[1], "github.com") {
			return nil, fmt.Errorf("the remote %s is not a repository on github.com; set GITHUB_REPOSITORY to OWNER/NAME, and GITHUB_API_URL for another server", remote)
		}
		repository = m[2]
	}
	return ghapi.New(cmp.Or(api, ghapi.PublicAPI), token, repository)
}
