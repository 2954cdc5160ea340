package forge

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// manifest is the part of an App's manifest that the forge knows.
type manifest struct {
	Name, Description, URL string
	Public                 bool
	Hook                   struct {
		URL    string
		Active bool
	} `json:"hook_attributes"`
	Redirect    string   `json:"redirect_url"`
	Permissions grant    `json:"default_permissions"`
	Events      []string `json:"default_events"`
}

// eventScopes has the permission without which GitHub refuses each event.
var eventScopes = map[string]string{
	"push": "contents", "issues": "issues", "issue_comment": "issues", "pull_request": "pull_requests", "pull_request_review": "pull_requests", "workflow_run": "actions",
	"pull_request_review_comment": "pull_requests", "merge_group": "merge_queues",
}

func parseManifest(text string) (m manifest, err error) {
	d := json.NewDecoder(strings.NewReader(text))
	d.DisallowUnknownFields()
	if err := d.Decode(&m); err != nil {
		return m, err
	}
	if m.URL == "" || m.Hook.URL == "" || m.Redirect == "" {
		return m, errors.New("url, hook_attributes.url and redirect_url are required")
	}
	for _, event := range m.Events {
		if !m.Permissions.allow(eventScopes[event], "read") {
			return m, fmt.Errorf("no permission supports the event %s", event)
		}
	}
	return m, nil
}

var newAppPage = template.Must(template.New("").Parse(`<!doctype html>
<title>Register new GitHub App</title>
<form method="post" action="{{.Action}}">
<input type="hidden" name="manifest" value="{{.Manifest}}">
<input name="name" value="{{.Name}}" required>
<button>Create GitHub App for {{.Owner}}</button>
</form>`))

// routeManifests adds the new-App page, and the icon that a browser asks for.
func (f *Forge) routeManifests(web *http.ServeMux) {
	web.HandleFunc("POST /settings/apps/new", f.serveNewApp)
	web.HandleFunc("POST /organizations/{org}/settings/apps/new", f.serveNewApp)
	web.HandleFunc("GET /favicon.ico", http.NotFound)
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

// serveNewApp locks. It asks for a name, and registers the App once it has one.
func (f *Forge) serveNewApp(w http.ResponseWriter, req *http.Request) {
	defer f.lock()()
	m, err := parseManifest(req.PostFormValue("manifest"))
	if err != nil {
		http.Error(w, "Invalid GitHub App configuration: "+err.Error(), http.StatusUnprocessableEntity)
		return
	}
	slug := strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(req.PostFormValue("name")), "-"), "-")
	switch {
	case slug == "":
		f.must(newAppPage.Execute(w, struct{ Action, Manifest, Name, Owner string }{
			f.ServerURL + req.URL.RequestURI(), req.PostFormValue("manifest"), m.Name, cmp.Or(req.PathValue("org"), "you"),
		}))
	case slices.ContainsFunc(f.apps, func(a *App) bool { return a.Slug == slug }):
		http.Error(w, "Name is already taken", http.StatusUnprocessableEntity)
	default:
		back := url.Values{"code": {f.issueCode(f.createApp(slug, m.Permissions, m.Events))}}
		if state := req.FormValue("state"); state != "" {
			back.Set("state", state)
		}
		http.Redirect(w, req, m.Redirect+"?"+back.Encode(), http.StatusFound)
	}
}

// issueCode puts the App's credentials by, until the code is converted.
func (f *Forge) issueCode(a *App) string {
	answer, err := json.Marshal(struct {
		appJSON
		ClientID     string `json:"client_id"`
		ClientSecret string `json:"client_secret"`
		Secret       string `json:"webhook_secret"`
		PEM          string `json:"pem"`
	}{a.json(), rand.Text(), rand.Text(), a.Secret, string(a.PEM)})
	f.must(err)
	code := rand.Text()
	f.must(os.WriteFile(f.codeFile(code), answer, 0o600))
	return code
}

func (f *Forge) codeFile(code string) string {
	return filepath.Join(f.dir, "code-"+url.PathEscape(code))
}

// convertManifest locks. It is not among the routes, which all take a credential.
func (f *Forge) convertManifest(w http.ResponseWriter, req *http.Request) {
	defer f.lock()()
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	file := f.codeFile(req.PathValue("code"))
	answer, err := os.ReadFile(file)
	if err != nil {
		w.WriteHeader(notFound.status)
		_ = json.NewEncoder(w).Encode(notFound.body) // the client may have gone
		return
	}
	f.must(os.Remove(file))
	w.WriteHeader(http.StatusCreated)
	_, _ = w.Write(answer) // likewise
}
