package forge

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

func (run *Run) expand(text string) string { return expand(run.repo.f.t, text, run.named) }

// named gives the values that a run's expressions can name.
func (run *Run) named(name string) (any, bool) {
	context, key, _ := strings.Cut(name, ".")
	switch {
	case name == "github.token" || name == "secrets.GITHUB_TOKEN":
		if run.step == nil {
			return nil, false
		}
		return run.step.Token, true
	case context == "secrets":
		return run.secret(strings.ToUpper(key)), true
	case context == "inputs":
		return run.Inputs[key], true
	case strings.HasPrefix(name, "github.event."):
		var value any
		data, err := json.Marshal(run.event.payload)
		run.repo.f.must(err)
		run.repo.f.must(json.Unmarshal(data, &value))
		for step := range strings.SplitSeq(strings.TrimPrefix(key, "event."), ".") {
			object, _ := value.(map[string]any)
			value = object[step]
		}
		return value, true
	}
	value, known := run.githubEnv()["GITHUB_"+strings.ToUpper(key)]
	return value, known && context == "github"
}

// SetAppSecret makes ${{ secrets.NAME }} a new installation token of an App each time, as a step that
// mints one would. The App gets no webhooks, and what the token does is counted for the run.
func (r *Repo) SetAppSecret(name, slug string) {
	r.f.t.Helper()
	app := r.f.CreateApp(slug)
	app.SetTokenLife(24 * time.Hour)
	in := app.Install(r.Owner, r)
	defer r.f.lock()()
	app.events, r.appSecrets[strings.ToUpper(name)] = nil, in
}

func (run *Run) secret(name string) string {
	if run.Actor == "dependabot[bot]" && slices.Contains([]string{"push", "pull_request", "pull_request_review", "pull_request_review_comment"}, run.Event) {
		return ""
	}
	in := run.repo.appSecrets[name]
	if in == nil {
		return run.repo.secrets[name]
	}
	secret := in.mint(nil, in.app.permissions).secret
	run.repo.f.tokens[secret].user = run
	return secret
}
