package store

import (
	"bytes"
	"slices"
	"sync/atomic"
)

// A memo remembers the last campaign that was read. Every write to an item's run reads its campaign, whose log grows
// with the items, so only what has been added is folded.
type memo struct{ last atomic.Pointer[remembered] }

type remembered struct {
	Run
	full []string // the blob of each file of events before the last
}

// recall returns the remembered run, with the events that its last file has gained, if the snapshot's log begins
// with it. Otherwise it returns run.
func (s Snapshot) recall(run Run) Run {
	if s.memo == nil {
		return run
	}
	was := s.memo.last.Load()
	if was == nil || was.Dir != run.Dir || !slices.Equal(was.full, s.fullChunks(was.Run)) {
		return run
	}
	data, err := s.files.ReadFile(chunkPath(run.Dir, was.chunk))
	added, grew := bytes.CutPrefix(data, was.chunkData)
	if !grew || err != nil {
		return run
	}
	known := was.Run
	// An error here is found again, with its line's number, when the whole log is read.
	if known.Events, err = appendEvents(slices.Clip(known.Events), "", added); err != nil {
		return run
	}
	known.from, known.chunkData = s, data
	return known
}

func (s Snapshot) remember(run Run) {
	if s.memo != nil && run.IsCampaign() {
		s.memo.last.Store(&remembered{run, s.fullChunks(run)})
	}
}

func (s Snapshot) fullChunks(run Run) (blobs []string) {
	for n := 1; n < run.chunk; n++ {
		entry, _ := s.files.Find(chunkPath(run.Dir, n)) // One that cannot be found matches none.
		blobs = append(blobs, entry.SHA)
	}
	return blobs
}
