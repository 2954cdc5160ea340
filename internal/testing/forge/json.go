package forge

import (
	"fmt"
	"hash/crc32"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
)

// The shapes of responses and event payloads are go-github's types, wrapped
// where GitHub always sends a field that those leave out when it is empty.

// null is a field that the forge never fills.
type null = *struct{}

func nodeID(id int64) *string { return new(fmt.Sprintf("N_%x", id)) }

func stamp(t time.Time) *github.Timestamp {
	if t.IsZero() {
		return nil
	}
	return &github.Timestamp{Time: t}
}

// orNull is for the texts that GitHub gives as null when they are empty.
func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func (r *Repo) api(format string, args ...any) *string {
	return new(r.f.APIURL + "/repos/" + r.FullName + fmt.Sprintf(format, args...))
}

func (r *Repo) web(format string, args ...any) *string {
	return new(r.f.ServerURL + "/" + r.FullName + fmt.Sprintf(format, args...))
}

func (f *Forge) userJSON(login string) *github.User {
	if login == "" {
		return nil
	}
	id, kind := f.userID(login), "User"
	if strings.HasSuffix(login, "[bot]") {
		kind = "Bot"
	}
	api := func(path string) *string { return new(f.APIURL + "/users/" + login + path) }
	return &github.User{
		Login: &login, ID: &id, NodeID: nodeID(id), Type: &kind, SiteAdmin: new(false), GravatarID: new(""),
		URL: api(""), HTMLURL: new(f.ServerURL + "/" + login), AvatarURL: new(f.ServerURL + "/" + login + ".png"),
		EventsURL: api("/events{/privacy}"), FollowersURL: api("/followers"), FollowingURL: api("/following{/other_user}"),
		GistsURL: api("/gists{/gist_id}"), OrganizationsURL: api("/orgs"), ReceivedEventsURL: api("/received_events"),
		ReposURL: api("/repos"), StarredURL: api("/starred{/owner}{/repo}"), SubscriptionsURL: api("/subscriptions"),
	}
}

type repoJSON struct {
	github.Repository
	Description null `json:"description"`
	Homepage    null `json:"homepage"`
	Language    null `json:"language"`
	License     null `json:"license"`
	MirrorURL   null `json:"mirror_url"`
	Forks       int  `json:"forks"`
	HasPulls    bool `json:"has_pull_requests"`
}

func (r *Repo) json() repoJSON {
	yes, no, zero, created, open := new(true), new(false), new(0), stamp(r.created), 0
	for _, i := range r.issues {
		if i.closed.IsZero() {
			open++
		}
	}
	return repoJSON{HasPulls: !r.pullsOff, Repository: github.Repository{
		ID: &r.id, NodeID: nodeID(r.id), Name: &r.Name, FullName: &r.FullName, Owner: r.f.userJSON(r.Owner),
		DefaultBranch: new(defaultBranch), Private: yes, Fork: new(r.parent != nil), Archived: no, Disabled: no,
		HasIssues: new(!r.issuesOff), HasProjects: no, HasWiki: no, HasPages: no, HasDiscussions: no, HasDownloads: no,
		CreatedAt: created, UpdatedAt: created, PushedAt: stamp(r.pushed), OpenIssues: &open, OpenIssuesCount: &open,
		Size: zero, ForksCount: zero, NetworkCount: zero, StargazersCount: zero, SubscribersCount: zero, Watchers: zero, WatchersCount: zero,
		URL: r.api(""), HTMLURL: r.web(""), SVNURL: r.web(""), CloneURL: &r.URL, GitURL: &r.URL, SSHURL: &r.URL,
		ArchiveURL: r.api("/{archive_format}{/ref}"), AssigneesURL: r.api("/assignees{/user}"), BlobsURL: r.api("/git/blobs{/sha}"),
		BranchesURL: r.api("/branches{/branch}"), CollaboratorsURL: r.api("/collaborators{/collaborator}"),
		CommentsURL: r.api("/comments{/number}"), CommitsURL: r.api("/commits{/sha}"), CompareURL: r.api("/compare/{base}...{head}"),
		ContentsURL: r.api("/contents/{+path}"), ContributorsURL: r.api("/contributors"), DeploymentsURL: r.api("/deployments"),
		DownloadsURL: r.api("/downloads"), EventsURL: r.api("/events"), ForksURL: r.api("/forks"),
		GitCommitsURL: r.api("/git/commits{/sha}"), GitRefsURL: r.api("/git/refs{/sha}"), GitTagsURL: r.api("/git/tags{/sha}"),
		HooksURL: r.api("/hooks"), IssueCommentURL: r.api("/issues/comments{/number}"), IssueEventsURL: r.api("/issues/events{/number}"),
		IssuesURL: r.api("/issues{/number}"), KeysURL: r.api("/keys{/key_id}"), LabelsURL: r.api("/labels{/name}"),
		LanguagesURL: r.api("/languages"), MergesURL: r.api("/merges"), MilestonesURL: r.api("/milestones{/number}"),
		NotificationsURL: r.api("/notifications{?since,all,participating}"), PullsURL: r.api("/pulls{/number}"),
		ReleasesURL: r.api("/releases{/id}"), StargazersURL: r.api("/stargazers"), StatusesURL: r.api("/statuses/{sha}"),
		SubscribersURL: r.api("/subscribers"), SubscriptionURL: r.api("/subscription"), TagsURL: r.api("/tags"),
		TeamsURL: r.api("/teams"), TreesURL: r.api("/git/trees{/sha}"),
	}}
}

