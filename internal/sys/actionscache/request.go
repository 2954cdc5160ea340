package actionscache

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// version sets our entries apart from those of other programs, whatever their keys.
var version = fmt.Sprintf("%x", sha256.Sum256([]byte("looptick")))

// transferLimit bounds the whole of a restore or a save.
const transferLimit = 5 * time.Minute

var errSlow = errors.New("the cache service is too slow")

// A query and an answer have the fields of all three of the service's methods.
type (
	query struct {
		Key         string   `json:"key"`
		Version     string   `json:"version"`
		RestoreKeys []string `json:"restore_keys,omitempty"`
		Size        int64    `json:"size_bytes,omitempty,string"`
	}
	answer struct {
		OK          bool   `json:"ok"`
		Message     string `json:"message"`
		UploadURL   string `json:"signed_upload_url"`
		DownloadURL string `json:"signed_download_url"`
	}
)

// A refusal is a response whose status is not one of success.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the cache service answered %d: %s", r.status, r.text), ": ")
}

func hasStatus(err error, status int) bool {
	r, refused := errors.AsType[refusal](err)
	return refused && r.status == status
}

func (c *Client) call(ctx context.Context, method string, q query) (a answer, err error) {
	q.Version = version
	body, err := json.Marshal(q)
	if err != nil {
		return a, err
	}
	header := http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}}
	address := c.url + "/twirp/github.actions.results.api.v1.CacheService/" + method
	reply, err := c.exchange(ctx, http.MethodPost, address, header, whole(body))
	if err == nil && json.Unmarshal(reply, &a) != nil {
		err = errors.New("the cache service's answer is not JSON")
	}
	return a, err
}

func whole(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// exchange sends a body and returns the short reply. Each MiB of the body earns it more time.
func (c *Client) exchange(ctx context.Context, method, address string, header http.Header, body *io.SectionReader) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.patience+c.patience/5*time.Duration(body.Size()>>20), errSlow)
	defer cancel()
	response, err := c.send(ctx, method, address, header, body)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	return reply, c.redact(ctx, err)
}

// send makes a request, and makes it once more after a fault of the network or the server.
func (c *Client) send(ctx context.Context, method, address string, header http.Header, body *io.SectionReader) (*http.Response, error) {
	response, err := c.sendOnce(ctx, method, address, header, body)
	if r, refused := errors.AsType[refusal](err); err == nil || refused && r.status < http.StatusInternalServerError {
		return response, err
	}
	select {
	case <-ctx.Done():
		return nil, err
	case <-time.After(c.pause):
		return c.sendOnce(ctx, method, address, header, body)
	}
}

func (c *Client) sendOnce(ctx context.Context, method, address string, header http.Header, body *io.SectionReader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, errors.New("the cache service's address is not a URL")
	}
	request.Header = header
	if body != nil {
		request.Body, request.ContentLength = io.NopCloser(io.NewSectionReader(body, 0, body.Size())), body.Size()
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, c.redact(ctx, err)
	}
	defer func() { _ = response.Body.Close() }()
	// Only the service's own errors are JSON. Those of its storage quote the signature, and are left out.
	var twirp struct{ Msg string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&twirp)
	return nil, refusal{response.StatusCode, c.clean(twirp.Msg)}
}

// redact makes an error of net/http, which quotes the URL, fit to be shown.
func (c *Client) redact(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return errors.New("the connection to the cache service failed: " + c.clean(err.Error()))
}

var urlOrQuery = lazyregexp.MustCompile(`\S*(://|sig=)\S*`)

// clean makes another machine's words one short line with no secret.
func (c *Client) clean(text string) string {
	text = urlOrQuery.ReplaceAllString(strings.ReplaceAll(text, c.token, "***"), "***")
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(text), " "))
}
