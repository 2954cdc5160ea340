package ghapi

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// An Installation is an App on one account. Its repositories share a rate limit.
type Installation struct {
	ID      int64
	app     *App
	listing *TokenSource

	mu      sync.Mutex
	limited time.Time // The rate limit lasts until this time.
}

// Installation returns the App's installation with that id.
func (a *App) Installation(id int64) *Installation {
	in := &Installation{ID: id, app: a}
	// Only a token for all of them can list the repositories.
	in.listing = in.tokenSource(nil, gh.InstallationPermissions{Metadata: &read})
	return in
}

// LimitedUntil returns the end of the last rate limit that GitHub told of.
func (in *Installation) LimitedUntil() time.Time {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.limited
}

// RoundTrip sends a request, and notes what its answer says of the rate limit.
func (in *Installation) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := in.app.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	wait, limited := rateWait(resp)
	if !limited {
		wait, limited = quotaWait(resp)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if until := time.Now().Add(wait); limited && until.After(in.limited) {
		in.limited = until
	}
	return resp, nil
}

// await waits while the installation is rate-limited, or fails if the wait would be long.
func (in *Installation) await(ctx context.Context) error {
	until := in.LimitedUntil()
	if time.Until(until) > maxRateWait {
		return fmt.Errorf("the installation's rate limit is spent until %s", until.UTC().Format(time.RFC3339))
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(time.Until(until)):
		return nil
	}
}

// A Repository is one that an installation serves.
type Repository struct {
	ID     int64
	Name   string    // OWNER/NAME
	Pushed time.Time // Pushed is the time of the last push to any branch.
}

// Repositories lists the installation's repositories that can be written to.
func (in *Installation) Repositories(ctx context.Context) (repos []Repository, err error) {
	api, err := newAPI(in.app.apiURL, in.listing)
	if err != nil {
		return nil, err
	}
	for opts := (&gh.ListOptions{PerPage: 100}); ; {
		page, resp, err := api.Apps.ListRepos(ctx, opts)
		if err != nil {
			return nil, fmt.Errorf("listing the repositories of the installation %d: %w", in.ID, err)
		}
		for _, r := range page.Repositories {
			if !r.GetArchived() && !r.GetDisabled() {
				repos = append(repos, Repository{r.GetID(), r.GetFullName(), r.GetPushedAt().Time})
			}
		}
		if opts.Page = resp.NextPage; opts.Page == 0 {
			return repos, nil
		}
	}
}

var read, write = "read", "write"

// Access is the tokens for one repository. Each is minted only when it is used,
// so a repository with nothing to do gets none that can write.
type Access struct {
	Fetch, Push            *TokenSource
	api, mutations, checks *TokenSource
}

// Access returns the access to one of the installation's repositories.
func (in *Installation) Access(repository int64) Access {
	only := []int64{repository}
	return Access{
		Fetch: in.tokenSource(only, gh.InstallationPermissions{Contents: &read}),
		Push:  in.tokenSource(only, gh.InstallationPermissions{Contents: &write}),
		api:   in.tokenSource(only, gh.InstallationPermissions{Contents: &read, Issues: &write, PullRequests: &write, Statuses: &write, Actions: &write}),
		// GitHub is reported to want both of these for marking a pull request ready, and for resolving a thread.
		mutations: in.tokenSource(only, gh.InstallationPermissions{Contents: &write, PullRequests: &write}),
		// An App may have been registered without this permission, and GitHub then refuses the whole token.
		checks: in.tokenSource(only, gh.InstallationPermissions{Checks: &read}),
	}
}

// Client returns a client for the repository, by the name that it has now.
func (a Access) Client(name string) (*Client, error) {
	c, err := newClient(a.api.in.app.apiURL, a.api, name)
	if err == nil {
		c.mutations, err = newAPI(a.api.in.app.apiURL, a.mutations)
	}
	if err == nil {
		c.checks, err = newAPI(a.api.in.app.apiURL, a.checks)
	}
	return c, err
}
