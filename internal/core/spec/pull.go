package spec

import (
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// PullRequest says how a loop's own pull requests are opened.
type PullRequest struct {
	Labels []string `json:"labels,omitempty"`
	// Reviewers is nil if whoever asked for the run is to review it.
	Reviewers []string `json:"reviewers,omitzero"`
	Draft     bool     `json:"draft,omitempty"`
}

func (d *decoder) pullRequest(n *node) (p PullRequest) {
	d.object(n, "pull-request", []key{
		{"labels", func(n *node) { p.Labels = each(n, d.text) }},
		{"reviewers", func(n *node) { p.Reviewers = append([]string{}, each(n, d.login)...) }},
		{"draft", func(n *node) { p.Draft = d.boolean(n) }},
	})
	return p
}

func (d *decoder) login(n *node) string { return strings.TrimPrefix(d.text(n), "@") }

func pullRequestSchema() *jsonschema.Schema {
	return objectOf(
		property{"labels", "Labels to put on it.", listOf(anyText)},
		property{"reviewers", "Users, or teams as ORG/TEAM, to ask for a review; by default whoever asked for the run.", listOf(anyText)},
		property{"draft", "Open it as a draft.", aBoolean()},
	)
}
