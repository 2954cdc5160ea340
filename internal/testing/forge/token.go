package forge

import (
	"crypto/rand"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// ActionsBot is the author of whatever a workflow token writes.
const ActionsBot = "github-actions[bot]"

// Role is a user's role in a repository.
type Role string

// The roles. A user who was given none has None.
const (
	None     Role = "none"
	Read     Role = "read"
	Triage   Role = "triage"
	Write    Role = "write"
	Maintain Role = "maintain"
	Admin    Role = "admin"
)

// permission is the coarser level that the API reports beside the role.
func (r Role) permission() Role {
	switch r {
	case Maintain:
		return Write
	case Triage:
		return Read
	}
	return r
}

type token struct {
	login  string
	run    *Run    // only for a workflow's token
	access *access // only for an App's
	user   *Run    // the run that its requests are counted for, if any
	quota  *quota
	lag    int // how many more requests are refused
}

// PersonalToken makes a token that can do whatever the user's role allows, and
// may change workflow files.
func (f *Forge) PersonalToken(login string) string {
	defer f.lock()()
	f.userID(login)
	secret := "ghp_" + (rand.Text() + rand.Text())[:36]
	f.tokens[secret] = &token{login: login, quota: &quota{limit: 5000}}
	return secret
}

// installationSecret has the form and about the length of an installation token.
func installationSecret(appID int64) string {
	return "ghs_" + strconv.FormatInt(appID, 10) + "_eyJ" + rand.Text() + ".eyJ" + strings.Repeat(rand.Text(), 14) + "." + strings.Repeat(rand.Text()+"-_", 3) + "A"
}

func (f *Forge) workflowToken(run *Run) string {
	const actionsAppID = 15368
	secret := installationSecret(actionsAppID)
	f.tokens[secret] = &token{login: ActionsBot, run: run, user: run, quota: &run.repo.quota}
	return secret
}

// present finds the token of a request, or nil, and counts the request if it is an App's.
func (f *Forge) present(secret string) *token {
	t := f.tokens[secret]
	if t != nil && t.access != nil {
		t.access.installation.app.requests++
	}
	return t
}

func (t *token) valid() bool {
	return t != nil && (t.access == nil || !t.access.installation.gone && time.Now().Before(t.access.expires))
}

func (t *token) suspended() bool { return t.access != nil && !t.access.installation.suspended.IsZero() }

// personal reports whether the token is bound by a user's role, and not by permissions.
func (t *token) personal() bool { return t.run == nil && t.access == nil }

func (t *token) sees(r *Repo) bool {
	if r == nil {
		return false
	}
	if t.run != nil {
		return t.run.repo == r
	}
	if t.access != nil {
		return t.access.covers(r)
	}
	return r.role(t.login) != None
}

// may reports whether the token has a permission, such as "contents:write", in
// a repository that it sees.
func (t *token) may(r *Repo, permission string) bool {
	scope, level, _ := strings.Cut(permission, ":")
	if t.run != nil && level == "write" && t.run.event.fromFork() {
		return false
	}
	if t.run != nil {
		return scope == "metadata" || t.run.permissions().allow(scope, level)
	}
	if t.access != nil {
		return t.access.permissions.allow(scope, level)
	}
	if level == "read" || scope == "issues" || scope == "pull-requests" {
		return true // a reader may comment
	}
	return r.role(t.login).permission() != Read
}

// quota is a primary rate limit.
type quota struct {
	limit, used int
	reset       time.Time
}

// SetRateLimit leaves the repository's workflow tokens that many requests until
// the given time has passed. They otherwise share 1,000 an hour.
func (r *Repo) SetRateLimit(remaining int, resetIn time.Duration) {
	defer r.f.lock()()
	r.quota.leave(remaining, resetIn)
}

func (q *quota) leave(remaining int, resetIn time.Duration) {
	q.used, q.reset = q.limit-remaining, now().Add(resetIn)
}

// spend charges one request, if one is left, and writes the rate-limit headers.
func (q *quota) spend(h http.Header) bool {
	if !now().Before(q.reset) {
		q.used, q.reset = 0, now().Add(time.Hour)
	}
	ok := q.used < q.limit
	if ok {
		q.used++
	}
	h.Set("X-RateLimit-Limit", strconv.Itoa(q.limit))
	h.Set("X-RateLimit-Used", strconv.Itoa(q.used))
	h.Set("X-RateLimit-Remaining", strconv.Itoa(q.limit-q.used))
	h.Set("X-RateLimit-Reset", strconv.FormatInt(q.reset.Unix(), 10))
	h.Set("X-RateLimit-Resource", "core")
	return ok
}
