package loop

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/verdict"
)

// Progress holds the commits that a run has tried, and their verdicts.
//
// Only the last trial can await a verdict, and the best trial always has one.
// A change of base or of checks resets Baseline and best, but keeps Trials as history.
type Progress struct {
	Base     verdict.Commit
	Merged                    // describes Base, if that is looptick's merge
	Baseline *verdict.Verdict // the verdict on Base, or nil until Base is verified
	Partial  *Suspended       // a verdict that waits for CI or for money, or that CI has just answered
	Trials   []Trial
	best     int // counts from 1 in Trials, and is 0 while Base is the best commit

	Attempts int
	// Unfinished holds the edits of an interrupted agent until its attempt is recorded.
	Unfinished verdict.Commit
	Stalls     int    // consecutive attempts that made no progress
	blocked    string // what the agent says blocks it, until a person answers
	// answerUnread is true from a `continue` on work that passes until an attempt
	// has taken the answer into account. The work does not count as passing meanwhile.
	answerUnread bool
	answered     int // the number of trials when the run was last continued
}

// editTrial returns trial n, counted from 1, in a slice that no copy of the state shares.
func (p *Progress) editTrial(n int) *Trial {
	p.Trials = slices.Clone(p.Trials)
	return &p.Trials[n-1]
}

func (p *Progress) addTrial(t Trial) { p.Trials = append(slices.Clip(p.Trials), t) }

// setBase puts the run on a new base, on which nothing is verified yet.
func (p *Progress) setBase(base verdict.Commit, merged Merged) {
	p.Base, p.Merged = base, merged
	p.dropVerdicts()
}

func (p *Progress) dropVerdicts() { p.Baseline, p.best = nil, 0 }

func (p *Progress) dropPartial() { p.Partial = nil }

func (p *Progress) unblock() { p.blocked = "" }

// resetStreaks stops the trials so far from counting toward an escalation.
func (p *Progress) resetStreaks() {
	p.Stalls, p.answered = 0, len(p.Trials)
	p.unblock()
}

func (p *Progress) countStall(stalled bool) {
	if stalled {
		p.Stalls++
	} else {
		p.Stalls = 0
	}
}

// Best returns the trial that attempts build on, or nil while that is Base.
func (s State) Best() *Trial {
	if s.best == 0 {
		return nil
	}
	return &s.Trials[s.best-1]
}

// Last returns the latest trial, or nil.
func (s State) Last() *Trial {
	if len(s.Trials) == 0 {
		return nil
	}
	return &s.Trials[len(s.Trials)-1]
}

// Open returns the trial that awaits its verdict, or nil.
func (s State) Open() *Trial {
	if last := s.Last(); last != nil && last.Verdict == nil {
		return last
	}
	return nil
}

// Head returns the commit that the next attempt builds on.
func (s State) Head() verdict.Commit {
	if best := s.Best(); best != nil {
		return best.Commit
	}
	return s.Base
}

// BestVerdict returns the verdict on Head, which is empty before the baseline.
func (s State) BestVerdict() verdict.Verdict {
	if best := s.Best(); best != nil {
		return *best.Verdict
	}
	if s.Baseline != nil {
		return *s.Baseline
	}
	return verdict.Verdict{}
}

// Subject returns the commit that awaits a verdict: the starting commit, or else
// the open trial's. It is "" if there is none.
func (s State) Subject() string {
	if b := s.Campaign.Batch; b != nil {
		return b.Head().SHA
	}
	if s.Baseline == nil {
		return s.Base.SHA
	}
	if open := s.Open(); open != nil {
		return open.Commit.SHA
	}
	return ""
}

// Pending returns the check that waits for CI, if one does.
func (s State) Pending() (verdict.Result, bool) {
	if s.Partial == nil {
		return verdict.Result{}, false
	}
	return s.Partial.Verdict.Pending()
}

