package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/looptick/looptick/internal/core/ledger"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/verify"
	"github.com/looptick/looptick/internal/view"
)

// Issues finds the issues that a campaign may work on. It returns their texts redacted, and as a reader sees them.
type Issues func(ctx context.Context, query string) ([]loop.Item, error)

// list adds to c the campaign's new items, or the escalation that says why they cannot be listed.
func (e *Engine) list(ctx context.Context, c *store.Change) (stepped bool, err error) {
	if c.Def.Each.Issues != "" && e.Issues == nil {
		return false, nil // A tick will have the means.
	}
	items, err := e.itemsOf(ctx, c.Def, c.Base.SHA, c.Baseline)
	if _, unfit := errors.AsType[loop.ItemsError](err); unfit || ghapi.IsPermanent(err) {
		c.Add(e.undeliverable(loop.ReasonFault, err.Error()))
		return true, nil
	}
	earlier := store.Run{}
	for n := c.Run - 1; n > 0 && !earlier.Campaign.HasListed() && err == nil; n-- {
		earlier, err = c.Snapshot.Run(loop.Address{ID: c.ID, Run: n})
	}
	if err != nil {
		return false, err
	}
	listed := c.Listing(items, earlier.State, func(p loop.Pushed) bool {
		if p.Number == 0 {
			tip, err := e.Store.Refs.Tip(ctx, git.BranchRef(p.Branch))
			return tip != "" || err != nil
		}
		return slices.ContainsFunc(c.Ledger.History.Open, func(open ledger.OpenPull) bool { return open.Number == p.Number })
	})
	if len(listed.Items) == 0 || c.Campaign.HasListed() || !e.stopIfRuledOut(ctx, c, loop.Attempt) {
		c.Add(listed)
	}
	return true, nil
}

// itemsOf returns the items that a campaign has at a commit. listing is the verdict of each.run, if it has that key.
func (e *Engine) itemsOf(ctx context.Context, def spec.Definition, commit string, listing *verdict.Verdict) (items []loop.Item, err error) {
	switch {
	case def.Each.Issues != "":
		items, err = e.Issues(ctx, def.Each.Issues)
	case def.Each.Run != "":
		for _, line := range listing.Items {
			items = append(items, loop.Item{Name: line})
		}
	default:
		var files map[string]git.Entry
		if _, err = e.Store.Commit(ctx, commit); err == nil {
			files, err = e.Repo.List(ctx, commit)
		}
		for _, file := range slices.Sorted(maps.Keys(files)) {
			if files[file].IsBlob() && def.Each.Files.Match(file) && !def.Hide.Match(file) {
				items = append(items, loop.Item{Name: file})
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return loop.DistinctItems(items)
}

// forFirstItem turns a request about a campaign into one about its first item, so that its checks can be tried out.
func (e *Engine) forFirstItem(ctx context.Context, r verify.Request) (_ verify.Request, err error) {
	var listing verdict.Verdict
	if r.Def.Each.Run != "" {
		if listing, err = e.Verifier.List(ctx, r); listing.Setup != nil || err != nil {
			return r, err
		}
	}
	if r.Def.Each.Issues != "" && e.Issues == nil {
		return r, nil // The checks were not written for any one issue.
	}
	items, err := e.itemsOf(ctx, r.Def, r.Base, &listing)
	if len(items) == 0 || err != nil {
		return r, cmp.Or(err, errors.New("`each` lists no items; correct it"))
	}
	e.Observer.Note(fmt.Sprintf("`each` lists %s; trying the checks for %s", view.Count(len(items), "item"), e.Workspace.Clean(items[0].Name)))
	r.Def, r.Item = r.Def.ForItem(items[0].Name), items[0].Name
	return r, nil
}