func (r *Repo) association(login string) *string {
	switch {
	case login == r.Owner:
		return new("OWNER")
	case r.role(login) != None:
		return new("COLLABORATOR")
	}
	return new("NONE")
}

func (r *Repo) commentJSON(c *Comment) *github.IssueComment {
	return &github.IssueComment{
		Reactions: r.rollupJSON(c),
		ID:        new(c.ID), NodeID: nodeID(c.ID), Body: new(c.Body), User: r.f.userJSON(c.Author), AuthorAssociation: r.association(c.Author),
		CreatedAt: stamp(c.Created), UpdatedAt: stamp(c.Updated), URL: r.api("/issues/comments/%d", c.ID),
		IssueURL: r.api("/issues/%d", c.Issue), HTMLURL: new(*r.issueURL(r.issue(c.Issue)) + fmt.Sprintf("#issuecomment-%d", c.ID)),
	}
}

func (r *Repo) rollupJSON(c *Comment) *github.Reactions {
	counts := map[string]int{}
	for _, reaction := range c.Reactions {
		counts[reaction.Content]++
	}
	of := func(content string) *int { return new(counts[content]) }
	return &github.Reactions{
		URL: r.api("/issues/comments/%d/reactions", c.ID), TotalCount: new(len(c.Reactions)), PlusOne: of("+1"), MinusOne: of("-1"),
		Laugh: of("laugh"), Confused: of("confused"), Heart: of("heart"), Hooray: of("hooray"), Rocket: of("rocket"), Eyes: of("eyes"),
	}
}

func (r *Repo) issueURL(i *issue) *string {
	if i.pull != nil {
		return r.web("/pull/%d", i.number)
	}
	return r.web("/issues/%d", i.number)
}

type issueJSON struct {
	github.Issue
	Labels      []*github.Label   `json:"labels"`
	ClosedAt    *github.Timestamp `json:"closed_at"`
	Body        *string           `json:"body"`
	StateReason *string           `json:"state_reason"`
	Assignee    *github.User      `json:"assignee"`
	Assignees   []*github.User    `json:"assignees"`
	Milestone   null              `json:"milestone"`
}

func (r *Repo) issueJSON(i *issue) issueJSON {
	n := i.number
	j := issueJSON{Labels: []*github.Label{}, Assignees: []*github.User{}, Issue: github.Issue{
		ID: &i.id, NodeID: nodeID(i.id), Number: &n, State: new(i.state()), Locked: new(i.locked), Title: new(i.Title),
		User: r.f.userJSON(i.Author), AuthorAssociation: r.association(i.Author), Comments: new(len(r.commentsOn(n))),
		CreatedAt: stamp(i.created), UpdatedAt: stamp(i.updated),
		URL: r.api("/issues/%d", n), HTMLURL: r.issueURL(i), RepositoryURL: r.api(""), CommentsURL: r.api("/issues/%d/comments", n),
		EventsURL: r.api("/issues/%d/events", n), LabelsURL: r.api("/issues/%d/labels{/name}", n),
	}}
	j.Body, j.StateReason, j.ClosedAt = orNull(i.Body), orNull(i.reason), stamp(i.closed)
	for _, name := range i.Labels {
		j.Labels = append(j.Labels, r.labelJSON(name))
	}
	for _, login := range i.Assignees {
		j.Assignees = append(j.Assignees, r.f.userJSON(login))
		j.Assignee = j.Assignees[0]
	}
	if i.pull != nil {
		j.PullRequestLinks = &github.PullRequestLinks{
			URL: r.api("/pulls/%d", n), HTMLURL: j.HTMLURL, DiffURL: r.web("/pull/%d.diff", n), PatchURL: r.web("/pull/%d.patch", n),
		}
	}
	return j
}

