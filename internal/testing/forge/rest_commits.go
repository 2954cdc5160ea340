package forge

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v66/github"
)

// signature stands in for GitHub's, in a commit's header.
const signature = "-----BEGIN PGP SIGNATURE-----\n \n forge\n -----END PGP SIGNATURE-----"

// createCommit takes no author. The token's owner is the author, and GitHub commits and signs for a bot.
func createCommit(c *call) reply {
	var in struct {
		Message, Tree string
		Parents       []string
	}
	if !c.decode(&in) {
		return badJSON
	}
	r := c.repo
	if !strings.Contains(r.gitInput(in.Tree+"\n", "cat-file", "--batch-check"), " tree ") {
		return refuse(http.StatusUnprocessableEntity, "Tree SHA does not exist")
	}
	type object struct {
		SHA  string  `json:"sha"`
		URL  *string `json:"url"`
		Page *string `json:"html_url,omitempty"`
	}
	text, parents := "tree "+in.Tree+"\n", []object{}
	for _, parent := range in.Parents {
		if r.Tip(parent) == "" {
			return refuse(http.StatusUnprocessableEntity, "Parent SHA does not exist or is not a commit object")
		}
		text, parents = text+"parent "+parent+"\n", append(parents, object{parent, r.api("/git/commits/%s", parent), r.web("/commit/%s", parent)})
	}
	login, signed := c.token.login, !c.token.personal()
	author := github.CommitAuthor{Name: &login, Email: new(fmt.Sprintf("%d+%s@users.noreply.example.com", c.f.userID(login), login)), Date: stamp(now())}
	committer, reason, header := author, "unsigned", ""
	if signed {
		committer.Name, committer.Email, reason, header = new("GitHub"), new("noreply@example.com"), "valid", "gpgsig "+signature+"\n"
	}
	text += fmt.Sprintf("author %s <%s> %d +0000\ncommitter %s <%s> %[3]d +0000\n%[6]s\n%[7]s",
		*author.Name, *author.Email, author.Date.Unix(), *committer.Name, *committer.Email, header, in.Message)
	sha := strings.TrimSpace(r.gitInput(text, "hash-object", "-t", "commit", "-w", "--stdin"))
	type verification struct {
		Verified   bool   `json:"verified"`
		Reason     string `json:"reason"`
		Signature  null   `json:"signature"`
		Payload    null   `json:"payload"`
		VerifiedAt null   `json:"verified_at"`
	}
	return reply{http.StatusCreated, struct {
		object
		NodeID       *string             `json:"node_id"`
		Author       github.CommitAuthor `json:"author"`
		Committer    github.CommitAuthor `json:"committer"`
		Message      string              `json:"message"`
		Tree         object              `json:"tree"`
		Parents      []object            `json:"parents"`
		Verification verification        `json:"verification"`
	}{
		object{sha, r.api("/git/commits/%s", sha), r.web("/commit/%s", sha)}, nodeID(c.f.nextID()), author, committer, in.Message,
		object{SHA: in.Tree, URL: r.api("/git/trees/%s", in.Tree)}, parents, verification{Verified: signed, Reason: reason},
	}}
}

// listStatuses has the newest first.
func listStatuses(c *call) reply {
	sha := c.PathValue("ref")
	statuses, creator := slices.Clone(c.repo.statuses[sha]), c.f.userJSON(ActionsBot)
	slices.Reverse(statuses)
	return reply{http.StatusOK, paginate(c, statuses, func(s Status) *github.RepoStatus {
		id := c.f.nextID()
		return &github.RepoStatus{
			ID: &id, NodeID: nodeID(id), URL: c.repo.api("/statuses/%s", sha),
			State: &s.State, Context: &s.Context, Description: &s.Description, TargetURL: &s.TargetURL,
			Creator: creator, AvatarURL: creator.AvatarURL, CreatedAt: stamp(now()), UpdatedAt: stamp(now()),
		}
	})}
}

// requestReviewers refuses all if it refuses one. Any team is taken to exist.
func requestReviewers(c *call) reply {
	var in struct {
		Reviewers []string
		Teams     []string `json:"team_reviewers"`
	}
	i := c.pull()
	switch {
	case i == nil:
		return notFound
	case !c.decode(&in):
		return badJSON
	case slices.Contains(in.Reviewers, i.Author):
		return refuse(http.StatusUnprocessableEntity, "Review cannot be requested from pull request author.")
	case slices.ContainsFunc(in.Reviewers, func(login string) bool { return c.repo.role(login) == None }):
		return refuse(http.StatusUnprocessableEntity, "Reviews may only be requested from collaborators.")
	}
	i.Reviewers = slices.Concat(i.Reviewers, in.Reviewers, in.Teams)
	return reply{http.StatusCreated, c.repo.pullJSON(i)}
}
