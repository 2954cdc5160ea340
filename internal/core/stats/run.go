// Package stats says what runs cost and what came of them. Like the loop package, it does no I/O and reads no clock.
package stats

import (
	"cmp"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A Run is all that is counted of one run. It is stored beside the run's log, so that counting need not fold that.
//
// Attempts, Spend and Worked leave out the children's, so that a sum over runs counts each once.
type Run struct {
	// Repository is set only when several may be counted together.
	Repository string `json:"-"`

	ID     string `json:"id"`
	Number int    `json:"run"`
	// Loop is the name that the run is grouped under, and Parent is set in a child.
	Loop   string `json:"loop"`
	Parent string `json:"parent,omitempty"`
	// Agent is the one that had the run last.
	Agent string `json:"agent,omitempty"`
	Goal  string `json:"goal,omitempty"`

	Phase   loop.Phase  `json:"phase"`
	Reason  loop.Reason `json:"reason,omitempty"`
	Began   time.Time   `json:"began"`
	Updated time.Time   `json:"updated"`

	Attempts int           `json:"attempts,omitempty"`
	Spend    verdict.Spend `json:"spend,omitzero"`
	Worked   spec.Duration `json:"worked,omitempty"`

	// Needs has each reason for which the run has needed a person, once.
	Needs []loop.Reason `json:"needs,omitempty"`
	// Pulls has an entry without a number for a result that is only on a branch.
	Pulls []loop.Pull `json:"pulls,omitempty"`
}

// These are the needs for a person that are not escalations.
const (
	NeedsReview loop.Reason = "review"
	NeedsGate   loop.Reason = "gate"
)

// maxText bounds a goal, and an agent that is a command.
const maxText = 100

// Of returns what is counted of a run.
func Of(s loop.State) Run {
	r := Run{
		ID: s.ID, Number: s.Run, Loop: loopOf(s), Agent: spec.Headline(s.Executor().String(), maxText), Goal: spec.Headline(s.Def.Goal, maxText),
		Phase: s.Phase(), Reason: s.Reason(), Began: s.Began, Updated: s.Updated,
		Attempts: s.Attempts - s.Children.Attempts, Spend: s.Spent().Minus(s.Children.Spend), Worked: s.Worked - s.Children.Worked,
		Needs: needsOf(s), Pulls: slices.Clone(s.Pulls),
	}
	for _, batch := range s.Campaign.Delivered {
		if batch.Number == 0 {
			r.Pulls = append(r.Pulls, loop.Pull{Commit: batch.Commit, At: s.Updated, Fate: loop.PullOpen})
		}
	}
	if s.IsChild() {
		r.Parent = s.Root().ID
	} else if s.Pushed != nil && len(s.Pulls) == 0 {
		r.Pulls = []loop.Pull{{Commit: s.Pushed.Commit, At: s.Updated, Fate: loop.PullOpen}}
	}
	return r
}

var threadID = lazyregexp.MustCompile(`^(pr|issue)-[0-9]+$`)

// loopOf groups the runs on pull requests and issues by their definition, because each has an id of its own.
func loopOf(s loop.State) string {
	if id := s.Root().ID; !threadID.MatchString(id) {
		return id
	}
	return s.DefinitionName()
}

func needsOf(s loop.State) []loop.Reason {
	needs := slices.Clone(s.Escalations)
	waits := s.Ending == nil && s.AwaitsPerson()
	if waits && s.AtGate() == nil || slices.ContainsFunc(s.Trials, func(t loop.Trial) bool { return t.Review != nil }) {
		needs = append(needs, NeedsReview)
	}
	if waits && s.AtGate() != nil || slices.ContainsFunc(s.Notes, func(n loop.Note) bool { return n.Gate != nil }) {
		needs = append(needs, NeedsGate)
	}
	slices.Sort(needs)
	return slices.Compact(needs)
}

// Address returns the run's address in its repository.
func (r Run) Address() loop.Address { return loop.Address{ID: r.ID, Run: r.Number} }

// Ended reports whether the run is done, stopped or cancelled.
func (r Run) Ended() bool {
	return r.Phase == loop.Done || r.Phase == loop.Stopped || r.Phase == loop.Cancelled
}

// A pullKey identifies a pull request, or a result that has none.
type pullKey struct {
	repository string
	number     int
	commit     string
}

func (r Run) key(p loop.Pull) pullKey {
	if p.Number == 0 {
		return pullKey{repository: r.Repository, commit: p.Commit}
	}
	return pullKey{repository: r.Repository, number: p.Number}
}

type runKey struct {
	repository, id string
	number         int
}

// Select returns the runs that have changed since a time, newest first, and reuses the memory of all. It completes each
// with what only another run knows, selected or not: a child gets its parent's loop, and a pull request gets its fate
// from the run that pushed to it last.
func Select(all []Run, since time.Time) []Run {
	last, loops := map[pullKey]loop.Pull{}, map[runKey]string{}
	for _, r := range all {
		loops[runKey{r.Repository, r.ID, r.Number}] = r.Loop
		for _, p := range r.Pulls {
			if known := last[r.key(p)]; !known.Fate.Merged() && (p.Fate.Merged() || !p.At.Before(known.At)) {
				last[r.key(p)] = p
			}
		}
	}
	runs := slices.DeleteFunc(all, func(r Run) bool { return r.Updated.Before(since) })
	for n, r := range runs {
		runs[n].Loop = cmp.Or(loops[runKey{r.Repository, r.Parent, r.Number}], r.Loop)
		for i, p := range r.Pulls {
			r.Pulls[i].Fate = last[r.key(p)].Fate
		}
	}
	slices.SortFunc(runs, func(a, b Run) int {
		return cmp.Or(b.Began.Compare(a.Began), cmp.Compare(a.Repository, b.Repository), cmp.Compare(a.ID, b.ID), cmp.Compare(b.Number, a.Number))
	})
	return runs
}

// BranchResults returns the commits of the results that have no pull request.
func BranchResults(runs []Run) (commits []string) {
	for _, r := range runs {
		for _, p := range r.Pulls {
			if p.Number == 0 {
				commits = append(commits, p.Commit)
			}
		}
	}
	return commits
}

// MarkMerged counts those results as merged that have no pull request, and whose commits a person has taken.
func MarkMerged(runs []Run, taken map[string]bool) {
	for _, r := range runs {
		for i, p := range r.Pulls {
			if p.Number == 0 && taken[p.Commit] {
				r.Pulls[i].Fate = loop.PullMerged
			}
		}
	}
}