// restIssueJSON adds what an event's payload lacks.
func (r *Repo) restIssueJSON(i *issue) issueJSON {
	j := r.issueJSON(i)
	j.ClosedBy = r.f.userJSON(i.closedBy)
	return j
}

func (r *Repo) labelJSON(name string) *github.Label {
	id := int64(crc32.ChecksumIEEE([]byte(name)))
	return &github.Label{
		ID: &id, NodeID: nodeID(id), Name: &name, URL: r.api("/labels/%s", url.PathEscape(name)),
		Color: new("ededed"), Default: new(false), Description: new(""),
	}
}

type branchJSON struct {
	Label string       `json:"label"`
	Ref   string       `json:"ref"`
	SHA   string       `json:"sha"`
	Repo  repoJSON     `json:"repo"`
	User  *github.User `json:"user"`
}

func (r *Repo) branchJSON(branch, sha string) branchJSON {
	return branchJSON{r.Owner + ":" + branch, branch, sha, r.json(), r.f.userJSON(r.Owner)}
}

type pullJSON struct {
	github.PullRequest
	Head           branchJSON        `json:"head"`
	Base           branchJSON        `json:"base"`
	Labels         []*github.Label   `json:"labels"`
	ClosedAt       *github.Timestamp `json:"closed_at"`
	Assignee       null              `json:"assignee"`
	AutoMerge      null              `json:"auto_merge"`
	Body           *string           `json:"body"`
	MergeCommitSHA *string           `json:"merge_commit_sha"`
	Mergeable      null              `json:"mergeable"`
	MergedAt       *github.Timestamp `json:"merged_at"`
	MergedBy       *github.User      `json:"merged_by"`
	Milestone      null              `json:"milestone"`
}

// pullJSON leaves the size of the change at zero.
func (r *Repo) pullJSON(i *issue) pullJSON {
	j, p, n, no, zero := r.issueJSON(i), i.pull, i.number, new(false), new(0)
	pr := github.PullRequest{
		ID: j.ID, NodeID: j.NodeID, Number: j.Number, State: j.State, Locked: no, Title: j.Title, User: j.User,
		AuthorAssociation: j.AuthorAssociation, CreatedAt: j.CreatedAt, UpdatedAt: j.UpdatedAt, Comments: j.Comments,
		Draft: new(p.draft), Merged: new(p.mergeSHA != ""), MergeableState: new("unknown"), MaintainerCanModify: no,
		Commits: zero, Additions: zero, Deletions: zero, ChangedFiles: zero, ReviewComments: zero,
		URL: j.PullRequestLinks.URL, HTMLURL: j.HTMLURL, DiffURL: j.PullRequestLinks.DiffURL, PatchURL: j.PullRequestLinks.PatchURL,
		IssueURL: j.URL, CommentsURL: j.CommentsURL, CommitsURL: r.api("/pulls/%d/commits", n), StatusesURL: r.api("/statuses/%s", p.headSHA),
		ReviewCommentsURL: r.api("/pulls/%d/comments", n), ReviewCommentURL: r.api("/pulls/comments{/number}"),
	}
	link := func(href *string) *github.PRLink { return &github.PRLink{HRef: href} }
	pr.Links = &github.PRLinks{
		Self: link(pr.URL), HTML: link(pr.HTMLURL), Issue: link(pr.IssueURL), Comments: link(pr.CommentsURL), Commits: link(pr.CommitsURL),
		Statuses: link(pr.StatusesURL), ReviewComments: link(pr.ReviewCommentsURL), ReviewComment: link(pr.ReviewCommentURL),
	}
	out := pullJSON{
		PullRequest: pr, Labels: j.Labels, ClosedAt: j.ClosedAt, Body: j.Body,
		Head: p.from.branchJSON(p.head, p.headSHA), Base: r.branchJSON(p.base, p.baseSHA),
	}
	if p.mergeSHA != "" {
		out.MergeCommitSHA, out.MergedAt, out.MergedBy = new(p.mergeSHA), j.ClosedAt, r.f.userJSON(i.closedBy)
	}
	return out
}
