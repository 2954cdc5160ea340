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
	if text := c.URL.Query().Get("since"); text != "" {
		since, err := time.Parse(time.RFC3339, text)
		if err != nil {
			return invalid("IssueComment", "since", "since must be a time in ISO 8601 form")
		}
		comments = slices.DeleteFunc(comments, func(m *Comment) bool { return m.Updated.Before(since) })
	}
	return reply{http.StatusOK, paginate(c, comments, c.repo.commentJSON)}
}

func createComment(c *call) reply {
	i, refusal := c.issue(int(c.number("issue_number")), "write")
	if i == nil {
		return refusal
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
	comment, refusal := c.comment()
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
	id := comment.Reactions[at].ID
	return reply{status, struct {
		github.Reaction
		CreatedAt time.Time `json:"created_at"`
	}{github.Reaction{ID: &id, NodeID: nodeID(id), User: c.f.userJSON(c.token.login), Content: &in.Content}, now()}}
}

// issue finds an issue that the token may read or write, or else gives the refusal.
func (c *call) issue(number int, level string) (*issue, reply) {
	i := c.repo.issue(number)
	switch {
	case i == nil:
		return nil, notFound
	case !c.may(i.scope() + ":" + level):
		return nil, forbidden
	}
	return i, reply{}
}

// comment finds the comment in the path, on an issue that the token may write to.
func (c *call) comment() (*Comment, reply) {
	comment := c.repo.comment(c.number("comment_id"))
	if comment == nil {
		return nil, notFound
	}
	if i, refusal := c.issue(comment.Issue, "write"); i == nil {
		return nil, refusal
	}
	return comment, reply{}
}

// editableComment also keeps a mere reader to their own comments.
func (c *call) editableComment() (*Comment, reply) {
	comment, refusal := c.comment()
	if comment != nil && c.token.run == nil && comment.Author != c.token.login && !c.may("contents:write") {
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
	case utf8.RuneCountInString(in.Body) > 65536:
		return "", invalid("IssueComment", "body", "Body is too long (maximum is 65536 characters)")
	}
	return in.Body, reply{}
}
