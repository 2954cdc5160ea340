package loop

import (
	"fmt"
	"slices"
	"time"
)

// A Fate is what people have done with a pull request.
type Fate string

// The fates. They appear in JSON.
const (
	PullOpen   Fate = "open"
	PullMerged Fate = "merged"
	// PullEdited is a merge at another commit than the last that looptick pushed.
	PullEdited Fate = "merged-edited"
	PullClosed Fate = "closed"
)

// Merged reports whether the pull request was merged, with or without edits.
func (f Fate) Merged() bool { return f == PullMerged || f == PullEdited }

// A Pull is a pull request to which a run has pushed work.
type Pull struct {
	Number int `json:"number,omitempty"`
	// Commit is the last that the run pushed there, and At is when.
	Commit string    `json:"commit"`
	At     time.Time `json:"at"`
	Fate   Fate      `json:"outcome"`
}

// FateAt returns the fate of the pull request, given that it is no longer open and that its last commit is head.
func (p Pull) FateAt(head string, merged bool) Fate {
	switch {
	case !merged:
		return PullClosed
	case head == p.Commit:
		return PullMerged
	default:
		return PullEdited
	}
}

// PullNumbered returns the run's record of a pull request, and whether it has one.
func (s State) PullNumbered(number int) (Pull, bool) {
	if i := s.pullIndex(number); i >= 0 {
		return s.Pulls[i], true
	}
	return Pull{}, false
}

// PushMerged reports whether the pull request that has the run's last push is known to have been merged.
func (s State) PushMerged() bool {
	last := s.LastPush()
	return last != nil && slices.ContainsFunc(s.Pulls, func(p Pull) bool { return p.Commit == last.Commit && p.Fate.Merged() })
}

func (s State) pullIndex(number int) int {
	return slices.IndexFunc(s.Pulls, func(p Pull) bool { return p.Number == number })
}

// pushedTo notes that a pull request holds a commit of the run's. One that was closed may have been reopened, so
// it counts as open until it is seen to be closed again.
func (s *State) pushedTo(number int, commit string, at time.Time) {
	pull := Pull{Number: number, Commit: commit, At: at, Fate: PullOpen}
	switch i := s.pullIndex(number); {
	case number == 0:
	case i < 0:
		s.Pulls = append(slices.Clip(s.Pulls), pull)
	case !s.Pulls[i].Fate.Merged() && s.Pulls[i].Commit != commit:
		s.Pulls = slices.Clone(s.Pulls)
		s.Pulls[i] = pull
	}
}

// PullEnded records the fate of a pull request. Only the run that pushed to it last has this event.
type PullEnded struct {
	bookkeeping
	Number int  `json:"number"`
	Fate   Fate `json:"outcome"`
}

func (p PullEnded) apply(s *State, _ Event) error {
	i := s.pullIndex(p.Number)
	if i < 0 {
		return fmt.Errorf("the run has pushed nothing to pull request %d", p.Number)
	}
	s.Pulls = slices.Clone(s.Pulls)
	s.Pulls[i].Fate = p.Fate
	return nil
}
