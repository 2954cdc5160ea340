package forge

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/go-github/v66/github"
)

func getRepo(c *call) reply { return reply{http.StatusOK, c.repo.json()} }

func getPermission(c *call) reply {
	login := c.PathValue("username")
	if c.f.users[login] == 0 {
		return refuse(http.StatusNotFound, login+" is not a user")
	}
	role := c.repo.role(login)
	user := c.f.userJSON(login)
	user.RoleName = new(string(role))
	return reply{http.StatusOK, struct {
		Permission Role         `json:"permission"`
		RoleName   Role         `json:"role_name"`
		User       *github.User `json:"user"`
	}{role.permission(), role, user}}
}

var fullSHA = regexp.MustCompile(`^[0-9a-f]{40}$`)

func createStatus(c *call) reply {
	var s Status
	sha := c.PathValue("sha")
	switch {
	case !c.decode(&s):
		return badJSON
	case !fullSHA.MatchString(sha) || c.repo.Tip(sha) == "":
		return refuse(http.StatusUnprocessableEntity, "No commit found for SHA: "+sha)
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, s.State):
		return invalid("Status", "state", "state is not included in the list")
	case utf8.RuneCountInString(s.Description) > 140:
		return invalid("Status", "description", "description is too long (maximum is 140 characters)")
	case strings.ContainsFunc(s.Description, func(r rune) bool { return utf8.RuneLen(r) == 4 }):
		return invalid("Status", "description", "description doesn't accept 4-byte Unicode")
	}
	s.Context = cmp.Or(s.Context, "default")
	c.repo.statuses[sha] = append(c.repo.statuses[sha], s)
	id, creator := c.f.nextID(), c.f.userJSON(c.token.login)
	return reply{http.StatusCreated, &github.RepoStatus{
		ID: &id, NodeID: nodeID(id), URL: c.repo.api("/statuses/%s", sha),
		State: &s.State, Context: &s.Context, Description: &s.Description, TargetURL: &s.TargetURL,
		Creator: creator, AvatarURL: creator.AvatarURL, CreatedAt: stamp(now()), UpdatedAt: stamp(now()),
	}}
}
