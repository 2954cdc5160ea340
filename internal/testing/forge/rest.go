package forge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// route is one REST operation. Its path is spelled as in GitHub's description.
type route struct {
	method, path string
	// needs lists permissions of which any one is enough. Where it depends on
	// the issue, the handler checks.
	needs  string
	handle func(*call) reply
}

// asApp is what a route needs that takes an App's JWT, and no token.
const asApp = "jwt"

// graphQLPath is not in GitHub's description of the REST API.
const graphQLPath = "/graphql"

// undescribed returns the routes that cannot be held to that description.
func undescribed() []route {
	return []route{
		{"POST", graphQLPath, "", graphQL},
		{"GET", policiesPath, "metadata:read", asAdmin(listPolicies)},
		{"GET", policiesPath + "/{policy_id}", "metadata:read", asAdmin(getPolicy)},
	}
}

func routes() []route {
	const repo = "/repos/{owner}/{repo}"
	return []route{
		{"GET", repo, "metadata:read", getRepo},
		{"GET", repo + "/collaborators/{username}/permission", "metadata:read", getPermission},
		{"GET", repo + "/pulls/{pull_number}", "pull-requests:read contents:read", getPull},
		{"GET", repo + "/pulls/{pull_number}/files", "pull-requests:read", listPullFiles},
		{"GET", repo + "/pulls", "pull-requests:read", listPulls},
		{"POST", repo + "/pulls", "pull-requests:write", createPull},
		{"PATCH", repo + "/pulls/{pull_number}", "pull-requests:write", updatePull},
		{"GET", repo + "/pulls/{pull_number}/reviews", "pull-requests:read", listReviews},
		{"GET", repo + "/issues", "issues:read pull-requests:read", listIssues},
		{"POST", repo + "/issues", "issues:write", createIssue},
		{"GET", repo + "/issues/{issue_number}", "metadata:read", getIssue},
		{"PATCH", repo + "/issues/{issue_number}", "metadata:read", updateIssue},
		{"GET", repo + "/issues/{issue_number}/events", "metadata:read", listIssueEvents},
		{"POST", repo + "/issues/{issue_number}/labels", "metadata:read", addLabels},
		{"POST", repo + "/issues/{issue_number}/assignees", "metadata:read", addAssignees},
		{"GET", repo + "/issues/comments/{comment_id}/reactions", "metadata:read", listReactions},
		{"POST", repo + "/statuses/{sha}", "statuses:write", createStatus},
		{"GET", repo + "/issues/comments", "issues:read pull-requests:read", listRepoComments},
		{"GET", repo + "/issues/{issue_number}/comments", "metadata:read", listComments},
		{"POST", repo + "/issues/{issue_number}/comments", "metadata:read", createComment},
		{"PATCH", repo + "/issues/comments/{comment_id}", "metadata:read", updateComment},
		{"DELETE", repo + "/issues/comments/{comment_id}", "metadata:read", deleteComment},
		{"POST", repo + "/issues/comments/{comment_id}/reactions", "metadata:read", createReaction},
		{"POST", repo + "/actions/workflows/{workflow_id}/dispatches", "actions:write", createDispatch},
		{"PUT", repo + "/actions/workflows/{workflow_id}/enable", "actions:write", enableWorkflow},
		{"GET", repo + "/actions/workflows/{workflow_id}/runs", "actions:read", listRuns},
		{"DELETE", repo + "/actions/caches", "actions:write", deleteCaches},
		{"GET", repo + "/actions/runs", "actions:read", listRuns},
		{"GET", repo + "/actions/runs/{run_id}", "actions:read", getRun},
		{"GET", repo + "/actions/runs/{run_id}/jobs", "actions:read", listJobs},
		{"POST", repo + "/actions/runs/{run_id}/rerun-failed-jobs", "actions:write", rerunFailedJobs},
		{"GET", repo + "/actions/jobs/{job_id}/logs", "actions:read", getJobLog},
		{"GET", repo + "/check-runs/{check_run_id}/annotations", "checks:read", listAnnotations},
		{"GET", repo + "/actions/workflows/{workflow_id}", "actions:read", getWorkflow},
		{"GET", repo + "/actions/permissions", "metadata:read", asAdmin(getActionsPolicy)},
		{"GET", repo + "/actions/permissions/workflow", "metadata:read", asAdmin(getWorkflowPolicy)},
		{"GET", repo + "/actions/secrets", "metadata:read", asAdmin(listSecrets)},
		{"GET", repo + "/actions/organization-secrets", "metadata:read", asAdmin(listSharedSecrets)},
		{"GET", repo + "/rules/branches/{branch}", "metadata:read", listRules},
		{"GET", repo + "/rulesets/{ruleset_id}", "metadata:read", getRuleset},
		{"GET", repo + "/git/matching-refs/{ref}", "contents:read", listMatchingRefs},
		{"POST", repo + "/git/refs", "contents:write", createRef},
		{"POST", repo + "/git/commits", "contents:write", createCommit},
		{"GET", repo + "/commits/{ref}/statuses", "statuses:read", listStatuses},
		{"POST", repo + "/pulls/{pull_number}/requested_reviewers", "pull-requests:write", requestReviewers},
		{"GET", repo + "/branches/{branch}", "contents:read", getBranch},
		{"GET", "/search/issues", "", searchIssues},
		{"GET", "/installation/repositories", "", listInstalledRepos},
		{"GET", "/app", asApp, getApp},
		{"GET", "/app/installations", asApp, listInstallations},
		{"POST", "/app/installations/{installation_id}/access_tokens", asApp, createAccessToken},
		{"GET", "/app/hook/deliveries", asApp, listDeliveries},
		{"GET", "/app/hook/deliveries/{delivery_id}", asApp, getDelivery},
		{"POST", "/app/hook/deliveries/{delivery_id}/attempts", asApp, createAttempt},
	}
}

