package forge

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

func getPull(c *call) reply {
	i := c.pull()
	if i == nil {
		return notFound
	}
	c.repo.syncPulls(c.repo.Owner)
	return reply{http.StatusOK, c.repo.pullJSON(i)}
}

func (c *call) pull() *issue {
	if i := c.repo.issue(int(c.number("pull_number"))); i != nil && i.pull != nil {
		return i
	}
	return nil
}

func listPulls(c *call) reply {
	query := c.URL.Query()
	head, base, direction := query.Get("head"), query.Get("base"), "desc"
	if query.Get("sort") == "updated" {
		direction = "asc"
	}
	pulls := c.issueList(cmp.Or(query.Get("direction"), direction), func(i *issue) bool {
		// As on GitHub, a head without "OWNER:" filters nothing.
		p := i.pull
		return p != nil && (!strings.Contains(head, ":") || head == p.from.Owner+":"+p.head) && (base == "" || base == p.base)
	})
	return reply{http.StatusOK, paginate(c, pulls, func(i *issue) pullJSON {
		j := c.repo.pullJSON(i)
		j.Merged, j.MergedBy = nil, nil // in a list, only merged_at tells
		return j
	})}
}

func createPull(c *call) reply {
	const resource = "PullRequest"
	var in struct {
		Title, Body *string
		Head, Base  string
		Draft       bool
	}
	r := c.repo
	switch {
	case c.token.run != nil && r.actionsPullsOff:
		return refuse(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")
	case !c.decode(&in):
		return badJSON
	}
	p, tips := &pull{from: r, head: strings.TrimPrefix(in.Head, r.Owner+":"), base: in.Base, draft: in.Draft}, r.branches()
	i, refusal := c.changed(resource, Issue{Author: c.token.login}, issueChange{Title: in.Title, Body: in.Body})
	switch {
	case refusal != nil:
		return *refusal
	case p.draft && r.draftsOff:
		return invalid(resource, "", "Draft pull requests are not supported in this repository.")
	case tips[p.base] == "":
		return failed(fieldError{Resource: resource, Field: "base", Code: "invalid"})
	case tips[p.head] == "":
		return failed(fieldError{Resource: resource, Field: "head", Code: "invalid"})
	case r.hasOpenPull(p):
		return invalid(resource, "", fmt.Sprintf("A pull request already exists for %s:%s.", r.Owner, p.head))
	case r.git("rev-list", "-1", tips[p.base]+".."+tips[p.head]) == "":
		return invalid(resource, "", fmt.Sprintf("No commits between %s and %s", p.base, p.head))
	case r.command("merge-base", tips[p.base], tips[p.head]).Run() != nil:
		return invalid(resource, "", fmt.Sprintf("The %s branch has no history in common with %s", p.head, p.base))
	}
	return reply{http.StatusCreated, r.pullJSON(r.open(i, p))}
}

func updatePull(c *call) reply {
	i := c.pull()
	if i == nil {
		return notFound
	}
	if refusal := c.update("PullRequest", i); refusal != nil {
		return *refusal
	}
	return reply{http.StatusOK, c.repo.pullJSON(i)}
}
