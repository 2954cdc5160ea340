package ghapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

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
}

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
	p.token, err = p.minter.Token(ctx)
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

// RoundTrip sends a request with a token, and once more if that has been revoked.
// Redirects are followed below it, where the token does not go to another host.
func (p *TokenSource) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	if err := p.in.await(ctx); err != nil {
		return nil, err
	}
	for again := true; ; again = false {
		token, err := p.Token(ctx)
		signed := req.Clone(ctx)
		if req.GetBody != nil && err == nil {
			signed.Body, err = req.GetBody()
		}
		if err != nil {
			return nil, err
		}
		signed.Header.Set("Authorization", "Bearer "+token)
		resp, err := retrying(p.in).RoundTrip(signed)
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
