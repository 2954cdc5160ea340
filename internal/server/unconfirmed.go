package server

import (
	"slices"
	"sync"
	"time"

	"github.com/looptick/looptick/internal/github/app"
)

const (
	maxUnconfirmed = 1000 // This limit is for each repository.
	// unconfirmedPerVisit keeps visits short so that commands get a turn, since each webhook may cost an
	// API call.
	unconfirmedPerVisit = 30
)

// unconfirmed holds, by repository, the webhooks that may not have been handled.
type unconfirmed struct {
	mu sync.Mutex
	by map[int64][]app.UnconfirmedWebhook
}

func (d *unconfirmed) add(repository int64, more ...app.UnconfirmedWebhook) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if all := slices.Concat(d.by[repository], more); len(all) > 0 {
		d.by[repository] = all[max(0, len(all)-maxUnconfirmed):]
	}
}

func (d *unconfirmed) has(repository int64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.by[repository]) > 0
}

// take removes and returns the oldest webhooks, up to unconfirmedPerVisit.
func (d *unconfirmed) take(repository int64) []app.UnconfirmedWebhook {
	d.mu.Lock()
	defer d.mu.Unlock()
	all := d.by[repository]
	n := min(len(all), unconfirmedPerVisit)
	if d.by[repository] = all[n:]; n == len(all) {
		delete(d.by, repository)
	}
	return slices.Clone(all[:n])
}

// expire drops the webhooks that were sent before a time.
func (d *unconfirmed) expire(before time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for repository, all := range d.by {
		all = slices.DeleteFunc(all, func(webhook app.UnconfirmedWebhook) bool { return webhook.At.Before(before) })
		if d.by[repository] = all; len(all) == 0 {
			delete(d.by, repository)
		}
	}
}
