package forge

import (
	"net/http"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
)

// AllowDrafts says whether pull requests may be drafts, which some plans forbid. At first they may.
func (r *Repo) AllowDrafts(allow bool) {
	defer r.f.lock()()
	r.draftsOff = !allow
}

// A Review describes a review of a pull request's head.
type Review struct {
	// State is "approved", "changes_requested", "commented", or "pending" for one that is not submitted.
	Author, State, Body string
	// Each of Lines starts a thread.
	Lines []LineComment
}

type review struct {
	Review
	id        int64
	commit    string
	submitted time.Time
}

const pending = "pending"

// Review submits a review as a user or a bot, whatever their role. It sends one event, and one more
// for each line comment.
func (r *Repo) Review(number int, given Review) {
	r.f.t.Helper()
	defer r.f.lock()()
	i := r.mustIssue(number)
	v := r.addReview(i, given)
	var threads []*thread
	for _, line := range given.Lines {
		threads = append(threads, r.addThread(i, v, line))
	}
	r.submit(i, v, threads...)
}

func (r *Repo) addReview(i *issue, given Review) *review {
	v := &review{Review: given, id: r.f.nextID(), commit: i.pull.headSHA}
	i.pull.reviews = append(i.pull.reviews, v)
	return v
}

// submit tells of a review, whose comments are the last ones of those threads.
func (r *Repo) submit(i *issue, v *review, threads ...*thread) {
	if v.State == pending {
		return
	}
	v.submitted = now()
	r.issueEvent(i, v.Author, payload{Action: "submitted", Review: new(r.reviewJSON(i, v))})
	for _, t := range threads {
		r.issueEvent(i, v.Author, payload{Action: "created", Comment: r.lineCommentJSON(i, t, t.comments[len(t.comments)-1])})
	}
}

func (r *Repo) reviewJSON(i *issue, v *review) reviewJSON {
	j := reviewJSON{PullRequestReview: github.PullRequestReview{
		ID: &v.id, NodeID: nodeID(v.id), User: r.f.userJSON(v.Author), Body: &v.Body, State: &v.State, CommitID: &v.commit, SubmittedAt: stamp(v.submitted),
		HTMLURL: r.web("/pull/%d#pullrequestreview-%d", i.number, v.id), PullRequestURL: r.api("/pulls/%d", i.number), AuthorAssociation: r.association(v.Author),
	}}
	j.Links.HTML.HRef, j.Links.Pull.HRef = j.HTMLURL, j.PullRequestURL
	return j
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
	name, action := "ready_for_review", "ready_for_review"
	if i.pull.draft = draft; draft {
		name, action = "convert_to_draft", "converted_to_draft"
	}
	r.record(i, login, name, nil)
	r.issueEvent(i, login, payload{Action: action})
}

// record adds to the list of an issue's events.
func (r *Repo) record(i *issue, login, name string, label *github.Label) {
	id := r.f.nextID()
	i.events = append(i.events, issueEventJSON{NodeID: nodeID(id), IssueEvent: github.IssueEvent{
		ID: &id, URL: r.api("/issues/events/%d", id), Actor: r.f.userJSON(login), Event: &name, CreatedAt: stamp(now()), Label: label,
	}})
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
	return reply{http.StatusOK, paginate(c, i.pull.reviews, func(v *review) reviewJSON {
		j := c.repo.reviewJSON(i, v)
		j.State = new(strings.ToUpper(v.State)) // Only an event's payload has it in lower case.
		return j
	})}
}

// listIssueEvents has only the changes of labels, and those to and from a draft.
func listIssueEvents(c *call) reply {
	i, refusal := c.issue(int(c.number("issue_number")), "read")
	if i == nil {
		return refusal
	}
	return reply{http.StatusOK, paginate(c, i.events, func(j issueEventJSON) issueEventJSON { return j })}
}
