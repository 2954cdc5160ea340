package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const exchangeTimeout = 30 * time.Second

// A permission is one that the App asks for, as the page shows it.
type permission struct{ Key, Name, Level, Why string }

var permissions = []permission{
	{"metadata", "Metadata", "read", "List repositories, and see who may give a command"},
	{"contents", "Contents", "write", "Read definitions, and write to the state branch"},
	{"issues", "Issues", "write", "Answer commands, and open and close escalations"},
	{"pull_requests", "Pull requests", "write", "Open a loop's pull request, and answer commands there"},
	{"statuses", "Commit statuses", "write", "Show a loop's result on its commit"},
	{"actions", "Actions", "write", "Start the next tick, and see how a run ended"},
	{"checks", "Checks", "read", "Read the annotations of failed CI"},
	{"merge_queues", "Merge queues", "read", "Keep a required status from blocking a merge queue"},
}

var events = []string{"push", "issues", "issue_comment", "pull_request", "pull_request_review", "pull_request_review_comment", "workflow_run", "merge_group"}

// manifest describes the App to GitHub, which sends the browser on to redirect.
func (o Options) manifest(redirect string) (string, error) {
	type hook struct {
		URL    string `json:"url"`
		Active bool   `json:"active"`
	}
	levels := map[string]string{}
	for _, p := range permissions {
		levels[p.Key] = p.Level
	}
	text, err := json.Marshal(struct {
		Name        string            `json:"name,omitempty"`
		Description string            `json:"description"`
		Homepage    string            `json:"url"`
		Hook        hook              `json:"hook_attributes"`
		Redirect    string            `json:"redirect_url"`
		Public      bool              `json:"public"`
		Permissions map[string]string `json:"default_permissions"`
		Events      []string          `json:"default_events"`
	}{
		o.Name, "Wakes looptick's loops, and opens their issues and pull requests.",
		strings.TrimSuffix(o.URL, "/webhook"), hook{o.URL, true}, redirect, o.Public, levels, events,
	})
	return string(text), err
}

// appsURL is where GitHub lists the owner's Apps.
func (o Options) appsURL() string {
	if o.Org == "" {
		return o.ServerURL + "/settings/apps"
	}
	return o.ServerURL + "/organizations/" + o.Org + "/settings/apps"
}

// credentials are what GitHub tells of a new App, once.
type credentials struct {
	ID     int64  `json:"id"`
	Name   string `json:"name"`
	Page   string `json:"html_url"`
	Key    string `json:"pem"`
	Secret string `json:"webhook_secret"`
}

// errSpent means that the code cannot be exchanged, so retrying is useless.
var errSpent = errors.New("GitHub does not know the code: it was used or has expired, or GITHUB_API_URL is wrong")

// exchange trades the code for the credentials. The code is as good as the key
// until it is used, so no error holds it.
func exchange(ctx context.Context, api, code string) (credentials, error) {
	// Ctrl-C must not drop an answer that GitHub will not give again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), exchangeTimeout)
	defer cancel()
	var c credentials
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, api+"/app-manifests/"+url.PathEscape(code)+"/conversions", nil)
	if err != nil {
		return c, fmt.Errorf("cannot ask %s: %w", api, errors.Unwrap(err))
	}
	req.Header.Set("Accept", "application/vnd.github+json")
	req.Header.Set("User-Agent", "looptick")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return c, fmt.Errorf("cannot reach %s: %w", api, errors.Unwrap(err))
	}
	defer func() { _ = resp.Body.Close() }()
	switch {
	case resp.StatusCode == http.StatusNotFound:
		return c, errSpent
	case resp.StatusCode != http.StatusCreated:
		return c, fmt.Errorf("%s answered %d %s", api, resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	if json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&c) != nil || c.ID == 0 || c.Key == "" {
		return c, fmt.Errorf("the answer of %s lacks the App's id or key", api)
	}
	return c, nil
}
