package server

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/sys/ghapi"
)

const (
	// sweepsPerRound is how many of an installation's idle repositories have their comments read in one
	// round. Each costs an API call, so they take turns.
	sweepsPerRound = 20
	// A round runs few visits at once, to leave workers free for webhooks, and stops waiting for a slow
	// one.
	roundWidth = 4
	roundWait  = 10 * time.Second
)

// requestRound starts the next round of reconciliation without waiting for its time.
func (s *Server) requestRound() {
	select {
	case s.roundWanted <- struct{}{}:
	default:
	}
}

// reconcile runs rounds until ctx ends.
func (s *Server) reconcile(ctx context.Context) {
	audit := &audit{started: time.Now()}
	for failures := 0; ; {
		began, pause := time.Now(), s.config.Reconcile
		switch visits, err := s.round(ctx, audit); {
		case ctx.Err() != nil:
			return
		case err != nil:
			failures++
			pause = min(pause, retryAfter(failures))
			s.log.Error("reconciliation failed", "error", err)
		default:
			failures = 0
			s.metrics.reconciled.SetToCurrentTime()
			s.log.Info("reconciled", "visits", visits, "seconds", time.Since(began).Round(time.Millisecond).Seconds())
		}
		select {
		case <-ctx.Done():
			return
		case <-s.roundWanted:
		case <-time.After(pause):
		}
	}
}

// A plannedVisit is a visit that a round will queue.
type plannedVisit struct {
	repo   *repo
	job    job
	pushed time.Time
}

// round lists the App's repositories on GitHub, and visits those that may have changed. An error for
// one installation does not stop the others.
func (s *Server) round(ctx context.Context, a *audit) (visits int, err error) {
	began := time.Now()
	installations, err := s.app.Installations(ctx)
	if err != nil {
		return 0, err
	}
	err = s.audit(ctx, a)
	s.unconfirmed.expire(began.Add(-deliveryRetention))
	var planned []plannedVisit
	var unlisted []int64
	for _, id := range installations {
		in := s.registry.installation(id)
		if time.Now().Before(in.LimitedUntil()) {
			unlisted = append(unlisted, id)
		} else if listed, listErr := in.Repositories(ctx); listErr != nil {
			unlisted = append(unlisted, id)
			s.log.Error("an installation could not be listed", "installation", id, "error", listErr)
		} else {
			planned = append(planned, s.plan(id, listed)...)
		}
	}
	s.registry.prune(began, installations, unlisted)
	return len(planned), errors.Join(err, s.queueVisits(ctx, planned))
}

// plan picks the repositories of an installation that need a visit. The listing has the time of each
// last push, so an idle repository costs no further call.
func (s *Server) plan(installation int64, listed []ghapi.Repository) []plannedVisit {
	planned := make([]plannedVisit, len(listed))
	for i, l := range listed {
		planned[i] = plannedVisit{repo: s.registry.repo(installation, l.ID, l.Name), pushed: l.Pushed}
	}
	slices.SortStableFunc(planned, func(a, b plannedVisit) int { return a.repo.status().swept.Compare(b.repo.status().swept) })
	sweeps := 0
	for i := range planned {
		st := planned[i].repo.status()
		due := time.Since(st.swept) >= s.config.Reconcile // An early round does not bring a sweep forward.
		if (st.next.Served || st.visited.IsZero()) && due && sweeps < sweepsPerRound {
			planned[i].job.request.Sweep = true
			sweeps++
		}
	}
	return slices.DeleteFunc(planned, func(at plannedVisit) bool {
		st := at.repo.status()
		overdue := !st.next.Alarm.IsZero() && time.Now().After(st.next.Alarm) // A timer sleeps while its machine does.
		unchanged := !st.visited.IsZero() && at.pushed.Equal(st.pushed) && !s.unconfirmed.has(at.repo.id)
		return at.job.mergeable() && unchanged && !st.next.Active && !overdue
	})
}

// queueVisits queues the visits a few at a time, and returns when each has finished or exceeded
// roundWait.
func (s *Server) queueVisits(ctx context.Context, planned []plannedVisit) error {
	var underWay []chan struct{}
	await := func(most int) {
		for ; len(underWay) > most; underWay = underWay[1:] {
			select {
			case <-underWay[0]:
			case <-ctx.Done():
			case <-time.After(roundWait):
			}
		}
	}
	defer await(0)
	for _, at := range planned {
		if await(roundWidth - 1); ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if s.queue.length() >= maxQueued/2 {
			return errors.New("the queue is too long for more visits")
		}
		done := make(chan struct{})
		at.job.cause, at.job.done = byRound, func() { close(done) }
		if !s.queue.add(at.repo, at.job) {
			continue
		}
		at.repo.update(func(st *status) { st.pushed = at.pushed })
		if time.Now().After(at.repo.limitedUntil()) {
			underWay = append(underWay, done)
		}
	}
	return nil
}