// Executed records an attempt. Its commit is not verified yet.
type Executed struct {
	Attempt  int             `json:"attempt"`
	Agent    string          `json:"agent,omitempty"` // set only if the run has more than one agent
	Commit   verdict.Commit  `json:"commit"`
	Changes  verdict.Changes `json:"changes"`
	Summary  string          `json:"summary,omitempty"` // the agent's own account, which decides nothing
	Blocked  string          `json:"blocked,omitempty"`
	TimedOut bool            `json:"timed_out,omitempty"`
	Capped   bool            `json:"capped,omitempty"` // the agent was stopped at its cost cap
	Spend    verdict.Spend   `json:"spend"`
	// Diff is the id of the blob with what the attempt changed. It is one of the run's AgentFiles.
	Diff string `json:"diff,omitempty"`
	// Description presents the whole change since Base, and not only this attempt.
	Description verdict.Description `json:"description,omitzero"`
	// Pictures are those that the agent left for a judge.
	Pictures []verdict.Picture `json:"pictures,omitempty"`
	// Answers are what the agent says of the review threads in its task.
	Answers []ThreadAnswer `json:"answers,omitempty"`
	// LeftOut are the first few changes that the commit could not hold.
	LeftOut []verdict.Breach `json:"left_out,omitempty"`
	// BlockedHosts are the first few that the sandbox kept from the agent.
	BlockedHosts verdict.Hosts `json:"blocked_hosts,omitempty"`
}

// CutShort reports whether the agent was stopped before it had finished.
func (p Executed) CutShort() bool { return p.TimedOut || p.Capped }

func (p Executed) apply(s *State, e Event) error {
	if s.Baseline == nil || s.Open() != nil || p.Attempt != s.Attempts+1 {
		return errors.New("this attempt is out of order, or the commit before it is not verified")
	}
	s.Unfinished = verdict.Commit{}
	s.Attempts, s.blocked = s.Attempts+1, p.Blocked
	if err := s.requireLease(); err != nil {
		return err
	}
	s.addTrial(Trial{Executed: p, Holder: s.Lease.Holder})
	s.charge(p.Spend)
	if p.TimedOut {
		s.Signals.Timeouts++
		s.Signals.Errors++
		s.Signals.LastErrorAt = e.At
	} else {
		s.Signals.Timeouts = 0
	}
	return nil
}

var errNotOpen = errors.New("this commit was not awaiting a verdict")

// Verified records the verdict on the starting commit, or on the open trial.
type Verified struct {
	Commit  string          `json:"commit"`
	Verdict verdict.Verdict `json:"verdict"`
	Outcome Outcome         `json:"outcome,omitzero"` // zero for the starting commit
}

func (p Verified) apply(s *State, e Event) error {
	if p.Commit == "" || p.Commit != s.Subject() {
		return errNotOpen
	}
	s.Signals.clearFaults()
	s.dropPartial()
	s.charge(p.Verdict.Spend)
	if s.Baseline == nil {
		s.Baseline = &p.Verdict
		if s.BranchHead() == s.Origin.Verified && !p.Verdict.NoFailures() {
			s.Origin.Verified = ""
		}
		return s.requireLease()
	}
	trial := s.editTrial(len(s.Trials))
	trial.Verdict, trial.Outcome, trial.Judged = &p.Verdict, p.Outcome, e.At
	if p.Outcome.Kept {
		s.best = len(s.Trials)
	}
	// An agent that has read the answer may rightly leave its work as it is.
	if !trial.Repeat() && !trial.CutShort() && (p.Outcome.Kept || p.Outcome.Stall == NoChange) {
		s.answerUnread = false
	}
	s.countStall(p.Outcome.Stall != "" && !s.agentReplaced)
	return s.requireLease()
}

// Suspended records an incomplete verdict, in which one check waits for CI, or a judge for money.
type Suspended struct {
	Commit   string          `json:"commit"`
	Verdict  verdict.Verdict `json:"verdict"`
	Deadline time.Time       `json:"deadline"`
}

func (p Suspended) apply(s *State, _ Event) error {
	if p.Commit == "" || p.Commit != s.Subject() {
		return errNotOpen
	}
	s.Signals.clearFaults()
	if p.Verdict.Unjudged {
		// What follows depends on the money that is left, and may drop this verdict.
		s.charge(p.Verdict.Spend)
		p.Verdict.Spend = verdict.Spend{}
	}
	s.Partial = &p
	return s.requireLease()
}

// Reported records CI's answer.
type Reported struct {
	Result verdict.Result `json:"result"`
}

