package evidence

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/verify/harness"
)

// A part is a piece of the work that can be taken away by itself: a hunk of source, or else a whole file.
type part struct {
	path string
	kind harness.Kind
	// hunk is nil for a whole file. before and after are the lines of a hunk's file.
	hunk          *git.Hunk
	before, after []string
}

// maxSplit is how many files are split into hunks. Far fewer hunks than that fit in the time.
const maxSplit = 100

// split returns the parts of the commit that are not tests.
func (q *inquiry) split(ctx context.Context) (parts []part, err error) {
	changes, err := q.Repo.Diff(ctx, q.Base, q.Commit)
	if err != nil {
		return nil, err
	}
	tests := slices.Concat(q.Found.Resets, q.Found.Allowed)
	for n, c := range changes {
		whole := part{path: c.Path, kind: q.Guard.KindOf(q.Found, c.Path)}
		i := slices.IndexFunc(tests, func(r harness.Reset) bool { return r.Path == c.Path })
		if i >= 0 && tests[i].Content == nil {
			continue
		}
		var hunks []part
		if whole.kind == harness.Source && c.Old.IsBlob() && c.New.IsBlob() && (n < maxSplit || i >= 0) {
			if hunks, err = q.hunks(ctx, whole, c); err != nil {
				return nil, err
			}
		}
		if len(hunks) == 0 {
			hunks = []part{whole}
		}
		// In a file with tests inside it, the work is what the second pass keeps.
		parts = append(parts, slices.DeleteFunc(hunks, func(p part) bool {
			return i >= 0 && p.hunk != nil && !strings.Contains(string(tests[i].Content), strings.Join(p.added(), ""))
		})...)
	}
	return parts, nil
}

func (q *inquiry) hunks(ctx context.Context, p part, c git.Change) (parts []part, err error) {
	hunks, err := q.Repo.Hunks(ctx, c.Old.SHA, c.New.SHA)
	if len(hunks) == 0 || err != nil {
		return nil, err
	}
	before, errBefore := q.Repo.ReadBlob(c.Old.SHA, math.MaxInt64)
	after, errAfter := q.Repo.ReadBlob(c.New.SHA, math.MaxInt64)
	p.before, p.after = slices.Collect(strings.Lines(string(before))), slices.Collect(strings.Lines(string(after)))
	for _, h := range hunks {
		p.hunk = &h
		parts = append(parts, p)
	}
	return parts, errors.Join(errBefore, errAfter)
}

func (p part) added() []string   { return p.after[p.hunk.New.From:p.hunk.New.To] }
func (p part) removed() []string { return p.before[p.hunk.Old.From:p.hunk.Old.To] }

// String names the part by its lines in the result. A hunk that only removes lines has the line before them.
func (p part) String() string {
	switch {
	case p.hunk == nil:
		return p.path
	case len(p.added()) > 1:
		return fmt.Sprintf("%s:%d-%d", p.path, p.hunk.New.From+1, p.hunk.New.To)
	default:
		return fmt.Sprintf("%s:%d", p.path, max(p.hunk.New.To, 1))
	}
}

var remark = lazyregexp.MustCompile(`^\s*(//|#\s|/\*|\*\s|\*/|--\s|$)`)

// isRemark reports whether a hunk changes only comments and blank lines.
func (p part) isRemark() bool {
	return p.hunk != nil && !slices.ContainsFunc(slices.Concat(p.added(), p.removed()), func(line string) bool { return !remark.MatchString(line) })
}

// without returns the commit with some of its parts taken away. The hunks of one file must be in order.
func (q *inquiry) without(ctx context.Context, parts []part) (string, error) {
	var resets []harness.Reset
	lines := map[string][]string{}
	for _, p := range slices.Backward(parts) {
		if p.hunk == nil {
			resets = append(resets, harness.Reset{Path: p.path})
			continue
		}
		if lines[p.path] == nil {
			lines[p.path] = p.after
		}
		now := lines[p.path]
		lines[p.path] = append([]string{}, slices.Concat(now[:p.hunk.New.From], p.removed(), now[p.hunk.New.To:])...)
	}
	for file, text := range lines {
		resets = append(resets, harness.Reset{Path: file, Content: []byte(strings.Join(text, ""))})
	}
	commit, err := q.Guard.Restore(ctx, q.Found, resets)
	return commit.SHA, err
}
