package loop

import (
	"errors"
	"path"
	"slices"
	"time"
)

// This file has the events by which a commit gets its verdict.

var errNotOpen = errors.New("this commit was not awaiting a verdict")

// Subject returns the commit that awaits a verdict: the starting commit, or else
// the open trial's. It is "" if there is none.
func (s State) Subject() string {
	if s.Baseline == nil {
		return s.Base.SHA
	}
	if open := s.Open(); open != nil {
		return open.Commit.SHA
	}
	return ""
}

// Verified records the verdict on the starting commit, or on the open trial.
type Verified struct {
	Commit  string  `json:"commit"`
	Verdict Verdict `json:"verdict"`
	Outcome Outcome `json:"outcome,omitzero"` // of a trial
}

// Type implements Payload.
func (Verified) Type() string { return "verified" }

func (p Verified) apply(s *State, e Event) error {
	if p.Commit == "" || p.Commit != s.Subject() {
		return errNotOpen
	}
	s.Signals.InARow, s.Signals.Fault, s.Partial = 0, nil, nil
	s.Spend = s.Spend.Plus(p.Verdict.Spend)
	if s.Baseline == nil {
		s.Baseline = &p.Verdict
		return s.working()
	}
	trial := s.edit(len(s.Trials))
	trial.Verdict, trial.Outcome, trial.Judged = &p.Verdict, p.Outcome, e.At
	if p.Outcome.Kept {
		s.best = len(s.Trials)
	}
	if p.Outcome.Stall != "" && !s.relieved {
		s.Stalls++
	} else {
		s.Stalls = 0
	}
	return s.working()
}

// Suspended records a verdict so far, in which one check has been put to CI.
type Suspended struct {
	Commit   string    `json:"commit"`
	Verdict  Verdict   `json:"verdict"`
	Deadline time.Time `json:"deadline"`
}

// Type implements Payload.
func (Suspended) Type() string { return "suspended" }

func (p Suspended) apply(s *State, _ Event) error {
	if p.Commit == "" || p.Commit != s.Subject() {
		return errNotOpen
	}
	s.Signals.InARow, s.Signals.Fault, s.Partial = 0, nil, &p
	return s.working()
}

// Pending returns the check that waits for CI, if one does.
func (s State) Pending() (Result, bool) {
	if s.Partial == nil {
		return Result{}, false
	}
	return s.Partial.Verdict.pending()
}

// Reported records CI's answer.
type Reported struct {
	Result Result `json:"result"`
}

// Type implements Payload.
func (Reported) Type() string { return "reported" }

func (p Reported) apply(s *State, _ Event) error {
	if pending, ok := s.Pending(); !ok || pending.Name != p.Result.Name {
		return errors.New("this check was not waiting for CI")
	}
	partial := *s.Partial
	partial.Verdict = partial.Verdict.With(p.Result)
	s.Partial = &partial
	return nil
}

// Reviewed records a person's word on the best commit. It holds for that
// commit only.
type Reviewed struct {
	Commit   string `json:"commit"`
	By       string `json:"by"`
	Approved bool   `json:"approved"`
	Reason   string `json:"reason,omitempty"`
}

// Type implements Payload.
func (Reviewed) Type() string { return "reviewed" }

func (p Reviewed) apply(s *State, _ Event) error {
	if best := s.Best(); best == nil || best.Commit.SHA != p.Commit || !s.Live() {
		return errors.New("this commit was not awaiting a review")
	}
	s.edit(s.best).Review, s.Ending, s.blocked = &p, nil, ""
	if !p.Approved {
		s.Stalls = 0 // the agent has something new to go on
		s.disown("a person asked for something else", func(c Child) bool { return c.adopted == "" && c.Phase != Stopped })
		s.renew()
	}
	return nil
}

// Accepted records that a person has accepted the best commit's changes to the
// tests. The commit is verified again, by those tests alone.
type Accepted struct {
	Commit string `json:"commit"`
	By     string `json:"by"`
}

// Type implements Payload.
func (Accepted) Type() string { return "accepted" }

func (p Accepted) apply(s *State, _ Event) error {
	best := s.Best()
	if best == nil || best.Commit.SHA != p.Commit || !s.Live() {
		return errors.New("this commit was not awaiting a person")
	}
	again := Trial{Executed: Executed{Attempt: best.Attempt, Commit: best.Commit, Changes: best.Changes, Pictures: best.Pictures}, AcceptedBy: p.By}
	s.Trials, s.Ending, s.blocked = append(slices.Clip(s.Trials), again), nil, ""
	return nil
}

// Contested reports whether the agent has said that the tests had to change,
// and only a person can let the best commit's own tests judge it.
func (s State) Contested() bool {
	best := s.Best()
	return s.Reason() == ReasonBlocked && best != nil && best.Verdict.Contested()
}

// Review returns the event for a person's word, if the run is waiting for one.
func (s State) Review(by string, approved bool, reason string) (Payload, bool) {
	if note := s.AtGate(); note != nil {
		return Gated{Stage: note.Work, By: by, Approved: approved, Reason: reason}, true
	}
	if approved && s.Contested() {
		return Accepted{Commit: s.Head().SHA, By: by}, true
	}
	return Reviewed{Commit: s.Head().SHA, By: by, Approved: approved, Reason: reason}, s.AwaitsPerson()
}

// Asked returns when what awaits a person was ready for them.
func (s State) Asked() time.Time {
	if note := s.AtGate(); note != nil {
		return note.At
	}
	return s.Best().Judged
}

// AwaitsPerson reports whether approve and reject apply to the run.
func (s State) AwaitsPerson() bool {
	wait, _ := s.next().(Wait)
	overdue := s.Reason() == ReasonUnanswered && s.Open() == nil && s.passing()
	return wait.For == ForReview || wait.For == ForGate || overdue || s.Contested()
}

// A Blob is a file that an event refers to, and that is stored beside the log.
type Blob struct{ Path, ID string }

// Path returns where a picture lies in its run's folder.
func (p Picture) Path() string {
	return "pictures/" + p.Blob[:min(len(p.Blob), 12)] + "/" + path.Base(p.Name)
}

// Blobs returns the files that an event refers to.
func Blobs(p Payload) (blobs []Blob) {
	var results []Result
	var pictures []Picture
	switch p := p.(type) {
	case Executed:
		pictures = p.Pictures
	case Adopted:
		pictures = p.Pictures
	case Verified:
		results = p.Verdict.Results
	case Suspended:
		results = p.Verdict.Results
	case Seeded:
		if results = p.Baseline.Results; p.Work != nil {
			results = slices.Concat(results, p.Work.Verdict.Results)
		}
	}
	for _, r := range results {
		pictures = slices.Concat(pictures, r.Pictures)
		for _, id := range []string{r.Roster, r.Excused} {
			if id != "" {
				blobs = append(blobs, Blob{"tests/" + id, id})
			}
		}
	}
	for _, picture := range pictures {
		blobs = append(blobs, Blob{picture.Path(), picture.Blob})
	}
	return blobs
}
