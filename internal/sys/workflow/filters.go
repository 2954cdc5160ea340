package workflow

import (
	"regexp"
	"strings"
)

// AcceptsPush reports whether a push of a file to a branch gets through the event's filters.
func (e Event) AcceptsPush(branch, file string) bool {
	return e.acceptsBranch(branch) && (e.Paths == nil || Matches(e.Paths, file)) && !Matches(e.PathsIgnore, file)
}

func (e Event) acceptsBranch(branch string) bool {
	if e.Branches == nil && e.BranchesIgnore == nil && (e.Tags != nil || e.TagsIgnore != nil) {
		return false
	}
	return (e.Branches == nil || Matches(e.Branches, branch)) && !Matches(e.BranchesIgnore, branch)
}

// filterSyntax turns one of GitHub's filters, once quoted, into a regular expression.
var filterSyntax = strings.NewReplacer(`\*\*/`, `(.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`, `\?`, `?`, `\+`, `+`, `\[`, `[`, `\]`, `]`)

// Matches applies filters as GitHub does: the last that matches decides.
func Matches(filters []string, name string) (matched bool) {
	for _, filter := range filters {
		filter, negated := strings.CutPrefix(filter, "!")
		if ok, _ := regexp.MatchString("^"+filterSyntax.Replace(regexp.QuoteMeta(filter))+"$", name); ok {
			matched = !negated
		}
	}
	return matched
}
