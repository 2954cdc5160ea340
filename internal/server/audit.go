package server

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/github/app"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

const (
	// deliveryRetention is how long GitHub can send a delivery again.
	deliveryRetention = 3 * 24 * time.Hour
	// inFlight is how long a delivery may have waited in the queue of a server that died.
	inFlight = 30 * time.Minute
	// These bound the calls of one round.
	maxAudited      = 20_000
	maxRedeliveries = 500
)

// An audit remembers how far GitHub's list of the App's deliveries has been read.
type audit struct {
	started time.Time
	last    time.Time // last is when the last successful audit began.
}

// audit asks GitHub to redeliver the webhooks that failed. Any other that this replica has not handled
// becomes unconfirmed, because the replica that accepted it may have crashed, and handling it twice is
// harmless.
func (s *Server) audit(ctx context.Context, a *audit) error {
	began, first := time.Now(), a.last.IsZero()
	from := began.Add(-deliveryRetention)
	if !first {
		from = a.last.Add(-2 * requestTime) // A delivery is listed once it has its answer.
	}
	var listed []ghapi.Delivery // listed holds the latest attempt of each delivery.
	var lastBefore time.Time    // This is when a delivery was last accepted before this server started.
	seen, accepted := 0, map[string]bool{}
	err := s.app.Deliveries(ctx, func(d ghapi.Delivery) bool {
		if seen++; d.At.Before(from) || seen > maxAudited {
			return false
		}
		if d.Accepted && lastBefore.IsZero() && d.At.Before(a.started) {
			lastBefore = d.At
		}
		if app.RecoveryFor(d.Event, d.Action) == app.NoRecovery {
			return true
		}
		if _, again := accepted[d.GUID]; !again {
			listed = append(listed, d)
		}
		accepted[d.GUID] = accepted[d.GUID] || d.Accepted
		return true
	})
	if err != nil {
		return err
	}
	asked := 0
	for _, d := range slices.Backward(listed) {
		if s.settled.has(d.GUID) || first && accepted[d.GUID] && d.At.Before(lastBefore.Add(-inFlight)) {
			continue
		}
		// A delivery that has failed twice is fetched from GitHub's API instead.
		if !accepted[d.GUID] && !d.Again && asked < maxRedeliveries {
			if asked++; s.redeliver(ctx, d) {
				continue
			}
		}
		s.unconfirmed.add(d.Repository, s.unconfirmedOf(d))
		s.settled.add(d.GUID)
	}
	a.last = began
	return nil
}

func (s *Server) redeliver(ctx context.Context, d ghapi.Delivery) bool {
	s.metrics.redeliveries.Inc()
	s.log.Info("asking for a delivery again", "delivery", d.GUID, "event", d.Event)
	err := s.app.Redeliver(ctx, d.ID)
	if err != nil {
		s.log.Warn("a delivery cannot be had again", "delivery", d.GUID, "error", err)
	}
	return err == nil
}

func (s *Server) unconfirmedOf(d ghapi.Delivery) app.UnconfirmedWebhook {
	return app.UnconfirmedWebhook{
		Recovery: app.RecoveryFor(d.Event, d.Action), At: d.At,
		Read: func(ctx context.Context) (app.Delivery, error) {
			data, err := s.app.Payload(ctx, d.ID)
			if errors.Is(err, ghapi.ErrNotFound) {
				return app.Delivery{}, nil
			} else if err != nil {
				return app.Delivery{}, err
			}
			delivery, _ := app.ReadDelivery(d.Event, data) // A malformed payload needs no action.
			return delivery, nil
		},
	}
}