func (p Reported) apply(s *State, _ Event) error {
	if pending, ok := s.Pending(); !ok || pending.Name != p.Result.Name {
		return errors.New("this check was not waiting for CI")
	}
	partial := *s.Partial
	partial.Verdict = partial.Verdict.With(p.Result)
	s.Partial = &partial
	return nil
}

// Evaluated records a tick of a run with no agent. It counts as an attempt, but costs nothing and
// so needs no lease.
type Evaluated struct {
	Verdict verdict.Verdict `json:"verdict"`
	Outcome Outcome         `json:"outcome"`
}

func (p Evaluated) apply(s *State, e Event) error {
	s.Attempts++
	if s.Baseline == nil {
		s.Baseline = &p.Verdict
	}
	trial := Trial{Executed: Executed{Attempt: s.Attempts, Commit: s.Base}, Verdict: &p.Verdict, Outcome: p.Outcome, Judged: e.At}
	// A run with no agent cannot discard work, so the latest trial is always the best.
	s.addTrial(trial)
	s.best = len(s.Trials)
	s.countStall(p.Outcome.Stall != "")
	return nil
}

// Moved records that the branch has a new head, and that the work was rebased onto it. Both have
// to be verified. Commit is empty if there is no work yet, or if the work conflicted and a person
// has asked for it to be redone.
type Moved struct {
	Base    verdict.Commit  `json:"base"`
	Commit  verdict.Commit  `json:"commit"`
	Changes verdict.Changes `json:"changes"`
	Merged
}

func (p Moved) apply(s *State, _ Event) error {
	best, open := s.Best(), s.Open()
	s.setBase(p.Base, p.Merged)
	s.Redo = false
	s.dropPendingWork("the branch moved")
	switch {
	case open != nil && s.Forced == nil:
		// The open trial has no verdict yet, so the rebased commit replaces its commit.
		s.editTrial(len(s.Trials)).Commit = cmp.Or(p.Commit, p.Base)
		return nil
	case p.Commit.SHA == "":
		return nil
	case best == nil:
		return errors.New("there is no work to rebase")
	}
	moved := Trial{Executed: best.workOnly(), Moved: true}
	moved.Commit, moved.Changes = p.Commit, p.Changes
	if opinion := best.Opinion(); opinion != nil {
		moved.Reviews = []Noted{{Work: Review, Opinion: opinion}} // The change is the same, so its review is not paid for again.
	}
	if s.Forced != nil {
		// A forced run skips the checks, and records none of them as passed.
		moved.Verdict, moved.Outcome.Kept, s.best = new(verdict.AllSkipped(s.Def)), true, len(s.Trials)+1
	}
	s.addTrial(moved)
	return nil
}

// Reviewed records that a person has approved or rejected the best commit. It applies to that
// commit only.
type Reviewed struct {
	Commit   string `json:"commit"`
	By       string `json:"by"`
	Approved bool   `json:"approved"`
	Reason   string `json:"reason,omitempty"`
}

func (p Reviewed) apply(s *State, _ Event) error {
	if best := s.Best(); best == nil || best.Commit.SHA != p.Commit {
		return errors.New("the reviewed commit is not the best commit")
	}
	s.recordAnswer(Answer{By: p.By, Text: p.Reason, Approved: p.Approved})
	s.editTrial(s.best).Review, s.Ending = &p, nil
	s.Signals.clearFaults()
	s.unblock()
	if !p.Approved {
		s.sendBack("a person asked for something else")
	}
	return nil
}

// Accepted records that a person has accepted the best commit's changes to the
// tests. The commit is verified again, by those tests alone.
type Accepted struct {
	Commit string `json:"commit"`
	By     string `json:"by"`
}

func (p Accepted) apply(s *State, _ Event) error {
	best := s.Best()
	if best == nil || best.Commit.SHA != p.Commit {
		return errors.New("the accepted commit is not the best commit")
	}
	s.addTrial(Trial{Executed: best.workOnly(), AcceptedBy: p.By})
	s.recordAnswer(Answer{By: p.By, Approved: true})
	s.Ending = nil
	s.Signals.clearFaults()
	s.unblock()
	return nil
}
