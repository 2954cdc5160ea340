package forge

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/go-github/v66/github"
)

// A Ruleset puts rules on the branches that match a pattern. A push is refused for "update", "pull_request",
// "creation", "required_signatures" and "required_linear_history"; other kinds are only listed.
type Ruleset struct {
	Branches string
	// Rules are GitHub's names. "required_status_checks=NAME" requires that status.
	Rules  []string
	Bypass []string // logins
}

// AddRuleset adds an active ruleset. Commit and SetBranch are not bound by it.
func (r *Repo) AddRuleset(set Ruleset) {
	defer r.f.lock()()
	r.rulesets = append(r.rulesets, set)
}

func listRules(c *call) reply {
	type check struct {
		Context string `json:"context"`
	}
	type parameters struct {
		Checks []check `json:"required_status_checks"`
		Strict bool    `json:"strict_required_status_checks_policy"`
	}
	type rule struct {
		Type       string      `json:"type"`
		Ruleset    int         `json:"ruleset_id"`
		Parameters *parameters `json:"parameters,omitempty"`
	}
	rules := []rule{}
	for i, set := range c.repo.rulesets {
		if !doublestar.MatchUnvalidated(set.Branches, c.PathValue("branch")) {
			continue
		}
		for _, text := range set.Rules {
			kind, status, requires := strings.Cut(text, "=")
			if rules = append(rules, rule{Type: kind, Ruleset: i + 1}); requires {
				rules[len(rules)-1].Parameters = &parameters{Checks: []check{{status}}}
			}
		}
	}
	return reply{http.StatusOK, rules}
}

func getRuleset(c *call) reply {
	id, bypass := int(c.number("ruleset_id")), "never"
	if id < 1 || id > len(c.repo.rulesets) {
		return notFound
	}
	if slices.Contains(c.repo.rulesets[id-1].Bypass, c.token.login) {
		bypass = "always"
	}
	return reply{http.StatusOK, struct {
		ID          int    `json:"id"`
		Name        string `json:"name"`
		Source      string `json:"source"`
		Enforcement string `json:"enforcement"`
		Bypass      string `json:"current_user_can_bypass"`
	}{id, "Rules", c.repo.FullName, "active", bypass}}
}

// rulesFor tells the update hook of the rules that bind a user, as lines of "KIND PATTERN".
func (r *Repo) rulesFor(login string) (lines string) {
	for _, set := range r.rulesets {
		for _, kind := range set.Rules {
			if !slices.Contains(set.Bypass, login) {
				lines += kind + " refs/heads/" + set.Branches + "\n"
			}
		}
	}
	return lines
}

// Enqueue adds a pull request to its base's merge queue, and returns the commit whose checks the queue asks for.
func (r *Repo) Enqueue(number int, login string) string {
	r.f.t.Helper()
	defer r.f.lock()()
	p := r.mustIssue(number).pull
	base := r.branches()[p.base]
	head := r.mergeCommit(login, "Merge pull request", base, p.headSHA, false)
	ref := fmt.Sprintf("refs/heads/gh-readonly-queue/%s/pr-%d-%s", p.base, number, base)
	r.git("update-ref", ref, head)
	asked := payload{Action: "checks_requested", MergeGroup: &github.MergeGroup{HeadSHA: &head, HeadRef: &ref, BaseSHA: &base, BaseRef: new("refs/heads/" + p.base)}}
	r.notify("merge_group", login, asked)
	r.trigger(event{name: "merge_group", actor: login, ref: ref, sha: head, payload: asked, branch: p.base})
	return head
}
