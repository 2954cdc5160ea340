package ghapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	gh "github.com/google/go-github/v66/github"
)

// A TokenSource yields installation tokens of one scope, and a fresh one before the last expires.
type TokenSource struct {
	in    *Installation
	scope gh.InstallationTokenOptions

	mu     sync.Mutex
	minter *ghinstallation.Transport
	token  string
	// lagsUntil is when the token must have reached all of GitHub's servers. It is zero once one has accepted it.
	lagsUntil time.Time
}

// For up to maxLag after GitHub has given a token, it may answer it with 401, 403 or 404.
const (
	maxLag   = 10 * time.Second
	lagPause = 500 * time.Millisecond
)

func (in *Installation) tokenSource(repositories []int64, permissions gh.InstallationPermissions) *TokenSource {
	return &TokenSource{in: in, scope: gh.InstallationTokenOptions{RepositoryIDs: repositories, Permissions: &permissions}}
}

// Token returns a token that is good for at least a minute.
func (p *TokenSource) Token(ctx context.Context) (_ string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.minter == nil {
		p.minter = ghinstallation.NewFromAppsTransport(p.in.app.signing(), p.in.ID)
		p.minter.InstallationTokenOptions = &p.scope
	}
	before := p.token
	if p.token, err = p.minter.Token(ctx); p.token != before {
		p.lagsUntil = time.Now().Add(maxLag)
	}
	if refusal, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && refusal.Response != nil {
		defer func() { _ = refusal.Response.Body.Close() }()
		err = fmt.Errorf("GitHub gives no token for the installation %d (%s); check that it is not suspended, has this repository, and has accepted all the App's permissions",
			p.in.ID, messageOf(gh.CheckResponse(refusal.Response)))
	}
	return p.token, err
}

// Discard forgets a token that GitHub has rejected, so that Token creates a new one.
func (p *TokenSource) Discard(token string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if token == p.token {
		p.minter = nil
	}
}

// Accepted notes that GitHub knows a token, so that a later refusal is believed at once.
func (p *TokenSource) Accepted(token string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if token == p.token {
		p.lagsUntil = time.Time{}
	}
}

// Lags reports whether a token may have been refused only for being new, and if so waits a
// moment. Another token would be newer still, so the caller should try the same one again.
func (p *TokenSource) Lags(ctx context.Context, token string) bool {
	p.mu.Lock()
	young := token == p.token && time.Now().Before(p.lagsUntil)
	p.mu.Unlock()
	if !young {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(lagPause):
		return true
	}
}

// send sends a request until the answer cannot be due to the token's youth.
func (p *TokenSource) send(req *http.Request, token string) (resp *http.Response, err error) {
	for {
		signed := req.Clone(req.Context())
		if req.GetBody != nil {
			if signed.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
		signed.Header.Set("Authorization", "Bearer "+token)
		if resp, err = retrying(p.in).RoundTrip(signed); err != nil {
			return nil, err
		}
		if resp.StatusCode < http.StatusBadRequest {
			p.Accepted(token)
		}
		_, limited := rateWait(resp)
		refused := slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, resp.StatusCode)
		if limited || !refused || !p.Lags(req.Context(), token) {
			return resp, nil
		}
		_ = resp.Body.Close()
	}
}

// RoundTrip sends a request with a token, and once more if that has been revoked.
// Redirects are followed below it, where the token does not go to another host.
func (p *TokenSource) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	if err := p.in.await(ctx); err != nil {
		return nil, err
	}
	for again := true; ; again = false {
		token, err := p.Token(ctx)
		if err != nil {
			return nil, err
		}
		resp, err := p.send(req, token)
		if _, limited := rateWait(resp); err == nil && resp.StatusCode == http.StatusForbidden && !limited {
			defer func() { _ = resp.Body.Close() }()
			return nil, Forbidden(messageOf(gh.CheckResponse(resp)))
		}
		if err != nil || resp.StatusCode != http.StatusUnauthorized {
			return resp, err
		}
		_ = resp.Body.Close()
		if p.Discard(token); !again {
			// As a 401, this would be taken for a fault in the workflow, and stop the run.
			return nil, errors.New("GitHub does not accept a token that it has just given")
		}
	}
}

// actionsApp is the id of the App whose tokens workflows get as their own.
const actionsApp = "15368"

// MayBeWorkflows reports whether a token may be a workflow's own. An installation token names its App, as in ghs_ID_…,
// but one of the older form does not.
func MayBeWorkflows(token string) bool {
	rest, installation := strings.CutPrefix(token, "ghs_")
	app, _, named := strings.Cut(rest, "_")
	return installation && (!named || app == actionsApp)
}
