package forge

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-github/v66/github"
)

// AllowDrafts says whether pull requests may be drafts, which some plans forbid. At first they may.
func (r *Repo) AllowDrafts(allow bool) {
	defer r.f.lock()()
	r.draftsOff = !allow
}

// Review submits a review of a pull request's head as a user, whatever their role. Its state is
// "approved", "changes_requested" or "commented".
func (r *Repo) Review(number int, login, state string) {
	r.f.t.Helper()
	defer r.f.lock()()
	i, id := r.mustIssue(number), r.f.nextID()
	review := reviewJSON{PullRequestReview: github.PullRequestReview{
		ID: &id, NodeID: nodeID(id), User: r.f.userJSON(login), Body: new(""), State: &state, CommitID: new(i.pull.headSHA), SubmittedAt: stamp(now()),
		HTMLURL: r.web("/pull/%d#pullrequestreview-%d", number, id), PullRequestURL: r.api("/pulls/%d", number), AuthorAssociation: r.association(login),
	}}
	review.Links.HTML.HRef, review.Links.Pull.HRef = review.HTMLURL, review.PullRequestURL
	r.issueEvent(i, login, payload{Action: "submitted", Review: new(review)})
	// Only an event's payload has the state in lower case.
	review.State = new(strings.ToUpper(state))
	i.pull.reviews = append(i.pull.reviews, review)
}

type reviewJSON struct {
	github.PullRequestReview
	Links struct {
		HTML github.PRLink `json:"html"`
		Pull github.PRLink `json:"pull_request"`
	} `json:"_links"`
}

// MarkReady marks a draft ready for review as a user, whatever their role.
func (r *Repo) MarkReady(number int, login string) {
	r.f.t.Helper()
	defer r.f.lock()()
	r.setDraft(r.mustIssue(number), login, false)
}

func (r *Repo) setDraft(i *issue, login string, draft bool) {
	if i.pull.draft == draft {
		return
	}
	name, action, id := "ready_for_review", "ready_for_review", r.f.nextID()
	if i.pull.draft = draft; draft {
		name, action = "convert_to_draft", "converted_to_draft"
	}
	i.events = append(i.events, issueEventJSON{NodeID: nodeID(id), IssueEvent: github.IssueEvent{
		ID: &id, URL: r.api("/issues/events/%d", id), Actor: r.f.userJSON(login), Event: &name, CreatedAt: stamp(now()),
	}})
	r.issueEvent(i, login, payload{Action: action})
}

type issueEventJSON struct {
	github.IssueEvent
	NodeID    *string `json:"node_id"`
	CommitID  null    `json:"commit_id"`
	CommitURL null    `json:"commit_url"`
	App       null    `json:"performed_via_github_app"`
}

func listReviews(c *call) reply {
	i := c.pull()
	if i == nil {
		return notFound
	}
	return reply{http.StatusOK, paginate(c, i.pull.reviews, func(j reviewJSON) reviewJSON { return j })}
}

// listIssueEvents has only the changes to and from a draft.
func listIssueEvents(c *call) reply {
	i, refusal := c.issue(int(c.number("issue_number")), "read")
	if i == nil {
		return refusal
	}
	return reply{http.StatusOK, paginate(c, i.events, func(j issueEventJSON) issueEventJSON { return j })}
}

var draftMutation = regexp.MustCompile(`^mutation\(\$id: ID!\) \{ (markPullRequestReadyForReview|convertPullRequestToDraft)\(input: \{pullRequestId: \$id\}\) \{ clientMutationId \} \}$`)

// graphQL knows two mutations. As on GitHub, a refusal has the status 200.
func graphQL(c *call) reply {
	var in struct {
		Query     string
		Variables struct{ ID string }
	}
	if !c.decode(&in) {
		return badJSON
	}
	fail := func(kind, message string) reply {
		return reply{http.StatusOK, map[string]any{"errors": []map[string]string{{"type": kind, "message": message}}}}
	}
	mutation := draftMutation.FindStringSubmatch(in.Query)
	if mutation == nil {
		c.f.t.Errorf("forge: cannot answer the query %q", in.Query)
		return fail("", "Parse error")
	}
	for _, c.repo = range c.f.repos {
		at := slices.IndexFunc(c.repo.issues, func(i *issue) bool { return i.pull != nil && *nodeID(i.id) == in.Variables.ID })
		switch {
		case at < 0 || !c.token.sees(c.repo):
		case !c.may("contents:write") || !c.may("pull-requests:write"):
			return fail("FORBIDDEN", "Resource not accessible by integration")
		default:
			c.repo.setDraft(c.repo.issues[at], c.token.login, mutation[1] == "convertPullRequestToDraft")
			return reply{http.StatusOK, map[string]any{"data": map[string]any{mutation[1]: map[string]any{"clientMutationId": nil}}}}
		}
	}
	return fail("NOT_FOUND", fmt.Sprintf("Could not resolve to a node with the global id of '%s'", in.Variables.ID))
}
