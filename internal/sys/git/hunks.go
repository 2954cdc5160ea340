package git

import (
	"context"
	"slices"
	"strconv"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A Hunk replaces the lines Old of a file by the lines New.
type Hunk struct{ Old, New Lines }

// Lines are those from From up to, but not including, To. The first line is 0.
type Lines struct{ From, To int }

var hunkHeader = lazyregexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// Hunks returns the hunks between two blobs, with those that nearly touch joined. Binary and large files have none.
func (r *Repo) Hunks(ctx context.Context, from, to string) ([]Hunk, error) {
	return r.hunks(ctx, from, to, "--inter-hunk-context=1")
}

// ExactHunks is Hunks with none joined, so that they hold only lines that changed.
func (r *Repo) ExactHunks(ctx context.Context, from, to string) ([]Hunk, error) {
	return r.hunks(ctx, from, to, "--inter-hunk-context=0")
}

func (r *Repo) hunks(ctx context.Context, from, to, joining string) (hunks []Hunk, err error) {
	out, err := r.diffing().run(ctx, "diff", "--no-color", "--no-ext-diff", "--unified=0", joining, from, to)
	for _, m := range hunkHeader.FindAllStringSubmatch(out, -1) {
		hunks = append(hunks, Hunk{lineRange(m[1], m[2]), lineRange(m[3], m[4])})
	}
	return hunks, err
}

// lineRange reads one side of a hunk's header. An empty side names the line before it, and a count of 1 is left out.
func lineRange(first, count string) Lines {
	from, _ := strconv.Atoi(first)
	n, err := strconv.Atoi(count)
	if err != nil {
		n = 1
	}
	from -= min(n, 1)
	return Lines{from, from + n}
}

// Renames returns the new path of each file that was moved between two commits, by its old one.
func (r *Repo) Renames(ctx context.Context, from, to string) (map[string]string, error) {
	// A short file whose package clause has changed falls below git's usual 50%.
	out, err := r.diffing().run(ctx, "diff-tree", "-r", "-z", "--name-status", "--find-renames=25%", "--diff-filter=R", from, to)
	moves := map[string]string{}
	for entry := range slices.Chunk(fields(out), 3) {
		if len(entry) == 3 {
			moves[entry[1]] = entry[2]
		}
	}
	return moves, err
}
