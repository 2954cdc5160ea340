package forge

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var searchTerm = regexp.MustCompile(`(?:[^\s"]|"[^"]*")+`)

func searchIssues(c *call) reply {
	type hit struct {
		repo  *Repo
		issue *issue
	}
	var hits []hit
	for _, name := range slices.Sorted(maps.Keys(c.f.repos)) {
		r := c.f.repos[name]
		for _, i := range r.issues {
			if r.inIndex(i.id) && c.token.sees(r) && c.token.may(r, i.scope()+":read") {
				hits = append(hits, hit{r, i})
			}
		}
	}

	var repos []string // unlike other terms, these are alternatives
	for _, term := range searchTerm.FindAllString(c.URL.Query().Get("q"), -1) {
		key, value, _ := strings.Cut(strings.ReplaceAll(term, `"`, ""), ":")
		if key == "repo" {
			if !c.token.sees(c.f.repos[value]) {
				return invalid("Search", "q", "The listed users and repositories cannot be searched either because the resources do not exist or you do not have permission to view them.")
			}
			repos = append(repos, value)
			continue
		}
		matches := issueFilter(key, value)
		if matches == nil {
			c.f.t.Errorf("forge: cannot search for %q: only is:, label: and repo: are known", term)
			return invalid("Search", "q", "The search term is not known.")
		}
		hits = slices.DeleteFunc(hits, func(h hit) bool { return !matches(h.issue) })
	}
	hits = slices.DeleteFunc(hits, func(h hit) bool { return repos != nil && !slices.Contains(repos, h.repo.FullName) })

	type item struct {
		issueJSON
		Body  string  `json:"body"` // never null here
		Score float64 `json:"score"`
	}
	return reply{http.StatusOK, struct {
		Total      int    `json:"total_count"`
		Incomplete bool   `json:"incomplete_results"`
		Type       string `json:"search_type"`
		Items      []item `json:"items"`
	}{len(hits), false, "lexical", paginate(c, hits, func(h hit) item { return item{h.repo.issueJSON(h.issue), h.issue.Body, 1} })}}
}

// issueFilter is nil for a term that it does not know.
func issueFilter(key, value string) func(*issue) bool {
	switch key + ":" + value {
	case "is:issue", "is:pr":
		return func(i *issue) bool { return (i.pull != nil) == (value == "pr") }
	case "is:open", "is:closed":
		return func(i *issue) bool { return i.state() == value }
	case "label:" + value:
		return func(i *issue) bool {
			return slices.ContainsFunc(i.Labels, func(label string) bool { return strings.EqualFold(label, value) })
		}
	}
	return nil
}
