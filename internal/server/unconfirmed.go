package server

import (
	"slices"
	"sync"
	"time"

	"github.com/looptick/looptick/internal/github/app"
)

const (
	maxUnconfirmed = 1000 // of one repository
	// unconfirmedPerVisit lets commands in between, since a doubt may cost a call.
	unconfirmedPerVisit = 30
)

// unconfirmed are the webhooks that a visit has yet to make sure of, by repository.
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

// take removes as many as one visit is to have.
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

// expire drops those from before a time.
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
