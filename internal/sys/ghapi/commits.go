package ghapi

import (
	"context"
	"fmt"
	"net/url"

	gh "github.com/google/go-github/v66/github"
)

// A Commit is one that GitHub has made.
type Commit struct {
	SHA, Author string
	Signed      bool
}

// CreateCommit has GitHub commit a tree that it already has. No author is named, since only then does GitHub make the
// token's owner the author, and sign the commit if that is a bot.
func (c *Client) CreateCommit(ctx context.Context, tree, message string, parents []string) (Commit, error) {
	request := &gh.Commit{Message: &message, Tree: &gh.Tree{SHA: &tree}}
	for _, parent := range parents {
		request.Parents = append(request.Parents, &gh.Commit{SHA: &parent})
	}
	// In the App, only this client's token may write contents.
	made, _, err := c.mutations.Git.CreateCommit(ctx, c.owner, c.repo, request, nil)
	return Commit{made.GetSHA(), made.GetAuthor().GetName(), made.GetVerification().GetVerified()}, explain(err, "contents: write", "make a commit")
}

// Identity returns "LOGIN <ADDRESS>", with the private address by which GitHub credits a commit to a user.
func (c *Client) Identity(ctx context.Context, login string) (string, error) {
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, c.owner, c.repo, login)
	if err != nil {
		return "", explain(err, "contents: write", "look up "+login)
	}
	user := level.GetUser()
	page, err := url.Parse(user.GetHTMLURL())
	if err != nil || user.GetID() == 0 {
		return "", fmt.Errorf("GitHub does not say who %s is", login)
	}
	return fmt.Sprintf("%s <%d+%[1]s@users.noreply.%[3]s>", user.GetLogin(), user.GetID(), page.Hostname()), nil
}
