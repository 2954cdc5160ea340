package forge

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
)

var noCommit = strings.Repeat("0", 40)

// pushJSON is the part of a payload that only a push has.
type pushJSON struct {
	Created    bool                 `json:"created"`
	Deleted    bool                 `json:"deleted"`
	Forced     bool                 `json:"forced"`
	BaseRef    null                 `json:"base_ref"`
	Compare    *string              `json:"compare"`
	Commits    []*github.HeadCommit `json:"commits"`
	HeadCommit *github.HeadCommit   `json:"head_commit"`
	Pusher     github.CommitAuthor  `json:"pusher"`
}

// pushPayload is what a workflow gets: its commits do not list their files.
func (r *Repo) pushPayload(login, ref, before, after string) payload {
	p := payload{Ref: ref, Before: cmp.Or(before, noCommit), After: cmp.Or(after, noCommit)}
	p.pushJSON = &pushJSON{
		Created: before == "", Deleted: after == "", Compare: r.web("/compare/%.12s...%.12s", p.Before, p.After),
		Commits: []*github.HeadCommit{}, Pusher: github.CommitAuthor{Name: &login},
	}
	switch {
	case p.Deleted:
		return p
	case p.Created:
		p.Commits = r.commitsJSON(after, "--not", "--exclude="+strings.TrimPrefix(ref, "refs/heads/"), "--branches")
	default:
		p.Commits = r.commitsJSON(before + ".." + after)
		p.Forced = r.git("rev-list", "-1", after+".."+before) != ""
	}
	if tip := r.commitsJSON("-1", after); len(tip) > 0 { // a tag need not name a commit
		p.HeadCommit = tip[0]
	}
	return p
}

// commitsJSON lists the commits that git log selects, oldest first.
func (r *Repo) commitsJSON(selection ...string) []*github.HeadCommit {
	all := []*github.HeadCommit{}
	log := r.git(append([]string{"log", "--reverse", "--format=%H%x00%T%x00%cI%x00%an%x00%ae%x00%B%x00"}, selection...)...)
	for field := range slices.Chunk(strings.Split(log, "\x00"), 6) {
		if len(field) < 6 {
			break
		}
		id, author := strings.TrimSpace(field[0]), &github.CommitAuthor{Name: &field[3], Email: &field[4]}
		at, err := time.Parse(time.RFC3339, field[2])
		r.f.must(err)
		all = append(all, &github.HeadCommit{
			ID: &id, TreeID: &field[1], Timestamp: stamp(at), Author: author, Committer: author,
			Message: new(strings.TrimSpace(field[5])), Distinct: new(true), URL: r.web("/commit/%s", id),
		})
	}
	return all
}
