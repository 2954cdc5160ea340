package intake

import (
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"

	"github.com/looptick/looptick/internal/mirror"
)

// A Comment is one that is addressed to looptick. Its author's permission has
// yet to be checked.
type Comment struct {
	ID      int64
	Author  string
	Written time.Time
	Issue   int
	OnPull  bool
	Text    string // what follows /loop
}

// FromComment returns the comment in an issue_comment event, or else why the
// event is ignored.
func FromComment(e *gh.IssueCommentEvent) (c Comment, ignored string) {
	comment, author := e.GetComment(), e.GetComment().GetUser()
	text, found := Find(comment.GetBody())
	switch {
	case e.GetAction() != "created":
		return c, "only a new comment is a command, not one that was edited or deleted"
	case author.GetType() == "Bot" || strings.HasSuffix(author.GetLogin(), "[bot]"):
		return c, "the comment is a bot's"
	case mirror.Ours(comment.GetBody()):
		// With a personal token, our own comments come from a person.
		return c, "the comment is looptick's own"
	case !found:
		return c, "no line of the comment starts with /loop"
	}
	return Comment{
		ID: comment.GetID(), Author: author.GetLogin(), Written: comment.GetCreatedAt().Time,
		Issue: e.GetIssue().GetNumber(), OnPull: e.GetIssue().GetPullRequestLinks() != nil, Text: text,
	}, ""
}
