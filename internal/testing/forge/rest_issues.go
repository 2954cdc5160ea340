package forge

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxTitle = 256
	maxBody  = 65536
)

var issuesOff = refuse(http.StatusGone, "Issues has been disabled in this repository.")

func listIssues(c *call) reply {
	since, ok := c.since()
	if !ok {
		return badSince
	}
	query := c.URL.Query()
	creator, labels := query.Get("creator"), strings.FieldsFunc(query.Get("labels"), func(r rune) bool { return r == ',' })
	issues := c.issueList(cmp.Or(query.Get("direction"), "desc"), func(i *issue) bool {
		return (i.pull != nil || !c.repo.issuesOff) && c.may(i.scope()+":read") && !i.updated.Before(since) &&
			(creator == "" || strings.EqualFold(creator, i.Author)) &&
			!slices.ContainsFunc(labels, func(label string) bool { return !issueFilter("label", label)(i) })
	})
	return reply{http.StatusOK, paginate(c, issues, c.repo.restIssueJSON)}
}

// issueList applies the state and the sort that the lists of issues and of pull requests share.
func (c *call) issueList(direction string, wanted func(*issue) bool) []*issue {
	query := c.URL.Query()
	state := cmp.Or(query.Get("state"), "open")
	issues := slices.DeleteFunc(slices.Clone(c.repo.issues), func(i *issue) bool { return state != "all" && state != i.state() || !wanted(i) })
	switch sort := query.Get("sort"); sort {
	case "", "created":
	case "updated":
		slices.SortStableFunc(issues, func(a, b *issue) int { return a.updated.Compare(b.updated) })
	default:
		c.f.t.Errorf("forge: cannot sort by %q: only created and updated are known", sort)
	}
	if direction == "desc" {
		slices.Reverse(issues)
	}
	return issues
}

func getIssue(c *call) reply {
	i, refusal := c.issue(int(c.number("issue_number")), "read")
	if i == nil {
		return refusal
	}
	return reply{http.StatusOK, c.repo.restIssueJSON(i)}
}

// issueChange is the body of a request that makes or edits an issue. What is nil stays.
type issueChange struct {
	Title, Body       *string
	Labels, Assignees *[]string
	State             string
	Reason            string `json:"state_reason"`
}

// changed is an issue after a change, or else the refusal.
func (c *call) changed(resource string, i Issue, in issueChange) (Issue, *reply) {
	i.Title, i.Body = *cmp.Or(in.Title, &i.Title), *cmp.Or(in.Body, &i.Body)
	// From a user who cannot push, these are dropped without a word.
	if !c.token.personal() || c.may("contents:write") {
		i.Labels, i.Assignees = *cmp.Or(in.Labels, &i.Labels), *cmp.Or(in.Assignees, &i.Assignees)
	}
	stranger := slices.IndexFunc(i.Assignees, func(login string) bool { return c.repo.role(login) == None })
	switch {
	case strings.TrimSpace(i.Title) == "":
		return i, new(invalid(resource, "title", "title can't be blank"))
	case utf8.RuneCountInString(i.Title) > maxTitle:
		return i, new(invalid(resource, "title", "title is too long (maximum is 256 characters)"))
	case utf8.RuneCountInString(i.Body) > maxBody:
		return i, new(invalid(resource, "body", "body is too long (maximum is 65536 characters)"))
	case stranger >= 0 && in.Assignees != nil:
		return i, new(failed(fieldError{resource, "assignees", "invalid", "assignees " + i.Assignees[stranger] + " cannot be assigned to this issue"}))
	}
	return i, nil
}

func createIssue(c *call) reply {
	var in issueChange
	switch {
	case c.repo.issuesOff:
		return issuesOff
	case !c.decode(&in):
		return badJSON
	}
	i, refusal := c.changed("Issue", Issue{Author: c.token.login}, in)
	if refusal != nil {
		return *refusal
	}
	return reply{http.StatusCreated, c.repo.restIssueJSON(c.repo.open(i, nil))}
}

func updateIssue(c *call) reply {
	i, refusal := c.issue(int(c.number("issue_number")), "write")
	if i == nil {
		return refusal
	}
	if refusal := c.update("Issue", i); refusal != nil {
		return *refusal
	}
	return reply{http.StatusOK, c.repo.restIssueJSON(i)}
}

// update carries out a request to edit an issue or a pull request, or else gives the refusal.
func (c *call) update(resource string, i *issue) *reply {
	r, login := c.repo, c.token.login
	var in issueChange
	switch {
	case c.token.personal() && i.Author != login && r.role(login) == Read:
		return &forbidden
	case !c.decode(&in):
		return &badJSON
	}
	after, refusal := c.changed(resource, i.Issue, in)
	if refusal != nil {
		return refusal
	}
	if in.State == "open" {
		if why := r.reopen(i, login); why != "" {
			return new(invalid(resource, "state", why))
		}
	}
	i.Assignees = after.Assignees
	r.edit(i, login, after.Title, after.Body)
	for _, name := range slices.Concat(i.Labels, after.Labels) {
		r.label(i, login, name, slices.Contains(after.Labels, name))
	}
	if in.State == "closed" {
		r.close(i, login, in.Reason)
	}
	return nil
}

func addLabels(c *call) reply {
	var in struct{ Labels []string }
	i, refusal := c.issue(int(c.number("issue_number")), "write")
	switch {
	case i == nil:
		return refusal
	case !c.decode(&in):
		return badJSON
	}
	for _, name := range in.Labels {
		c.repo.label(i, c.token.login, name, true)
	}
	return reply{http.StatusOK, c.repo.issueJSON(i).Labels}
}

// addAssignees passes over those who cannot be assigned.
func addAssignees(c *call) reply {
	var in struct{ Assignees []string }
	i, refusal := c.issue(int(c.number("issue_number")), "write")
	switch {
	case i == nil:
		return refusal
	case !c.decode(&in):
		return badJSON
	}
	i.Assignees = slices.Concat(i.Assignees, slices.DeleteFunc(in.Assignees, func(login string) bool {
		return c.repo.role(login) == None || slices.Contains(i.Assignees, login)
	}))
	return reply{http.StatusCreated, c.repo.restIssueJSON(i)}
}
