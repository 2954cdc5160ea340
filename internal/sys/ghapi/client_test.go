package ghapi

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// A reply is a status and pairs of header names and values. Status 0 drops the connection.
type reply struct {
	status  int
	message string
	header  []string
}

// serve answers with replies in turn, and repeats the last.
func serve(t *testing.T, replies []reply) (*Client, *atomic.Int32) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		r := replies[min(int(calls.Add(1)), len(replies))-1]
		if r.status == 0 {
			panic(http.ErrAbortHandler)
		}
		for i := 0; i < len(r.header); i += 2 {
			w.Header().Set(r.header[i], r.header[i+1])
		}
		w.WriteHeader(r.status)
		_, _ = fmt.Fprintf(w, `{"message": %q}`, r.message)
	}))
	t.Cleanup(server.Close)
	client, err := New(server.URL, "made-up", "acme/app")
	if err != nil {
		t.Fatal(err)
	}
	return client, &calls
}

func spentUntil(reset time.Time) []string {
	return []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", strconv.FormatInt(reset.Unix(), 10)}
}

func TestRetries(t *testing.T) {
	ok := reply{status: 200}
	slowDown := reply{403, "You have exceeded a secondary rate limit.", []string{"Retry-After", "0"}}
	for _, tt := range []struct {
		name    string
		create  bool
		replies []reply
		calls   int32
		err     string
		setup   bool
	}{
		{name: "server error", replies: []reply{{status: 502}, ok}, calls: 2},
		{name: "dropped connection", replies: []reply{{}, ok}, calls: 2},
		{name: "lasting server error", replies: []reply{{status: 503}}, calls: 4, err: "503"},
		{name: "creation after a server error", create: true, replies: []reply{{status: 502}, ok}, calls: 1, err: "502"},
		{name: "creation after a dropped connection", create: true, replies: []reply{{}, ok}, calls: 1, err: "trying to comment"},
		{name: "creation after a limit", create: true, replies: []reply{slowDown, ok}, calls: 2},
		{name: "lasting secondary limit", replies: []reply{slowDown}, calls: 4, err: "rate limit"},
		{name: "limit that resets now", replies: []reply{{403, "API rate limit exceeded", spentUntil(time.Now())}, ok}, calls: 2},
		{name: "limit that resets late", replies: []reply{{403, "API rate limit exceeded", spentUntil(time.Now().Add(time.Hour))}}, calls: 1, err: "rate limit"},
		{name: "missing permission", replies: []reply{{status: 403}}, calls: 1, err: "pull-requests: write", setup: true},
		{name: "bad token", replies: []reply{{status: 401}}, calls: 1, err: "github-token", setup: true},
		{name: "gone", replies: []reply{{status: 404}}, calls: 1, err: ErrNotFound.Error()},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			client, calls := serve(t, tt.replies)
			var err error
			if tt.create {
				_, err = client.CreateComment(t.Context(), 1, "text")
			} else {
				err = client.EditComment(t.Context(), 1, "text")
			}
			_, setup := errors.AsType[*SetupError](err)
			if calls.Load() != tt.calls || setup != tt.setup || (err == nil) != (tt.err == "") || err != nil && !strings.Contains(err.Error(), tt.err) {
				t.Errorf("%d calls, error %v (of set-up: %t)", calls.Load(), err, setup)
			}
		})
	}
}

func TestRateWait(t *testing.T) {
	for _, tt := range []struct {
		reply
		wait    time.Duration
		limited bool
	}{
		{reply{status: 403, header: append(spentUntil(time.Now().Add(time.Hour)), "Retry-After", "120")}, 2 * time.Minute, true},
		{reply{status: 403, header: spentUntil(time.Now().Add(time.Hour))}, time.Hour, true},
		{reply{status: 429}, time.Minute, true},
		{reply{status: 403, message: "You have exceeded a secondary rate limit."}, time.Minute, true},
		{reply{status: 403}, 0, false},
		{reply{status: 200, header: spentUntil(time.Now().Add(time.Hour))}, 0, false},
	} {
		resp := &http.Response{StatusCode: tt.status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(tt.message))}
		for i := 0; i < len(tt.header); i += 2 {
			resp.Header.Set(tt.header[i], tt.header[i+1])
		}
		if wait, limited := rateWait(resp); limited != tt.limited || limited && wait.Round(time.Minute) != tt.wait {
			t.Errorf("%+v: got %s, %t", tt.reply, wait, limited)
		}
	}
}
