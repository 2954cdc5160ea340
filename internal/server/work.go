package server

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
)

const firstRetry = 5 * time.Second

// retryAfter doubles with each failure in a row, to about 40 minutes.
func retryAfter(failures int) time.Duration { return firstRetry << min(failures-1, 9) }

// onAlarm queues the visit that a repository's alarm asks for.
func (s *Server) onAlarm(r *repo) {
	if !s.queue.add(r, job{cause: byClock}) && s.ready.Load() {
		r.alarm.Reset(firstRetry)
	}
}

// work runs a job and sets the repository's alarm. It returns false if the job must wait for the rate
// limit.
func (s *Server) work(ctx context.Context, r *repo, j job) (over bool) {
	began, st := time.Now(), r.status()
	if st.retired {
		return true
	}
	log := s.log.With("repository", st.name, "cause", string(j.cause))
	if len(j.deliveries) > 0 {
		log = log.With("delivery", strings.Join(j.deliveries, ","))
	}
	// A failed visit may have missed a command, so this one sweeps.
	j.request.Sweep = j.request.Sweep || st.failures > 0
	j.request.Unconfirmed = s.unconfirmed.take(r.id)
	next, err := s.visit(ctx, r, st.name, j.request, log)
	s.metrics.visited(j.cause, err, time.Since(began))
	if until := r.limitedUntil(); err != nil && (time.Now().Before(until) || ctx.Err() != nil) {
		s.unconfirmed.add(r.id, j.request.Unconfirmed...)
		log.Warn("visit put off", "until", until, "error", err)
		return false
	}
	failures := r.visited(j.request, began, next, err)
	s.settled.add(j.deliveries...)
	if err != nil {
		s.unconfirmed.add(r.id, j.request.Unhandled(began)...)
		retry := loop.Soonest(began, next.Alarm, time.Now().Add(retryAfter(failures)))
		log.Error("visit failed", "error", err, "retry", retry)
		r.setAlarm(retry)
		return true
	}
	log.Log(ctx, levelOf(j), "visited", "seconds", time.Since(began).Round(time.Millisecond).Seconds())
	r.setAlarm(next.Alarm)
	if s.unconfirmed.has(r.id) {
		s.queue.add(r, job{cause: byRound}) // If the queue is full, the next round adds the job.
	}
	return true
}

// levelOf keeps the rounds of idle repositories out of the log.
func levelOf(j job) slog.Level {
	if j.cause == byRound {
		return slog.LevelDebug
	}
	return slog.LevelInfo
}
