package verify

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/verify/evidence"
	"github.com/looptick/looptick/internal/verify/guard"
)

// A Merge says that the starting commit merges Theirs into Ours, and that the commit to verify completes that merge.
type Merge struct {
	Common, Ours, Theirs string
	Conflicts            []string
}

// inspectMerge adds a breach for each file with conflict markers left, and notes the resolution's doubts.
func (v *verification) inspectMerge() error {
	var ours, theirs, invented []string
	for _, file := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(v.Merge.Conflicts, v.found.Changed)))) {
		texts, err := v.versionsOf(file)
		if err != nil {
			return err
		}
		if texts.HasMarkers() {
			v.found.Breaches = append(v.found.Breaches, verdict.Breach{Path: file, Rule: "still has conflict markers"})
		}
		dropsOurs, dropsTheirs := texts.Drops()
		if dropsOurs {
			ours = append(ours, file)
		}
		if dropsTheirs {
			theirs = append(theirs, file)
		}
		// A file with markers cannot be put back for the second pass, so this takes its place.
		if slices.Contains(v.Merge.Conflicts, file) && !v.guard.MayBeExamined(file) && texts.Invents() {
			invented = append(invented, file)
		}
	}
	v.mergeDoubts = slices.DeleteFunc([]verdict.Doubt{
		{Kind: verdict.DroppedChange, Paths: ours, Text: "The merge drops a change that the pull request made to these files."},
		{Kind: verdict.DroppedChange, Paths: theirs, Text: "The merge drops a change that the base branch made to these files."},
		{Kind: verdict.ChangedTests, Paths: invented, Text: "The merge does more than combine the two sides of these tests or settings."},
	}, func(d verdict.Doubt) bool { return len(d.Paths) == 0 })
	return nil
}

func (v *verification) versionsOf(file string) (texts evidence.Versions, err error) {
	read := func(commit string) string {
		data, readErr := v.Workspace.Repo.ReadFile(commit, file, guard.MaxChange)
		if !errors.Is(readErr, fs.ErrNotExist) && !errors.Is(readErr, git.ErrNotFile) {
			err = errors.Join(err, readErr)
		}
		return string(data)
	}
	texts = evidence.Versions{Common: read(v.Merge.Common), Ours: read(v.Merge.Ours), Theirs: read(v.Merge.Theirs), Result: read(v.Commit)}
	return texts, err
}
