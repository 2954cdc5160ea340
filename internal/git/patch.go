package git

import (
	"context"
	"io"
	"strconv"
	"strings"
)

// A Stat counts the lines that changed in one file.
type Stat struct {
	Path           string
	Added, Removed int
}

// Stats counts the changed lines of each file.
func (r *Repo) Stats(ctx context.Context, from, to string) ([]Stat, error) {
	out, err := r.run(ctx, "diff-tree", "-r", "-z", "--no-renames", "--numstat", from, to)
	var stats []Stat
	for _, line := range fields(out) {
		if f := strings.SplitN(line, "\t", 3); len(f) == 3 {
			// A binary file has "-" for both counts.
			added, _ := strconv.Atoi(f[0])
			removed, _ := strconv.Atoi(f[1])
			stats = append(stats, Stat{f[2], added, removed})
		}
	}
	return stats, err
}

// Patch returns the first limit bytes of the diff, as `git apply` reads it, and
// whether that is all of it. from and to are ids.
func (r *Repo) Patch(ctx context.Context, from, to string, limit int) (text string, whole bool, err error) {
	// An attempt's patch is asked for again when it is stored.
	if p := r.lastPatch.Load(); p != nil && p.from == from && p.to == to && p.limit == limit {
		return p.text, p.whole, nil
	}
	w := &headWriter{room: limit}
	if err = r.writePatch(ctx, w, from, to); err == nil {
		r.lastPatch.Store(&patch{from, to, limit, w.head.String(), w.room >= 0})
	}
	return w.head.String(), w.room >= 0, err
}

type patch struct {
	from, to string
	limit    int
	text     string
	whole    bool
}

func (r *Repo) writePatch(ctx context.Context, w io.Writer, from, to string) error {
	return r.stream(ctx, nil, w, "diff-tree", "-r", "-p", "--binary", "--no-renames", from, to)
}

type headWriter struct {
	head strings.Builder
	room int
}

func (w *headWriter) Write(p []byte) (int, error) {
	w.head.Write(p[:max(0, min(len(p), w.room))])
	w.room -= len(p)
	return len(p), nil
}
