package intake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/github/mirror"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/secret"
)

// closeBatches records which of a campaign's pull requests have been merged or closed.
func (h *Handler) closeBatches(ctx context.Context, s loop.State) (loop.State, error) {
	var closed []string
	for _, batch := range s.OpenBatches() {
		open, err := true, error(nil)
		if batch.Number != 0 {
			var pull ghapi.Pull
			pull, err = h.Forge.Pull(ctx, batch.Number)
			open = pull.Open
		} else if batch.Refused != "" { // A person may have opened one, and deleted the branch afterwards.
			var tip string
			tip, err = h.Store.Refs.Tip(ctx, git.BranchRef(batch.Branch))
			open = tip != ""
		}
		if err != nil && !errors.Is(err, ghapi.ErrNotFound) {
			h.Log.Warn(err.Error())
		} else if !open {
			closed = append(closed, batch.Branch)
		}
	}
	if len(closed) == 0 {
		return s, nil
	}
	return h.Commands.CloseBatches(ctx, s.Address(), closed)
}

// isCampaign reports whether a loop that a comment names is a campaign. An unreadable one is reported when it starts.
func (h *Handler) isCampaign(ctx context.Context, name string) bool {
	catalog, err := h.definitions().catalog(ctx)
	if name == "" || err != nil {
		return false
	}
	def, _, _ := catalog.Load(name)
	return def.IsCampaign()
}

// IssueSearch is the part of GitHub's API that an IssueFinder calls.
type IssueSearch interface {
	SearchIssues(ctx context.Context, query string) ([]ghapi.Issue, error)
	LastLabelled(ctx context.Context, number int, labels []string) (login string, at time.Time, err error)
	CanWrite(ctx context.Context, user string) (bool, error)
}

// An IssueFinder lists the issues that a campaign may work on.
type IssueFinder struct {
	Forge   IssueSearch
	Secrets secret.Set
	Note    func(text string)
}

// maxItemText bounds what each of many issues adds to a campaign's log.
const maxItemText = 16 << 10

// Find returns the open issues that a search finds, if a writer wrote them or was the last to change them, by adding
// one of the search's labels.
func (f IssueFinder) Find(ctx context.Context, query string) (items []loop.Item, err error) {
	issues, err := f.Forge.SearchIssues(ctx, query)
	labels, writers := ghapi.LabelsIn(query), map[string]bool{"": false}
	isWriter := func(login string) bool {
		if _, asked := writers[login]; !asked && err == nil {
			writers[login], err = f.Forge.CanWrite(ctx, login)
		}
		return writers[login]
	}
	for _, issue := range slices.DeleteFunc(issues, func(issue ghapi.Issue) bool { return mirror.Ours(issue.Body) }) {
		trusted := isWriter(issue.Author)
		if !trusted && len(labels) > 0 && err == nil {
			var by string
			var at time.Time
			by, at, err = f.Forge.LastLabelled(ctx, issue.Number, labels)
			trusted = isWriter(by) && !issue.Updated.After(at.Add(sameReview))
		}
		if err != nil {
			return nil, err
		} else if !trusted {
			f.Note(fmt.Sprintf("note: #%d is left out, as no writer wrote it; it counts once a writer adds a label of each.issues, and nothing changes after that", issue.Number))
			continue
		}
		items = append(items, loop.Item{
			Name: strconv.Itoa(issue.Number), Issue: issue.Number,
			Title: spec.Headline(f.Secrets.Redact(Visible(issue.Title)), 256), Text: output.Cut(f.Secrets.Redact(Visible(issue.Body)), maxItemText),
		})
	}
	return items, err
}
