// Command trial tries, on real GitHub, what the tests can only try on the test forge. The workflow trial.yml runs it.
// It writes only to refs that are named after its workflow run, and removes them.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/sethvargo/go-githubactions"

	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/secret"
)

// A trial is one workflow run's access to its repository.
type trial struct {
	context  *githubactions.GitHubContext
	token    string
	workflow string // the running one's file
	api      *ghapi.Client
	site     *sandbox.Site
	secrets  secret.Set
	clones   []*clone
	*clone   // the one that writes
}

// A clone is a private repository, which starts empty.
type clone struct {
	repo *git.Repo
	refs scratch
}

// A claim is something that looptick relies on. try returns what it saw, or why the claim does not hold.
type claim struct {
	text string
	try  func(*trial, context.Context) (string, error)
}

var claims = []claim{
	{"Refs outside `refs/heads` can be pushed, moved and deleted", (*trial).ownRefs},
	{"Of pushes that race for a branch, one wins whole", (*trial).race},
	{"A push with a new workflow is refused whole", (*trial).atomic},
	{"Commits, trees and blobs can be fetched by id", (*trial).fetchByID},
	{"GitHub signs a commit of a tree that we pushed", (*trial).sign},
	{"A dispatch starts a run that can be found", (*trial).dispatch},
	{"The Actions cache returns what was saved", (*trial).cache},
	{"The sandbox holds on this runner", (*trial).fence},
	{"A loop with a scripted agent delivers a verified commit", (*trial).loop},
}

var cleanUp = claim{"Nothing is left behind", (*trial).clean}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	runner := githubactions.New()
	t := &trial{token: runner.GetInput("github-token"), secrets: secret.FromEnv(os.Environ())}
	if t.context, err = runner.Context(); err != nil || t.token == "" || t.context.RunID == 0 {
		return errors.Join(errors.New("this program is for the workflow Trial; dispatch that in your copy of the repository"), err)
	}
	file, _, _ := strings.Cut(os.Getenv("GITHUB_WORKFLOW_REF"), "@refs/")
	t.workflow = path.Base(file)
	if t.api, err = ghapi.New(t.context.APIURL, t.token, t.context.Repository); err != nil {
		return err
	}
	if t.site, err = sandbox.Open(sandbox.Options{Hide: []string{t.context.Workspace, os.Getenv("RUNNER_TEMP")}}); err != nil {
		return err
	}
	defer func() {
		for _, c := range t.clones {
			err = errors.Join(err, c.repo.Close())
		}
		err = errors.Join(err, t.site.Close())
	}()
	if t.clone, err = t.newClone(ctx); err != nil {
		return err
	}

	report := table{secrets: t.secrets}
	if runner.GetInput("clean") != "true" {
		for _, c := range claims {
			report.add(ctx, t, c)
		}
	}
	report.add(context.WithoutCancel(ctx), t, cleanUp)
	runner.AddStepSummary("| Claim | Result | Seen | Time |\n|---|---|---|---|\n" + report.rows)
	if report.failures > 0 {
		return fmt.Errorf("%d of the claims failed; the job's summary has the table", report.failures)
	}
	return nil
}

func (t *trial) newClone(ctx context.Context) (*clone, error) {
	repo, err := git.NewRepo(ctx, filepath.Join(t.site.Private(), fmt.Sprint("git-", len(t.clones))), nil)
	if err != nil {
		return nil, err
	}
	c := &clone{repo, scratch{repo.Remote(t.url(), t.token), fmt.Sprintf("%d-%d", t.context.RunID, t.context.RunAttempt)}}
	t.clones = append(t.clones, c)
	return c, nil
}

func (t *trial) url() string { return t.context.ServerURL + "/" + t.context.Repository + ".git" }

// A table is the results so far, as rows of Markdown.
type table struct {
	secrets  secret.Set
	rows     string
	failures int
}

// add tries a claim. One that fails does not keep the others from being tried.
func (tb *table) add(ctx context.Context, t *trial, c claim) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	began, result := time.Now(), "holds"
	seen, err := c.try(t, ctx)
	if err != nil {
		tb.failures++
		seen, result = err.Error(), "**FAILS**"
	}
	seen = output.Cut(strings.Join(strings.Fields(tb.secrets.Redact(seen)), " "), 600)
	row := fmt.Sprintf("| %s | %s | %s | %.1f s |\n", c.text, result, strings.ReplaceAll(markdown.Code(seen), "|", `\|`), time.Since(began).Seconds())
	tb.rows += row
	log.Print(strings.ReplaceAll(row, "##[", "## [")) // The runner would take that for a command.
}
