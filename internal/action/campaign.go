package action

import (
	"context"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
)

const (
	// campaignTime is how long a job takes on more of a campaign's work, so that it ends before its token or its time does.
	campaignTime = 15 * time.Minute
	// GitHub advises at most six pushes a minute to a repository. A few may come at once.
	pushEvery = 10 * time.Second
	pushBurst = 6
)

// tickOn ticks a run. In a campaign it goes on to the next items, and to the campaign's own work between them.
func (st *step) tickOn(ctx context.Context, at loop.Address) (loop.State, error) {
	began := time.Now()
	st.engine.TakesMore = func() bool { return time.Since(began) < campaignTime }
	for {
		s, err := st.engine.Tick(ctx, at)
		if err != nil || !s.IsItem() || s.Ending == nil || !st.engine.TakesMore() || ctx.Err() != nil {
			return s, err
		}
		campaign, err := st.store.Load(ctx, s.Root())
		if err != nil || !campaign.Due(time.Now()) {
			return s, err
		}
		at = campaign.Address()
	}
}

// showCampaign shows the campaign that a run is or belongs to, and holds the job back for as long as the repository
// has had too many pushes.
func (st *step) showCampaign(ctx context.Context, s loop.State) error {
	campaign, err := st.store.Load(ctx, s.Root())
	if err != nil {
		return err
	}
	shared, err := campaign.Ledger()
	if err != nil {
		return err
	}
	if st.paced.since.IsZero() {
		st.paced.since, st.paced.writes = time.Now(), shared.Writes
	}
	err = st.mirror.FinishIfDue(ctx, campaign)
	until := st.paced.since.Add(time.Duration(shared.Writes-st.paced.writes-pushBurst) * pushEvery)
	if st.context.ServerURL == "https://github.com" && time.Now().Before(until) {
		st.log.Stage(s, "waiting, to keep within the pushes that GitHub advises")
		st.engine.Await(ctx, s, until)
	}
	return err
}
