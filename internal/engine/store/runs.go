package store

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/ledger"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/stats"
	"github.com/looptick/looptick/internal/sys/git"
)

// summaryFile holds a run's stats.Run, beside its events.
const summaryFile = "summary.json"

func summaryOf(s loop.State) (git.File, error) {
	data, err := json.Marshal(stats.Of(s))
	return git.File{Path: summaryFile, Data: append(data, '\n')}, err
}

// Runs returns what is counted of every run, and why each of the others cannot be read.
//
// A summary is believed only if its run has ended. Older releases wrote none, and may have carried on a live run without
// updating it, so the rest are folded from their logs.
func (s Snapshot) Runs(ctx context.Context) (runs []stats.Run, damage []error, err error) {
	if s.Empty() {
		return nil, nil, nil
	}
	files, err := s.files.List(ctx, loopsDir)
	if err != nil {
		return nil, nil, err
	}
	logs := map[string][]string{} // the files of events, by their run's folder
	for file := range files {
		folder, name := path.Split(file)
		if dir, ok := strings.CutSuffix(folder, "/events/"); ok && chunkName.MatchString(name) {
			logs[dir] = append(logs[dir], file)
		}
	}
	var dirs, ids []string
	for _, dir := range slices.Sorted(maps.Keys(logs)) {
		if e := files[dir+"/"+summaryFile]; e.IsBlob() {
			dirs, ids = append(dirs, dir), append(ids, e.SHA)
		}
	}
	runs = make([]stats.Run, 0, len(logs))
	err = s.files.ReadBlobs(ctx, ids, func(i int, data []byte) {
		var r stats.Run
		if json.Unmarshal(data, &r) == nil && r.Ended() && isFolderOf(dirs[i], r.Address()) {
			runs = append(runs, r)
			delete(logs, dirs[i])
		}
	})
	if err != nil {
		return nil, nil, err
	}
	folded, damage, err := s.foldAll(ctx, logs, files)
	return append(runs, folded...), damage, err
}

// isFolderOf reports whether dir, which is a path from loopsDir, may be a run's folder.
func isFolderOf(dir string, at loop.Address) bool {
	names := slices.DeleteFunc(strings.Split(dir, "/"), func(name string) bool { return strings.HasPrefix(name, shardMark) })
	return path.Join(names...) == fmt.Sprintf("%s/%d", at.ID, at.Run)
}

// foldAll folds many logs, and holds one at a time.
func (s Snapshot) foldAll(ctx context.Context, logs map[string][]string, files map[string]git.Entry) (runs []stats.Run, damage []error, err error) {
	var chunks, ids []string
	for _, dir := range slices.Sorted(maps.Keys(logs)) {
		slices.Sort(logs[dir])
		for _, file := range logs[dir] {
			chunks, ids = append(chunks, file), append(ids, files[file].SHA)
		}
	}
	var events []loop.Event
	var failed error
	err = s.files.ReadBlobs(ctx, ids, func(i int, data []byte) {
		if failed == nil {
			events, failed = appendEvents(events, path.Join(loopsDir, chunks[i]), data)
		}
		dir := path.Dir(path.Dir(chunks[i]))
		if chunks[i] != logs[dir][len(logs[dir])-1] {
			return
		}
		if failed != nil {
			damage = append(damage, failed)
		} else if state, err := loop.Fold(events); err != nil {
			damage = append(damage, damaged(fmt.Errorf("%s/%s/events: %w", loopsDir, dir, err)))
		} else if !isFolderOf(dir, state.Address()) {
			damage = append(damage, damaged(fmt.Errorf("%s/%s holds the log of %s", loopsDir, dir, state.Name())))
		} else {
			runs = append(runs, stats.Of(state))
		}
		events, failed = events[:0], nil
	})
	return runs, damage, err
}

// countHistory counts the runs that an older release has left, once. If they cannot be read, a later write tries
// again, because this one may carry paid work.
func (c *Change) countHistory(ctx context.Context) {
	if c.Ledger.History.Counted {
		return
	}
	if runs, _, err := c.Snapshot.Runs(ctx); err == nil {
		c.Ledger.History = ledger.HistoryOf(runs, c.Now)
	}
}
