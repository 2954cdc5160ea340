package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/looptick/looptick/internal/core/ledger"
	"github.com/looptick/looptick/internal/core/loop"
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
	items, err := e.itemsOf(ctx, c.State)
	if problem := e.unfit(items); problem != "" || ghapi.IsPermanent(err) {
		c.Add(e.undeliverable(loop.ReasonFault, strings.TrimSpace(problem+" "+errorText(err))))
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

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func (e *Engine) itemsOf(ctx context.Context, s loop.State) (items []loop.Item, err error) {
	var names []string
	switch each := s.Def.Each; {
	case each.Issues != "":
		return e.Issues(ctx, each.Issues)
	case each.Run != "":
		names = s.Baseline.Items
	default:
		err = e.Store.Restore(ctx, s)
		files, listErr := e.Repo.List(ctx, s.Base.SHA)
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(file string) bool {
			return !files[file].IsBlob() || !each.Files.Match(file) || s.Def.Hide.Match(file)
		})
		err = errors.Join(err, listErr)
	}
	seen := map[string]bool{}
	for _, name := range names {
		if !seen[name] {
			items, seen[name] = append(items, loop.Item{Name: name}), true
		}
	}
	return items, err
}

// unfit says why a list cannot be stored as a campaign's, or returns "".
func (e *Engine) unfit(items []loop.Item) string {
	if len(items) > loop.MaxItems {
		return fmt.Sprintf("There are %d items, and a campaign takes at most %d. Narrow `each`, and `retry`.", len(items), loop.MaxItems)
	}
	for _, item := range items {
		if name := item.Name; name == "" || len(name) > loop.MaxItemName || !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
			return fmt.Sprintf("The item %.80s is not UTF-8 text of at most %d bytes. Leave it out of `each`, and `retry`.", strconv.Quote(name), loop.MaxItemName)
		}
	}
	return ""
}

// forFirstItem turns a request about a campaign into one about its first item, so that its checks can be tried out.
func (e *Engine) forFirstItem(ctx context.Context, r verify.Request, started loop.Started) (_ verify.Request, err error) {
	s := loop.State{Header: loop.Header{Def: r.Def}, Progress: loop.Progress{Base: started.Base, Baseline: &verdict.Verdict{}}}
	if r.Def.Each.Run != "" {
		if *s.Baseline, err = e.Verifier.List(ctx, r); s.Baseline.Setup != nil || err != nil {
			return r, err
		}
	}
	if r.Def.Each.Issues != "" && e.Issues == nil {
		return r, nil // The checks were not written for any one issue.
	}
	items, err := e.itemsOf(ctx, s)
	if len(items) == 0 || err != nil {
		return r, cmp.Or(err, errors.New("`each` lists no items; correct it"))
	}
	e.Observer.Note(fmt.Sprintf("`each` lists %s; trying the checks for %s", view.Count(len(items), "item"), e.Workspace.Clean(items[0].Name)))
	r.Def, r.Item = r.Def.ForItem(items[0].Name), items[0].Name
	return r, nil
}
