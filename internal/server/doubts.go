package server

import (
	"slices"
	"sync"
	"time"

	"github.com/looptick/looptick/internal/github/intake"
)

const (
	maxDoubts = 1000 // of one repository
	// doubtsPerVisit lets commands in between, since a doubt may cost a call.
	doubtsPerVisit = 30
)

// doubts are the webhooks that a visit has yet to make sure of, by repository.
type doubts struct {
	mu sync.Mutex
	by map[int64][]intake.UnconfirmedWebhook
}

func (d *doubts) add(repository int64, more ...intake.UnconfirmedWebhook) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if all := slices.Concat(d.by[repository], more); len(all) > 0 {
		d.by[repository] = all[max(0, len(all)-maxDoubts):]
	}
}

func (d *doubts) has(repository int64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.by[repository]) > 0
}

// take removes as many as one visit is to have.
func (d *doubts) take(repository int64) []intake.UnconfirmedWebhook {
	d.mu.Lock()
	defer d.mu.Unlock()
	all := d.by[repository]
	n := min(len(all), doubtsPerVisit)
	if d.by[repository] = all[n:]; n == len(all) {
		delete(d.by, repository)
	}
	return slices.Clone(all[:n])
}

// expire drops those from before a time.
func (d *doubts) expire(before time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for repository, all := range d.by {
		all = slices.DeleteFunc(all, func(doubt intake.UnconfirmedWebhook) bool { return doubt.At.Before(before) })
		if d.by[repository] = all; len(all) == 0 {
			delete(d.by, repository)
		}
	}
}
