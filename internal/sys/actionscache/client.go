// Package actionscache is a client of version 2 of GitHub Actions' cache service.
// GitHub does not document the protocol, so this follows what actions/toolkit sends.
//
// A cache only saves time, so the client gives up early. Its errors hold neither the token nor a signed URL.
package actionscache

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"
)

// A Client reaches the cache of one job. It is safe for concurrent use.
type Client struct {
	url, token        string
	canRead, canWrite bool

	patience  time.Duration // for an answer, or for the next bytes of a download
	pause     time.Duration // before a request is made again
	blockSize int64
}

// FromEnv returns nil if the job has no cache service, or may not use it.
// The runner gives the variables to container and Node actions, and not to `run` steps.
func FromEnv() *Client {
	url, token := os.Getenv("ACTIONS_RESULTS_URL"), os.Getenv("ACTIONS_RUNTIME_TOKEN")
	mode := strings.ToLower(strings.TrimSpace(os.Getenv("ACTIONS_CACHE_MODE")))
	if url == "" || token == "" || mode == "none" {
		return nil
	}
	return &Client{
		url: strings.TrimSuffix(url, "/"), token: token,
		canRead: mode != "write-only", canWrite: mayWrite(mode, token, os.Getenv("GITHUB_EVENT_NAME")),
		patience: 10 * time.Second, pause: 500 * time.Millisecond, blockSize: 32 << 20,
	}
}

// CanSave reports whether the job may add entries. It makes no call.
func (c *Client) CanSave() bool { return c != nil && c.canWrite }

// lowTrust are the events that GitHub gives a read-only cache, unless the workflow has a cache-mode.
var lowTrust = []string{"issue_comment", "issues", "pull_request_target", "workflow_run"}

func mayWrite(mode, token, event string) bool {
	if mode == "read" {
		return false
	}
	if scopes, known := scopesOf(token); known {
		return slices.ContainsFunc(scopes, func(s scope) bool { return s.Permission&writePermission != 0 })
	}
	return mode == "write" || mode == "write-only" || !slices.Contains(lowTrust, event)
}

// A scope is what a token may do with the entries of one ref.
type scope struct{ Permission int }

const writePermission = 2

// scopesOf reads the token's claim `ac`, which is JSON in a string. Only the service need check the signature.
func scopesOf(token string) (scopes []scope, known bool) {
	_, rest, _ := strings.Cut(token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	text, err := base64.RawURLEncoding.DecodeString(payload)
	var claims struct{ AC string }
	err = cmp.Or(err, json.Unmarshal(text, &claims))
	err = cmp.Or(err, json.Unmarshal([]byte(claims.AC), &scopes))
	return scopes, err == nil
}
