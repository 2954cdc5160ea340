package git

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// A Stat counts the lines that changed in one file.
type Stat struct {
	Path           string
	Added, Removed int
}

// maxDiffed is the size past which a file counts as binary, because git needs
// some twenty times a file's size in memory to compare its lines.
const maxDiffed = 4 << 20

func (r *Repo) diffing() runner { return r.configured(fmt.Sprint("core.bigFileThreshold=", maxDiffed)) }

// Stats counts the changed lines of each file.
func (r *Repo) Stats(ctx context.Context, from, to string) ([]Stat, error) {
	out, err := r.diffing().run(ctx, "diff-tree", "-r", "-z", "--no-renames", "--numstat", from, to)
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

// Patch returns the first limit bytes of the diff, as `git apply` reads it, and whether
// that is all of it. A file that is too large to compare is only named.
func (r *Repo) Patch(ctx context.Context, from, to string, limit int) (text string, whole bool, err error) {
	text, whole, err = r.patchHead(ctx, from, to, limit)
	if !whole || err != nil || !strings.Contains(text, "\nBinary files ") {
		return text, whole, err
	}
	// With --binary, git would load a large file and compare its lines after all.
	if large, err := r.changesLargeFile(ctx, from, to); large || err != nil {
		return text, false, err
	}
	return r.patchHead(ctx, from, to, limit, "--binary")
}

// TextPatch is Patch for a reader: it only names a binary file.
func (r *Repo) TextPatch(ctx context.Context, from, to string, limit int) (text string, whole bool, err error) {
	return r.patchHead(ctx, from, to, limit)
}

func (r *Repo) patchHead(ctx context.Context, from, to string, limit int, flags ...string) (string, bool, error) {
	w := &headWriter{room: limit}
	err := r.diffing().stream(ctx, nil, w, slices.Concat([]string{"diff-tree", "-r", "-p", "--no-renames"}, flags, []string{from, to})...)
	if w.room < 0 {
		return w.head.String(), false, nil
	}
	return w.head.String(), true, err
}

func (r *Repo) changesLargeFile(ctx context.Context, from, to string) (bool, error) {
	changes, err := r.Diff(ctx, from, to)
	if err != nil {
		return false, err
	}
	var blobs []string
	for _, c := range changes {
		blobs = append(blobs, c.Old.SHA, c.New.SHA)
	}
	sizes, err := r.feed(ctx, lines(blobs), "cat-file", "--batch-check=%(objectsize)")
	return slices.ContainsFunc(strings.Split(sizes, "\n"), func(text string) bool {
		size, _ := strconv.Atoi(text) // a missing object counts as 0
		return size > maxDiffed
	}), err
}

// A headWriter keeps the first bytes of git's output, and stops git by refusing the rest.
type headWriter struct {
	head strings.Builder
	room int
}

func (w *headWriter) Write(p []byte) (int, error) {
	w.head.Write(p[:max(0, min(len(p), w.room))])
	if w.room -= len(p); w.room < 0 {
		return 0, io.ErrShortWrite
	}
	return len(p), nil
}
