package ghapi

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	requestTimeout = 30 * time.Second
	// maxRateWait is the longest that a limit is waited out with a runner held.
	maxRateWait = 2 * time.Minute
)

func retrying(transport http.RoundTripper) http.RoundTripper {
	return &retryablehttp.RoundTripper{Client: &retryablehttp.Client{
		HTTPClient: &http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: redirect},
		RetryMax:   3, RetryWaitMin: 500 * time.Millisecond, RetryWaitMax: 30 * time.Second,
		CheckRetry: shouldRetry, Backoff: backoff, ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}}
}

// redirect keeps the token from the address of a download, and from any other server. Go alone would
// send it to a subdomain or another port.
func redirect(req *http.Request, via []*http.Request) error {
	if req.Response.StatusCode == http.StatusFound || req.URL.Host != via[0].URL.Host {
		req.Header.Del("Authorization")
	}
	if len(via) >= 10 {
		return http.ErrUseLastResponse
	}
	return nil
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

// rateLimit appears in the body of a response that reports a rate limit.
const rateLimit = "rate limit"

// peek returns the start of a response's body, and leaves it to be read.
func peek(resp *http.Response) []byte {
	start, _ := io.ReadAll(io.LimitReader(resp.Body, 4<<10)) // The next reader meets the error too.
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
