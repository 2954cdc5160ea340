// Package ghapi makes looptick's calls to GitHub's API. Its retries respect the rate limits, and
// its errors name the missing permission.
package ghapi

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// These are GitHub's public addresses, and the path of the API on GitHub Enterprise Server.
const (
	PublicServer   = "https://github.com"
	PublicAPI      = "https://api.github.com"
	EnterprisePath = "/api/v3"
)

// A Client calls the API for one repository.
type Client struct {
	api *gh.Client
	// These may have other tokens than api.
	mutations, checks *gh.Client
	owner, repo       string
}

// New returns a client for the repository "owner/name" at apiURL.
func New(apiURL, token, repository string) (*Client, error) {
	c, err := newClient(apiURL, retrying(http.DefaultTransport), repository)
	if err == nil {
		c.api = c.api.WithAuthToken(token)
		c.mutations, c.checks = c.api, c.api
	}
	return c, err
}

func newClient(apiURL string, transport http.RoundTripper, repository string) (*Client, error) {
	owner, repo, ok := strings.Cut(repository, "/")
	if !ok {
		return nil, fmt.Errorf("the repository %q is not OWNER/NAME", repository)
	}
	api, err := newAPI(apiURL, transport)
	return &Client{api: api, mutations: api, checks: api, owner: owner, repo: repo}, err
}

func newAPI(apiURL string, transport http.RoundTripper) (*gh.Client, error) {
	base, err := url.Parse(strings.TrimSuffix(apiURL, "/") + "/")
	if err != nil {
		return nil, fmt.Errorf("the API's address: %w", err)
	}
	api := gh.NewClient(&http.Client{Transport: transport})
	api.BaseURL, api.UserAgent = base, "looptick"
	return api, nil
}
