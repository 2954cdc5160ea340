package forge

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
)

// A LineComment starts a review thread.
type LineComment struct {
	Path string
	// Line is the last line, or 0 for the whole file. StartLine is 0 unless there are several.
	StartLine, Line int
	// OnBase says that the lines are those from before the change.
	OnBase bool
	Body   string
}

// A Thread is a review thread as it stands.
type Thread struct {
	LineComment
	Resolved, Outdated bool
	Comments           []Comment
}

type thread struct {
	LineComment
	id       int64
	hunk     string
	resolved bool
	comments []*lineComment
}

type lineComment struct {
	id     int64
	review *review
	body   string
	edited time.Time
}

func (r *Repo) addThread(i *issue, v *review, line LineComment) *thread {
	t := &thread{LineComment: line, id: r.f.nextID(), hunk: r.hunk(i.pull, line)}
	t.comments = []*lineComment{{id: r.f.nextID(), review: v, body: line.Body}}
	i.pull.threads = append(i.pull.threads, t)
	return t
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// spans reads the first line and the length of each side from a match of hunkHeader.
func spans(header []string) (oldStart, oldSize, newStart, newSize int) {
	n := func(i int) int {
		number, _ := strconv.Atoi(cmp.Or(header[i], "1")) // The pattern has only digits.
		return number
	}
	return n(1), n(2), n(3), n(4)
}

// hunk is the pull request's diff from the start of a line's hunk to that line. As on GitHub, a line
// outside the diff takes no comment.
func (r *Repo) hunk(p *pull, at LineComment) string {
	if at.Line == 0 {
		return ""
	}
	var hunk strings.Builder
	next, other := 0, "-"
	for line := range strings.Lines(r.git("diff", r.branches()[p.base]+"..."+p.headSHA, "--", at.Path)) {
		if header := hunkHeader.FindStringSubmatch(line); header != nil {
			hunk.Reset()
			hunk.WriteString(line)
			old, _, start, _ := spans(header)
			if next = start; at.OnBase {
				next, other = old, "+"
			}
			continue
		}
		hunk.WriteString(line)
		if next == 0 || strings.HasPrefix(line, other) || strings.HasPrefix(line, `\`) {
			continue
		}
		if next++; next == at.Line+1 {
			return strings.TrimSuffix(hunk.String(), "\n")
		}
	}
	r.f.t.Fatalf("forge: cannot comment on %s:%d: that line is not in the pull request's diff", at.Path, at.Line)
	return ""
}

// place follows a thread's lines to the head. It is outdated once one of them has changed.
func (r *Repo) place(p *pull, t *thread) (at LineComment, outdated bool) {
	at = t.LineComment
	commit := t.comments[0].review.commit
	if at.Line == 0 || at.OnBase || commit == p.headSHA {
		return at, false
	}
	first, shift := cmp.Or(at.StartLine, at.Line), 0
	for _, header := range hunkHeader.FindAllStringSubmatch(r.git("diff", "-U0", commit, p.headSHA, "--", at.Path), -1) {
		// A hunk that only adds lines starts at the line before them.
		switch start, size, _, newSize := spans(header); {
		case start+max(size, 1) <= first:
			shift += newSize - size
		case start < at.Line || start == at.Line && size > 0:
			return at, true
		}
	}
	if at.Line += shift; at.StartLine != 0 {
		at.StartLine += shift
	}
	return at, false
}

// Threads lists a pull request's review threads, oldest first. Other methods number them from 1.
func (r *Repo) Threads(number int) (all []Thread) {
	r.f.t.Helper()
	defer r.f.lock()()
	p := r.mustIssue(number).pull
	for _, t := range p.threads {
		shown := Thread{Resolved: t.resolved}
		shown.LineComment, shown.Outdated = r.place(p, t)
		for _, c := range t.comments {
			shown.Comments = append(shown.Comments, Comment{ID: c.id, Issue: number, Author: c.review.Author, Body: c.body})
		}
		all = append(all, shown)
	}
	return all
}

func (r *Repo) mustThread(number, nth int) (*issue, *thread) {
	r.f.t.Helper()
	i := r.mustIssue(number)
	if i.pull == nil || nth < 1 || nth > len(i.pull.threads) {
		r.f.t.Fatalf("forge: %d has no review thread %d", number, nth)
	}
	return i, i.pull.threads[nth-1]
}

// Reply adds a comment to a thread. As on GitHub, it comes in a review of its own.
func (r *Repo) Reply(number, nth int, login, body string) {
	r.f.t.Helper()
	defer r.f.lock()()
	i, t := r.mustThread(number, nth)
	r.reply(i, t, login, body)
}

func (r *Repo) reply(i *issue, t *thread, login, body string) {
	v := r.addReview(i, Review{Author: login, State: "commented"})
	t.comments = append(t.comments, &lineComment{id: r.f.nextID(), review: v, body: body})
	r.submit(i, v, t)
}

// EditLineComment changes a thread's first comment as a user.
func (r *Repo) EditLineComment(number, nth int, login, body string) {
	r.f.t.Helper()
	defer r.f.lock()()
	i, t := r.mustThread(number, nth)
	c := t.comments[0]
	c.body, c.edited = body, now()
	r.issueEvent(i, login, payload{Action: "edited", Comment: r.lineCommentJSON(i, t, c)})
}

// Resolve resolves a thread, or opens it again. That starts no workflow.
func (r *Repo) Resolve(number, nth int, resolved bool) {
	r.f.t.Helper()
	defer r.f.lock()()
	_, t := r.mustThread(number, nth)
	t.resolved = resolved
}

func (t *thread) side() string {
	if t.OnBase {
		return "LEFT"
	}
	return "RIGHT"
}

func (r *Repo) lineCommentJSON(i *issue, t *thread, c *lineComment) *github.PullRequestComment {
	v := c.review
	j := &github.PullRequestComment{
		ID: &c.id, NodeID: nodeID(c.id), PullRequestReviewID: &v.id, Body: new(c.body), User: r.f.userJSON(v.Author), AuthorAssociation: r.association(v.Author),
		Path: &t.Path, Line: &t.Line, Side: new(t.side()), DiffHunk: &t.hunk, CommitID: &v.commit, OriginalCommitID: &t.comments[0].review.commit,
		CreatedAt: stamp(v.submitted), UpdatedAt: stamp(cmp.Or(c.edited, v.submitted)), URL: r.api("/pulls/comments/%d", c.id),
		PullRequestURL: r.api("/pulls/%d", i.number), HTMLURL: new(*r.issueURL(i) + fmt.Sprintf("#discussion_r%d", c.id)),
	}
	if first := t.comments[0]; c != first {
		j.InReplyTo = &first.id
	}
	return j
}
