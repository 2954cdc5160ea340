// Package github is the few REST calls that looptick makes, with retries that
// obey GitHub's limits and errors that name the missing permission.
package github

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
	"github.com/hashicorp/go-retryablehttp"
)

// A Client calls the API for one repository.
type Client struct {
	api         *gh.Client
	owner, repo string
}

const (
	requestTimeout = 30 * time.Second
	// maxRateWait is the longest that a limit is waited out with a runner held.
	maxRateWait = 2 * time.Minute
)

// New returns a client for the repository "owner/name" at apiURL.
func New(apiURL, token, repository string) (*Client, error) {
	c, err := newClient(apiURL, retrying(http.DefaultTransport), repository)
	if err == nil {
		c.api = c.api.WithAuthToken(token)
	}
	return c, err
}

func newClient(apiURL string, transport http.RoundTripper, repository string) (*Client, error) {
	owner, repo, ok := strings.Cut(repository, "/")
	if !ok {
		return nil, fmt.Errorf("the repository %q is not OWNER/NAME", repository)
	}
	api, err := newAPI(apiURL, transport)
	return &Client{api, owner, repo}, err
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

func retrying(wire http.RoundTripper) http.RoundTripper {
	return &retryablehttp.RoundTripper{Client: &retryablehttp.Client{
		HTTPClient: &http.Client{Transport: wire, Timeout: requestTimeout},
		RetryMax:   3, RetryWaitMin: 500 * time.Millisecond, RetryWaitMax: 30 * time.Second,
		CheckRetry: shouldRetry, Backoff: backoff, ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}}
}

// once marks the context of a call that creates something. If its reply is
// lost, the caller has to look before it tries again.
type once struct{}

func shouldRetry(ctx context.Context, resp *http.Response, err error) (bool, error) {
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	if wait, limited := rateWait(resp); limited {
		return wait <= maxRateWait, nil
	}
	return ctx.Value(once{}) == nil && (err != nil || resp.StatusCode >= http.StatusInternalServerError), nil
}

func backoff(least, most time.Duration, attempt int, resp *http.Response) time.Duration {
	if wait, limited := rateWait(resp); limited {
		return wait
	}
	return retryablehttp.DefaultBackoff(least, most, attempt, nil)
}

// rateWait reads a rate limit as GitHub asks: Retry-After, then the reset time,
// or else a minute.
func rateWait(resp *http.Response) (wait time.Duration, limited bool) {
	if resp == nil || resp.StatusCode != http.StatusForbidden && resp.StatusCode != http.StatusTooManyRequests {
		return 0, false
	}
	if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if wait, spent := quotaWait(resp); spent {
		return wait, true
	}
	return time.Minute, resp.StatusCode == http.StatusTooManyRequests || bytes.Contains(peek(resp), []byte(rateLimit))
}

// rateLimit is in the text of a refusal that is one.
const rateLimit = "rate limit"

// peek returns the start of a response's body, and leaves it to be read.
func peek(resp *http.Response) []byte {
	start, _ := io.ReadAll(io.LimitReader(resp.Body, 4<<10)) // the next reader meets the error too
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), resp.Body), resp.Body}
	return start
}

// quotaWait returns how long it is until the hour's quota is reset, if it is spent.
func quotaWait(resp *http.Response) (wait time.Duration, spent bool) {
	reset, err := strconv.ParseInt(resp.Header.Get("X-RateLimit-Reset"), 10, 64)
	return max(time.Until(time.Unix(reset, 0)), 0) + time.Second, err == nil && resp.Header.Get("X-RateLimit-Remaining") == "0"
}

// A SetupError is a call that cannot succeed until a person changes the workflow.
type SetupError struct{ Message string }

func (e *SetupError) Error() string { return e.Message }

// Lacks returns the error of a token that may not do something.
func Lacks(permission, doing string) error {
	return &SetupError{fmt.Sprintf("the token may not %s; add `%s` to the workflow's permissions", doing, permission)}
}

// ErrNotFound is the error of something that is not there, or no longer.
var ErrNotFound = errors.New("not found")

// statusOf returns the status that GitHub refused a call with. A rate limit has
// error types of its own, and so is not taken for a missing permission.
func statusOf(err error) int {
	if refused, ok := errors.AsType[*gh.ErrorResponse](err); ok && !strings.Contains(refused.Message, rateLimit) {
		return refused.Response.StatusCode
	}
	return 0
}

// explain wraps the error of a call that needs a permission.
func explain(err error, permission, doing string) error {
	setup, explained := errors.AsType[*SetupError](err)
	switch status := statusOf(err); {
	case err == nil:
		return nil
	case explained:
		return fmt.Errorf("trying to %s: %w", doing, setup)
	case status == http.StatusUnauthorized:
		return &SetupError{"GitHub does not accept the token; check the github-token input"}
	case status == http.StatusForbidden:
		return Lacks(permission, doing)
	case status == http.StatusNotFound, status == http.StatusGone:
		return fmt.Errorf("trying to %s: %w", doing, ErrNotFound)
	default:
		return fmt.Errorf("trying to %s: %w", doing, err)
	}
}
