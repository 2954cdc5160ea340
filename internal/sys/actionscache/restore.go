package actionscache

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

// Restore streams to read the newest entry whose key starts with prefix. The service looks
// among the entries of the job's own ref first, and then among the default branch's.
// It reports found once it has called read, whose error it returns.
func (c *Client) Restore(ctx context.Context, prefix string, read func(io.Reader) error) (found bool, err error) {
	if !c.canRead {
		return false, nil
	}
	ctx, stop := context.WithTimeoutCause(ctx, transferLimit, errSlow)
	defer stop()
	entry, err := c.call(ctx, "GetCacheEntryDownloadURL", query{Key: prefix, RestoreKeys: []string{prefix}})
	if err != nil || !entry.OK {
		return false, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(c.patience, func() { cancel(errSlow) })
	response, err := c.send(ctx, http.MethodGet, entry.DownloadURL, http.Header{}, nil)
	stalled.Stop()
	if hasStatus(err, http.StatusNotFound) { // It was evicted since the service named it.
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer func() { _ = response.Body.Close() }()
	return true, read(readerFunc(func(p []byte) (int, error) {
		// The time that read takes between its calls does not count against the service.
		stalled.Reset(c.patience)
		defer stalled.Stop()
		n, err := response.Body.Read(p)
		if !errors.Is(err, io.EOF) {
			err = c.redact(ctx, err)
		}
		return n, err
	}))
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
