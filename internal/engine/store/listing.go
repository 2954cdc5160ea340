package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/view"
)

// Recent returns up to most runs: each loop's latest, then each loop's run before that, and so on. It skips the
// children of supervised runs, and logs that cannot be read.
func (s Snapshot) Recent(most int) (runs []loop.State, err error) {
	ids, err := s.Loops()
	ids = slices.DeleteFunc(ids, func(id string) bool { return strings.Contains(id, "+") })
	// Named loops come first, and then the newest pull requests and issues.
	age := func(id string) int {
		n, _ := strconv.Atoi(id[strings.LastIndex(id, "-")+1:])
		if id != loop.ForPR(n) && id != loop.ForIssue(n) {
			return 0
		}
		return 1<<30 - n
	}
	slices.SortStableFunc(ids, func(a, b string) int { return cmp.Compare(age(a), age(b)) })
	var queue []loop.Address
	// Half is left for earlier runs.
	for _, id := range ids[:min(len(ids), most/2)] {
		queue = append(queue, loop.Address{ID: id})
	}
	for ; len(queue) > 0 && len(runs) < most; queue = queue[1:] {
		run, err := s.Run(queue[0])
		if err != nil || run.Seq == 0 {
			continue
		}
		if runs = append(runs, run.State); run.Run > 1 {
			queue = append(queue, loop.Address{ID: run.ID, Run: run.Run - 1})
		}
	}
	return runs, err
}

// List returns the live loops, and then those that ended last. One loop's damage hides no other.
func (st *Store) List(ctx context.Context, now time.Time) (list view.Listing, err error) {
	snap, err := st.Read(ctx)
	if err != nil {
		return list, err
	}
	lines, err := snap.Board()
	if err != nil {
		return list, err
	}
	byID := map[string]view.Listed{}
	for i, line := range lines {
		run, err := snap.Run(loop.Address{ID: line.ID})
		if err == nil && run.Seq == 0 {
			err = damaged(fmt.Errorf("the events of %s are gone", line.ID))
		}
		if err == nil {
			lines[i] = ledger.RowOf(run.State, run.Dir, now)
		} else if !errors.Is(err, errDamaged) {
			return list, err
		}
		byID[line.ID] = view.Listed{Row: lines[i], State: run.State, Damage: err}
	}
	for _, line := range ledger.DashboardOrder(lines) {
		list.Runs = append(list.Runs, byID[line.ID])
	}
	ids, err := snap.Loops()
	ids = slices.DeleteFunc(ids, func(id string) bool { return loop.Address{ID: id}.Child() != 0 })
	list.Older = max(len(ids)-len(list.Runs), 0)
	return list, err
}

// Board returns the ledger's row for each live loop and for those that ended last. If the ledger has no rows, each
// loop gets one with only its id.
func (s Snapshot) Board() ([]ledger.Row, error) {
	shared, err := s.Ledger()
	if len(shared.Dashboard) > 0 || err != nil {
		return shared.Dashboard, err
	}
	ids, err := s.Loops()
	lines := make([]ledger.Row, len(ids))
	for i, id := range ids {
		lines[i].ID = id
	}
	return lines, err
}
