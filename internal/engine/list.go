package engine

import (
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
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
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
		return p.Number != 0 && slices.ContainsFunc(c.Ledger.History.Open, func(open ledger.OpenPull) bool { return open.Number == p.Number })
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
	for _, name := range names {
		items = append(items, loop.Item{Name: name})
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