// call is an authenticated request. Its handler runs with the lock held.
type call struct {
	*http.Request
	f      *Forge
	repo   *Repo
	token  *token // nil on a route for a JWT
	app    *App   // nil on any other
	body   []byte
	header http.Header // of the response
}

// reply is a status and what to encode as JSON, if anything.
type reply struct {
	status int
	body   any
}

const docsURL = "https://docs.github.com/rest"

type problem struct {
	Message string       `json:"message"`
	Errors  []fieldError `json:"errors,omitempty"`
	Docs    string       `json:"documentation_url"`
}

type fieldError struct {
	Resource string `json:"resource"`
	Field    string `json:"field,omitempty"`
	Code     string `json:"code"`
	Message  string `json:"message,omitempty"`
}

var (
	noContent = reply{status: http.StatusNoContent}
	notFound  = refuse(http.StatusNotFound, "Not Found")
	forbidden = refuse(http.StatusForbidden, "Resource not accessible by integration")
	badJSON   = refuse(http.StatusBadRequest, "Problems parsing JSON")
	badJWT    = refuse(http.StatusUnauthorized, "A JSON web token could not be decoded")
)

func refuse(status int, message string) reply {
	return reply{status, problem{Message: message, Docs: docsURL}}
}

func invalid(resource, field, message string) reply {
	return failed(fieldError{resource, field, "custom", message})
}

func failed(why fieldError) reply {
	return reply{http.StatusUnprocessableEntity, problem{"Validation Failed", []fieldError{why}, docsURL}}
}

func (f *Forge) restHandler() http.Handler {
	mux := http.NewServeMux()
	for _, rt := range append(routes(), undescribed()...) {
		mux.HandleFunc(rt.method+" "+rt.path, func(w http.ResponseWriter, req *http.Request) { f.serveREST(w, req, rt) })
	}
	mux.HandleFunc("POST /app-manifests/{code}/conversions", f.convertManifest)
	mux.HandleFunc("/", f.noRoute)
	return mux
}

func (f *Forge) noRoute(w http.ResponseWriter, req *http.Request) {
	f.t.Errorf("forge: no route for %s %s: fix the caller, or add the route", req.Method, req.URL)
	http.NotFound(w, req)
}

func (f *Forge) serveREST(w http.ResponseWriter, req *http.Request, rt route) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return // the client went away
	}
	response := httptest.NewRecorder()
	c := &call{Request: req, f: f, body: body, header: response.Header()}
	answer := c.answer(rt, f.spring(req.Method+" "+req.URL.Path))
	response.Code = answer.status
	if answer.body != nil {
		response.Header().Set("Content-Type", "application/json; charset=utf-8")
		f.must(json.NewEncoder(response.Body).Encode(answer.body))
	}
	if f.schema != nil && !slices.ContainsFunc(undescribed(), func(other route) bool { return other.path == rt.path }) {
		if err := f.schema.check(rt, req, body, response); err != nil {
			f.t.Errorf("forge: %s %s departs from GitHub's description: %v", req.Method, req.URL, err)
		}
	}
	send(w, response)
}

