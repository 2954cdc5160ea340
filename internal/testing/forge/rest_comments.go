package forge

import (
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v66/github"
)

func listComments(c *call) reply {
	i, refusal := c.issue(int(c.number("issue_number")), "read")
	if i == nil {
		return refusal
	}
	return c.commentPage(slices.DeleteFunc(slices.Clone(c.repo.comments), func(m *Comment) bool { return m.Issue != i.number }))
}

func listRepoComments(c *call) reply {
	comments, query := slices.Clone(c.repo.comments), c.URL.Query()
	if query.Get("sort") == "updated" {
		slices.SortStableFunc(comments, func(a, b *Comment) int { return a.Updated.Compare(b.Updated) })
	}
	if query.Has("sort") && query.Get("direction") == "desc" {
		slices.Reverse(comments)
	}
	return c.commentPage(comments)
}

func (c *call) commentPage(comments []*Comment) reply {
	since, ok := c.since()
	if !ok {
		return badSince
	}
	comments = slices.DeleteFunc(comments, func(m *Comment) bool { return m.Updated.Before(since) })
	return reply{http.StatusOK, paginate(c, comments, c.repo.commentJSON)}
}

var badSince = refuse(http.StatusUnprocessableEntity, "The since parameter needs to be in ISO 8601 format: YYYY-MM-DDTHH:MM:SSZ")

// since is the zero time if the request names none.
func (c *call) since() (time.Time, bool) {
	text := c.URL.Query().Get("since")
	since, err := time.Parse(time.RFC3339, text)
	return since, err == nil || text == ""
}

func createComment(c *call) reply {
	i, refusal := c.issue(int(c.number("issue_number")), "write")
	if i == nil {
		return refusal
	}
	if i.locked && !c.token.personal() {
		return refuse(http.StatusForbidden, "Unable to create comment because issue is locked.")
	}
	body, refusal := c.commentBody()
	if body == "" {
		return refusal
	}
	return reply{http.StatusCreated, c.repo.commentJSON(c.repo.addComment(i, c.token.login, body))}
}

func updateComment(c *call) reply {
	comment, refusal := c.editableComment()
	if comment == nil {
		return refusal
	}
	body, refusal := c.commentBody()
	if body == "" {
		return refusal
	}
	c.repo.editComment(comment, c.token.login, body)
	return reply{http.StatusOK, c.repo.commentJSON(comment)}
}

func deleteComment(c *call) reply {
	comment, refusal := c.editableComment()
	if comment == nil {
		return refusal
	}
	c.repo.deleteComment(comment, c.token.login)
	return noContent
}

func createReaction(c *call) reply {
	comment, refusal := c.comment("write")
	if comment == nil {
		return refusal
	}
	var in struct{ Content string }
	if !c.decode(&in) {
		return badJSON
	}
	if !slices.Contains([]string{"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}, in.Content) {
		return invalid("Reaction", "content", "content is not included in the list")
	}
	status := http.StatusOK
	at := slices.IndexFunc(comment.Reactions, func(r Reaction) bool { return r.Author == c.token.login && r.Content == in.Content })
	if at < 0 {
		status, at = http.StatusCreated, len(comment.Reactions)
		comment.Reactions = append(comment.Reactions, Reaction{c.f.nextID(), c.token.login, in.Content})
	}
	return reply{status, c.f.reactionJSON(comment.Reactions[at])}
}

func listReactions(c *call) reply {
	comment, refusal := c.comment("read")
	if comment == nil {
		return refusal
	}
	content := c.URL.Query().Get("content")
	reactions := slices.DeleteFunc(slices.Clone(comment.Reactions), func(r Reaction) bool { return content != "" && r.Content != content })
	return reply{http.StatusOK, paginate(c, reactions, c.f.reactionJSON)}
}

type reactionJSON struct {
	github.Reaction
	CreatedAt time.Time `json:"created_at"`
}

func (f *Forge) reactionJSON(r Reaction) reactionJSON {
	return reactionJSON{github.Reaction{ID: &r.ID, NodeID: nodeID(r.ID), User: f.userJSON(r.Author), Content: &r.Content}, now()}
}

// issue finds an issue that the token may read or write, or else gives the refusal.
func (c *call) issue(number int, level string) (*issue, reply) {
	i := c.repo.issue(number)
	switch {
	case i == nil:
		return nil, notFound
	case !c.may(i.scope() + ":" + level):
		return nil, forbidden
	case i.pull == nil && c.repo.issuesOff:
		return nil, issuesOff
	}
	return i, reply{}
}

// comment finds the comment in the path, on an issue that the token may read or write.
func (c *call) comment(level string) (*Comment, reply) {
	comment := c.repo.comment(c.number("comment_id"))
	if comment == nil {
		return nil, notFound
	}
	if i, refusal := c.issue(comment.Issue, level); i == nil {
		return nil, refusal
	}
	return comment, reply{}
}

// editableComment also keeps a mere reader to their own comments.
func (c *call) editableComment() (*Comment, reply) {
	comment, refusal := c.comment("write")
	if comment != nil && c.token.personal() && comment.Author != c.token.login && !c.may("contents:write") {
		return nil, forbidden
	}
	return comment, refusal
}

// commentBody is the text to post, or else "" and the refusal.
func (c *call) commentBody() (string, reply) {
	var in struct{ Body string }
	switch {
	case !c.decode(&in):
		return "", badJSON
	case strings.TrimSpace(in.Body) == "":
		return "", invalid("IssueComment", "body", "Body cannot be blank")
	case utf8.RuneCountInString(in.Body) > maxBody:
		return "", invalid("IssueComment", "body", "Body is too long (maximum is 65536 characters)")
	}
	return in.Body, reply{}
}
