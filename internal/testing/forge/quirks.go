package forge

import (
	"net/http"
	"slices"
)

// This file has the ways in which GitHub is late, or acts by itself.

// LagTokens has each token minted from now on refused that many times, with 401, 403 and 404 in turn, as if it had
// not reached every server yet.
func (a *App) LagTokens(times int) {
	defer a.f.lock()()
	a.lag = times
}

// lagging returns the status with which a request is refused for its token's youth, or 0.
func (t *token) lagging() int {
	if t == nil || t.lag == 0 {
		return 0
	}
	t.lag--
	return []int{http.StatusNotFound, http.StatusForbidden, http.StatusUnauthorized}[t.lag%3]
}

// FailCommitRefs rejects the next pushes as GitHub does in an outage.
func (r *Repo) FailCommitRefs(times int) { r.FailPush(Fault{Times: times, commitRefs: true}) }

// StallIndex keeps later workflow runs out of filtered lists, and later issues out of searches.
func (r *Repo) StallIndex() {
	defer r.f.lock()()
	r.indexed = r.f.nextID()
}

func (r *Repo) inIndex(id int64) bool { return r.indexed == 0 || id < r.indexed }

// PassQuietDays lets days pass without activity. A scheduled workflow is disabled once 60 have passed since it was
// last enabled, as in a public repository.
func (r *Repo) PassQuietDays(days int) {
	defer r.f.lock()()
	for _, w := range r.listeners(r.branches()[defaultBranch], "schedule") {
		if w.state.quietDays += days; w.state.quietDays >= 60 {
			w.state.disabled = true
		}
	}
}

// Lock locks a conversation, after which no bot can comment there.
func (r *Repo) Lock(number int) {
	defer r.f.lock()()
	r.issue(number).locked = true
}

// AllowAppWorkflows gives or takes the permission to change workflows, for the Apps of SetAppSecret.
func (r *Repo) AllowAppWorkflows(allow bool) {
	defer r.f.lock()()
	for _, in := range r.appSecrets {
		if delete(in.app.permissions, "workflows"); allow {
			in.app.permissions["workflows"] = "write"
		}
	}
}

// AllowPulls switches pull requests on, as they are at first, or off. Only the repository's settings show it.
func (r *Repo) AllowPulls(allow bool) {
	defer r.f.lock()()
	r.pullsOff = !allow
}

// AllowOnlyEvents adds a policy that lets no other event start a workflow.
func (r *Repo) AllowOnlyEvents(events ...string) {
	defer r.f.lock()()
	r.onlyEvents = events
}

func (r *Repo) blocks(event string) bool {
	return r.onlyEvents != nil && !slices.Contains(r.onlyEvents, event)
}

// policiesPath is newer than the pinned description of the REST API.
const policiesPath = "/repos/{owner}/{repo}/actions/policies"

type policyJSON struct {
	ID          int              `json:"id"`
	Name        string           `json:"name"`
	Enforcement string           `json:"enforcement"`
	Rules       []policyRuleJSON `json:"rules,omitempty"`
}

type policyRuleJSON struct {
	Type       string              `json:"type"`
	Parameters map[string][]string `json:"parameters"`
}

func listPolicies(c *call) reply {
	list := []policyJSON{}
	if c.repo.onlyEvents != nil {
		list = append(list, policyJSON{ID: 1, Name: "Events", Enforcement: "active"})
	}
	return reply{http.StatusOK, struct {
		Total    int          `json:"total_count"`
		Policies []policyJSON `json:"policies"`
	}{len(list), list}}
}

func getPolicy(c *call) reply {
	if c.repo.onlyEvents == nil || c.number("policy_id") != 1 {
		return notFound
	}
	return reply{http.StatusOK, policyJSON{1, "Events", "active", []policyRuleJSON{{"restrict_action_events", map[string][]string{"allowed_events": c.repo.onlyEvents}}}}}
}
