package store

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/loop"
)

// Recent returns up to most runs: each loop's latest, then each one's run before
// that, and so on. It passes over the children of supervised runs, and logs that
// cannot be read.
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
