package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"

	"github.com/looptick/looptick/internal/sys/actionscache"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// await asks until the answer is yes, for a minute at most.
func await(ctx context.Context, what string, ask func() (bool, error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New(what+" did not appear within a minute"))
	defer cancel()
	for {
		if yes, err := ask(); yes || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(2 * time.Second):
		}
	}
}

// dispatch does what a `ci` check does, with the running workflow, whose job is skipped on a scratch branch.
func (t *trial) dispatch(ctx context.Context) (string, error) {
	file := path.Join(workflow.Dir, t.workflow)
	if err := cmp.Or(t.api.MayDispatch(ctx, t.workflow), t.refs.Fetch(ctx, t.context.SHA)); err != nil {
		return "", err
	}
	text, err := t.repo.ReadFile(t.context.SHA, file, 1<<20)
	if err != nil {
		return "", err
	}
	// The token may push a workflow that another branch has already.
	commit, err := t.start(ctx, "dispatch", git.File{Path: file, Data: text})
	if err != nil {
		return "", err
	}
	branch, page := t.refs.branch("dispatch"), ""
	if err := t.api.StartWorkflow(ctx, t.workflow, branch); err != nil {
		return "", err
	}
	err = await(ctx, "a completed run", func() (bool, error) {
		run, err := t.api.LatestRun(ctx, t.workflow, branch, commit)
		page = run.URL
		return run.Conclusion != "", err
	})
	return page, err
}

func (t *trial) cacheKey() string { return "looptick-" + t.refs.loopID() + "-entry" }

func (t *trial) cache(ctx context.Context) (string, error) {
	client := actionscache.FromEnv()
	if !client.CanSave() {
		return "", errors.New("the job was given no cache that it may write")
	}
	saved, name := strings.Repeat(rand.Text(), 4000), filepath.Join(t.site.Private(), "entry")
	if err := os.WriteFile(name, []byte(saved), 0o600); err != nil {
		return "", err
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	if err := errors.Join(client.Save(ctx, t.cacheKey(), file), file.Close()); err != nil {
		return "", err
	}
	var restored strings.Builder
	err = await(ctx, "the entry", func() (bool, error) {
		return client.Restore(ctx, strings.TrimSuffix(t.cacheKey(), "entry"), func(r io.Reader) error {
			_, err := io.Copy(&restored, r)
			return err
		})
	})
	if err == nil && restored.String() != saved {
		err = errors.New("the entry came back changed")
	}
	return fmt.Sprintf("%d bytes, found by a prefix of their key", len(saved)), err
}

func (t *trial) clean(ctx context.Context) (string, error) {
	removed, err := t.refs.removeAll(ctx)
	return fmt.Sprintf("%d refs removed", removed), errors.Join(err, t.removeCacheEntry(ctx))
}

// removeCacheEntry makes the one call that looptick itself never does.
func (t *trial) removeCacheEntry(ctx context.Context) (err error) {
	api := gh.NewClient(nil).WithAuthToken(t.token)
	if api.BaseURL, err = url.Parse(t.context.APIURL + "/"); err != nil {
		return err
	}
	owner, repo := t.context.Repo()
	resp, err := api.Actions.DeleteCachesByKey(ctx, owner, repo, t.cacheKey(), nil)
	if resp != nil && resp.StatusCode == http.StatusNotFound {
		return nil
	}
	return err
}
