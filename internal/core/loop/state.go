package loop

// A Phase is the coarse state of a run.
type Phase string

// The phases. A run is live in the first three.
const (
	Executing Phase = "executing"
	Verifying Phase = "verifying"
	Escalated Phase = "escalated"
	Done      Phase = "done"
	Stopped   Phase = "stopped"
	Cancelled Phase = "cancelled"
)

// A Reason says why a run ended or escalated.
type Reason string

// The reasons. They appear in JSON and in the action's outputs.
const (
	ReasonVerified     Reason = "verified"
	ReasonAlreadyGreen Reason = "already-green"
	ReasonForced       Reason = "forced"
	ReasonRegression   Reason = "regression"
	ReasonFailures     Reason = "failures"
	ReasonNoChange     Reason = "no-change"
	ReasonDeclined     Reason = "declined"
	ReasonAttempts     Reason = "attempts"
	ReasonCost         Reason = "cost"
	ReasonTokens       Reason = "tokens"
	ReasonTime         Reason = "time"
	ReasonStall        Reason = "stall"
	ReasonErrors       Reason = "errors"
	ReasonTimeouts     Reason = "timeouts"
	ReasonFault        Reason = "fault"
	ReasonSetup        Reason = "setup"
	ReasonBlocked      Reason = "blocked"
	ReasonUnanswered   Reason = "unanswered"
	ReasonConflict     Reason = "conflict"
	ReasonRefused      Reason = "refused"
	ReasonRule         Reason = "branch-rule"
	ReasonPermission   Reason = "permission"
	ReasonDefinition   Reason = "definition"
	ReasonNoTick       Reason = "no-tick"
	ReasonRounds       Reason = "rounds"
	ReasonSupervisor   Reason = "supervisor"
	ReasonFinished     Reason = "finished"
	ReasonCancelled    Reason = "cancelled"
	ReasonClosed       Reason = "closed"
	ReasonBaseGreen    Reason = "base-green"
	ReasonOvertaken    Reason = "overtaken"
	ReasonUnconfirmed  Reason = "unconfirmed"
	ReasonTasks        Reason = "tasks"
	ReasonItems        Reason = "items"
	ReasonPilot        Reason = "pilot"
	ReasonSample       Reason = "sample"
	ReasonBranchFails  Reason = "branch-fails"
	ReasonDoubtful     Reason = "doubtful"
	ReasonMisfit       Reason = "breaks-batch"
	ReasonDismissed    Reason = "dismissed"
)

// State is what a run's events fold into. It is never stored. A copy is safe to
// keep, because events replace slices and pointers and never write through them.
//
// Each part has a file that holds its invariants, its events and its mutators.
type State struct {
	Header
	Progress
	Usage
	Execution
	Result
	Steering
	Consultation
	AsChild
	Keeping
	GitHub
	// These are not embedded, because their fields would collide with the run's.
	Children Children
	Campaign Campaign
}

// Empty returns the state of a loop before the first event of a run.
func Empty(id string) State { return State{Header: Header{ID: id}} }

// Phase returns the run's phase.
func (s State) Phase() Phase {
	switch {
	case s.Ending != nil:
		return s.Ending.Phase
	case s.IsCampaign():
		return Executing
	case s.Baseline == nil, s.BetweenTasks(), s.Open() != nil, s.watching(), s.passing() && !s.improving(), s.testsNeedPerson():
		return Verifying
	default:
		return Executing
	}
}

// Live reports whether the run exists and is not done, stopped or cancelled.
func (s State) Live() bool { return s.Seq > 0 && (s.Ending == nil || s.Ending.Phase == Escalated) }

// Indexed reports whether the run belongs in the index of live runs. It stays there until GitHub
// shows its ending.
func (s State) Indexed() bool { return s.Live() || !s.Shown() }
