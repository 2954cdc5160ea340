package loop

import (
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// A Holder is whoever has a lease: a workflow run, or a process on a host.
type Holder struct {
	WorkflowRun int64  `json:"workflow_run,omitempty"`
	RunAttempt  int    `json:"run_attempt,omitempty"`
	Host        string `json:"host,omitempty"`
	PID         int    `json:"pid,omitempty"`
	// Birth distinguishes the process from a later one that reuses its PID.
	Birth string `json:"birth,omitempty"`
}

func (h Holder) String() string {
	if h.WorkflowRun != 0 {
		return fmt.Sprintf("workflow run %d", h.WorkflowRun)
	}
	return fmt.Sprintf("process %d on %s", h.PID, h.Host)
}

// A Lease is the lock on a run. Another tick may take it over once its holder has exited or its
// deadline has passed.
type Lease struct {
	Claimed
	ID    string // the id of the Claimed event, which a tick must know in order to settle
	Since time.Time
}

// Work is what a lease is for.
type Work string

// The kinds of work.
const (
	Attempt Work = "attempt" // run the agent, then verify its commit
	Verify  Work = "verify"  // verify the starting commit, or the open trial
)

// Paid reports whether the work may call an agent, and so counts against the daily budget.
func (s State) Paid(w Work) bool { return w != Verify || s.mayJudge() }

// maxPasses is how often one verdict may run the checks: on the commit as it is, with the starting
// commit's tests, with those following a rename, and twice to list the tests, and then all of that again.
const maxPasses = 10

// leaseSlack covers fetching, copying, installing and pushing.
const leaseSlack = 15 * time.Minute

// Claim returns the event that takes the lease for work. Its deadline allows
// for every command running to its time-out.
func (s State) Claim(work Work, holder Holder, now time.Time) Claimed {
	claim := Claimed{Holder: holder, Work: work}
	if work.Consults() {
		s.Lease = &Lease{Claimed: claim} // the caps depend on the work under the lease
		cost, limit := s.Caps()
		// Setup runs with the hidden files, and without.
		claim.Charge, claim.Deadline = s.unknownCost(cost), now.Add(leaseSlack+limit.Std()+s.setupTime(2))
		return claim
	}
	// Setup runs for the agent, and for each pass that has other inputs.
	longest := leaseSlack + s.setupTime(1+maxPasses) + maxPasses*s.passTime() + s.Def.Limits.ProbeTime()
	if b := s.Campaign.Batch; b != nil {
		longest += time.Duration(2*len(b.Entries)) * s.passTime()
	} else if s.IsCampaign() {
		longest += spec.SetupTimeout // for each.run
	}
	if work == Attempt {
		_, limit := s.Caps()
		longest += limit.Std()
	}
	if work == Attempt || s.mayJudge() {
		claim.Charge = s.Def.Limits.AttemptCost
	}
	claim.Deadline = now.Add(longest)
	return claim
}

// setupTime returns the longest that the given number of runs of setup can take.
func (s State) setupTime(runs int) time.Duration {
	if len(s.Def.Setup) == 0 {
		return 0
	}
	return time.Duration(runs) * spec.SetupTimeout
}

// passTime is the longest that one pass of the checks can hold a tick.
func (s State) passTime() (longest time.Duration) {
	for _, c := range s.Def.Verify {
		runs := 1
		if c.Metric != nil {
			runs = c.Metric.Samples
		}
		if c.Kind() != spec.KindCI && c.Kind() != spec.KindManual {
			longest += time.Duration(runs) * c.Timeout.Std()
		}
	}
	return longest
}

// Lose returns the event that takes the lease from a holder that has exited. How long it worked is
// unknown, so it is charged the time since its claim, up to attempt-time.
func (s State) Lose(now time.Time) Lost {
	worked := min(spec.Duration(max(0, now.Sub(s.Lease.Since))), s.Def.Limits.AttemptTime)
	return Lost{Spend: s.lostSpend(), Worked: worked}
}

// AtStake is what the work under the lease is charged if its tick never reports. Once
// the attempt is in the log its cost is known, and only a judge can still cost anything.
func (s State) AtStake() spec.USD {
	if s.Lease == nil || s.Lease.Work == Attempt && s.Open() != nil && !s.Def.Has(spec.KindJudge) {
		return 0
	}
	return s.Lease.Charge
}

func (s State) lostSpend() verdict.Spend {
	if s.AtStake() == 0 {
		return verdict.Spend{}
	}
	return verdict.Spend{Unknown: 1, Assumed: s.AtStake()}
}

// Holds reports whether the lease with that id is still the current one.
func (s State) Holds(lease string) bool { return s.Lease != nil && s.Lease.ID == lease }

// LeaseObsolete reports whether the work under the lease no longer matters.
func (s State) LeaseObsolete() bool {
	if s.Lease != nil && s.Lease.Work == Revise {
		return !s.Live() || s.Forced != nil
	}
	if s.Lease != nil && s.Lease.Work.Afterwards() {
		work, due := s.workAfterEnding()
		return !due || work != s.Lease.Work
	}
	return s.Ending != nil || s.Forced != nil || s.BetweenTasks()
}