// answer locks.
func (c *call) answer(rt route, fault Fault) reply {
	defer c.f.lock()()
	if refusal := c.admit(rt); refusal != nil {
		return *refusal
	}
	if fault.Status == 0 {
		return c.perform(rt)
	}
	if fault.Applied {
		c.perform(rt)
	}
	return fault.reply(c.header)
}

// admit authenticates and counts the request, or else gives the refusal.
func (c *call) admit(rt route) (refusal *reply) {
	_, secret, _ := strings.Cut(c.Header.Get("Authorization"), " ")
	tok := c.f.present(secret)
	switch {
	case tok == nil:
		c.app, refusal = c.f.issuer(secret)
	case tok.access != nil:
		tok.access.installation.calls++
	}
	if tok != nil {
		c.f.calls = append(c.f.calls, c.Method+" "+c.URL.Path)
		if tok.user != nil {
			tok.user.calls = append(tok.user.calls, c.Method+" "+c.URL.Path)
		}
	}
	switch status := tok.lagging(); {
	case status != 0:
		return new(refuse(status, http.StatusText(status)))
	case rt.needs == asApp && tok == nil:
		return refusal
	case rt.needs == asApp:
		return &badJWT
	case !tok.valid():
		return new(refuse(http.StatusUnauthorized, "Bad credentials"))
	case tok.suspended():
		return new(refuse(http.StatusForbidden, suspendedMessage))
	case !tok.quota.spend(c.header):
		return new(refuse(http.StatusForbidden, "API rate limit exceeded for installation."))
	}
	c.token = tok
	return nil
}

func (c *call) perform(rt route) reply {
	if rt.needs != "" && rt.needs != asApp {
		if c.repo = c.f.repos[c.PathValue("owner")+"/"+c.PathValue("repo")]; !c.token.sees(c.repo) {
			return notFound
		}
		if !slices.ContainsFunc(strings.Fields(rt.needs), c.may) {
			return forbidden
		}
	}
	return rt.handle(c)
}

func (c *call) may(permission string) bool { return c.token.may(c.repo, permission) }

// decode reads the request's body. A field that the forge would ignore fails the test.
func (c *call) decode(into any) bool {
	d := json.NewDecoder(bytes.NewReader(c.body))
	d.DisallowUnknownFields()
	err := d.Decode(into)
	if err != nil {
		c.f.t.Errorf("forge: cannot read the body of %s %s: %v", c.Method, c.URL, err)
	}
	return err == nil
}

// number is a numeric path parameter, or 0, which names nothing.
func (c *call) number(name string) int64 {
	n, _ := strconv.ParseInt(c.PathValue(name), 10, 64)
	return n
}

func (c *call) pageSize() int {
	if size, _ := strconv.Atoi(c.URL.Query().Get("per_page")); size > 0 {
		return min(size, 100)
	}
	return 30
}

// link is an entry of the Link header.
func (c *call) link(rel string, query url.Values) string {
	return fmt.Sprintf("<%s%s?%s>; rel=%q", c.f.APIURL, c.URL.Path, query.Encode(), rel)
}

// paginate renders the requested page of items, and sets the Link header.
func paginate[T, J any](c *call, items []T, render func(T) J) []J {
	query, size := c.URL.Query(), c.pageSize()
	page, _ := strconv.Atoi(query.Get("page"))
	page = max(page, 1)

	var links []string
	link := func(rel string, to int) {
		query.Set("page", strconv.Itoa(to))
		links = append(links, c.link(rel, query))
	}
	if last := (len(items) + size - 1) / size; page < last {
		link("next", page+1)
		link("last", last)
	}
	if page > 1 {
		link("prev", page-1)
		link("first", 1)
	}
	if links != nil {
		c.header.Set("Link", strings.Join(links, ", "))
	}
	out := []J{}
	for _, item := range items[min((page-1)*size, len(items)):min(page*size, len(items))] {
		out = append(out, render(item))
	}
	return out
}
