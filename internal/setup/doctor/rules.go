package doctor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/view"
)

// A branch is one that looptick pushes to. alsoStopped lists the rules that block pushes only to this branch.
type branch struct {
	name, pattern string
	alsoStopped   []string
}

func (p Repository) branches() []branch {
	sample := loop.Empty(spec.DefaultName)
	for _, l := range p.Loops {
		name, _ := spec.NameOf(l.File)
		sample.ID = cmp.Or(name, sample.ID)
	}
	all := []branch{{store.Branch, store.Branch, nil}, {store.OwnBranch(sample.ID, sample.Origin), store.OwnPrefix + "**", []string{"non_fast_forward", ghapi.Protection}}}
	if slices.ContainsFunc(p.Loops, func(l scaffold.Loop) bool { return l.Has(spec.KindCI) }) {
		all = append(all, branch{store.CIBranch(sample), store.CIPrefix + "**", []string{"non_fast_forward", "deletion", ghapi.Protection}})
	}
	return all
}

func (all *findings) rules(b branch, rules []string, err error) {
	// A stopping rule rejects every direct push of an unsigned commit. A doubtful rule depends on its parameters.
	stopping := append([]string{"creation", "update", "pull_request", "merge_queue", "required_status_checks", "required_signatures",
		"required_deployments", "workflows", "code_scanning"}, b.alsoStopped...)
	doubtful := []string{"branch_name_pattern", "commit_message_pattern", "commit_author_email_pattern", "committer_email_pattern",
		"file_path_restriction", "file_extension_restriction", "max_file_path_length", "max_file_size", ghapi.Protection}
	among := func(kinds []string) []string {
		return slices.DeleteFunc(kinds, func(kind string) bool { return !slices.Contains(rules, kind) })
	}
	switch topic, stops, may := "branch "+b.pattern, among(stopping), among(doubtful); {
	case all.unread(topic, err):
	case len(stops) > 0:
		all.add(view.Problem, topic, "rules would refuse looptick's pushes (%s); exclude %s from them in Settings > Rules, or Settings > Branches", strings.Join(stops, ", "), b.pattern)
	case len(may) > 0:
		all.add(view.Note, topic, "rules may refuse looptick's pushes (%s); if they do, exclude %s from them in Settings > Rules, or Settings > Branches", strings.Join(may, ", "), b.pattern)
	default:
		all.add(view.OK, topic, "no rule stands in the way")
	}
}
