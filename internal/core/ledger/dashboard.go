package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// A Row summarizes a run on the dashboard.
type Row struct {
	ID       string        `json:"id"`
	Run      int           `json:"run"`
	Dir      string        `json:"dir"`
	Phase    loop.Phase    `json:"phase"`
	Reason   loop.Reason   `json:"reason,omitempty"`
	By       string        `json:"by,omitempty"`
	Waiting  loop.Waiting  `json:"waiting,omitempty"`
	Attempts int           `json:"attempts"`
	Limit    int           `json:"limit"`
	Spend    verdict.Spend `json:"spend,omitzero"`
	Updated  time.Time     `json:"updated"`
	// Wake is when a timer or the schedule next gives the loop work. It is zero if neither will.
	Wake   time.Time `json:"wake,omitzero"`
	Pull   int       `json:"pull,omitempty"`
	Issue  int       `json:"issue,omitempty"`
	Branch string    `json:"branch,omitempty"`
	// Idle says that no tick is at work, and that no workflow will start one.
	Idle bool `json:"idle,omitempty"`
}

// Live reports whether the run is not done, stopped or cancelled.
func (row Row) Live() bool {
	return row.Phase != loop.Done && row.Phase != loop.Stopped && row.Phase != loop.Cancelled
}

// RowOf returns the row of a run whose files are in dir.
func RowOf(s loop.State, dir string, now time.Time) Row {
	wait := s.Waiting(now)
	row := Row{
		ID: s.ID, Run: s.Run, Dir: dir, Phase: s.Phase(), Reason: s.Reason(), Waiting: wait.For,
		Attempts: s.Attempts, Limit: s.Def.Limits.Attempts, Spend: s.Spent(), Updated: s.Updated, Wake: wait.Until,
		Pull: cmp.Or(s.Origin.PR, s.Pull.Number), Issue: cmp.Or(s.Issue.Number, s.Origin.Issue),
		Idle: s.Ending == nil && s.Lease == nil && s.Origin.Workflow == "" && wait.For != loop.ForChildren,
	}
	if s.IsCampaign() {
		row.Limit *= s.Items().Total // The limit is each item's.
	}
	if s.Ending != nil {
		row.By = s.Ending.By
	}
	if s.Delivery != nil {
		row.Branch = s.Delivery.Branch
	}
	if scheduled := s.Origin.Workflow != "" && spec.CheckName(s.ID) == nil; scheduled && (!s.Live() || wait.For == loop.ForTrigger) {
		row.Wake = s.Def.On.NextSlot(now)
	}
	return row
}

func (l *Ledger) putRow(row Row) {
	if slices.ContainsFunc(l.Dashboard, func(old Row) bool { return old.ID == row.ID && old.Run > row.Run }) {
		return
	}
	l.Dashboard = DashboardOrder(append(slices.DeleteFunc(l.Dashboard, func(old Row) bool { return old.ID == row.ID }), row))
}

// DashboardOrder returns the live loops sorted by name, followed by the most recently ended ones.
func DashboardOrder(all []Row) []Row {
	var live, ended []Row
	for _, row := range all {
		switch {
		case loop.Address{ID: row.ID}.Child() != 0: // a child is shown under its parent
		case row.Live():
			live = append(live, row)
		default:
			ended = append(ended, row)
		}
	}
	slices.SortFunc(live, func(a, b Row) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortStableFunc(ended, func(a, b Row) int { return b.Updated.Compare(a.Updated) })
	return slices.Concat(live, ended[:min(len(ended), EndedShown)])
}
