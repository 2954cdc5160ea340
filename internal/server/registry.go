package server

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/looptick/looptick/internal/github/app"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// A registry holds the installations and repositories that this replica knows of.
type registry struct {
	app     *ghapi.App
	onAlarm func(*repo) // onAlarm is called when a repository's timer fires.

	mu            sync.Mutex
	installations map[int64]*ghapi.Installation
	repos         map[int64]*repo
}

func newRegistry(app *ghapi.App, onAlarm func(*repo)) *registry {
	return &registry{app: app, onAlarm: onAlarm, installations: map[int64]*ghapi.Installation{}, repos: map[int64]*repo{}}
}

func (f *registry) installation(id int64) *ghapi.Installation {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.installations[id] == nil {
		f.installations[id] = f.app.Installation(id)
	}
	return f.installations[id]
}

// repo returns a repository's entry, and updates its name. A repository that has moved to another
// installation gets a new entry.
func (f *registry) repo(installation, id int64, name string) *repo {
	in := f.installation(installation)
	f.mu.Lock()
	defer f.mu.Unlock()
	r := f.repos[id]
	if r == nil || r.installation != in {
		if r != nil {
			r.retire()
		}
		r = &repo{id: id, installation: in, access: in.Access(id)}
		r.alarm = time.AfterFunc(time.Hour, func() { f.onAlarm(r) })
		r.alarm.Stop()
		f.repos[id] = r
	}
	r.update(func(s *status) { s.name, s.lastSeen = name, time.Now() })
	return r
}

// find returns a repository, or nil.
func (f *registry) find(id int64) *repo {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.repos[id]
}

// prune forgets the repositories that GitHub has not named since a time, except those of unlisted
// installations. It then forgets unused installations that are not among those given.
func (f *registry) prune(since time.Time, installations, unlisted []int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	inUse := map[int64]bool{}
	for id, r := range f.repos {
		if r.status().lastSeen.Before(since) && !slices.Contains(unlisted, r.installation.ID) {
			r.retire()
			delete(f.repos, id)
		} else {
			inUse[r.installation.ID] = true
		}
	}
	maps.DeleteFunc(f.installations, func(id int64, _ *ghapi.Installation) bool { return !inUse[id] && !slices.Contains(installations, id) })
}

func (f *registry) totals() (repos int, installations []*ghapi.Installation) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.repos), slices.Collect(maps.Values(f.installations))
}

// A repo is what a replica holds of one repository.
type repo struct {
	id           int64
	installation *ghapi.Installation
	access       ghapi.Access
	alarm        *time.Timer
	cache        app.Cache // Only the current visit uses the cache.

	mu    sync.Mutex
	state status
}

// A status is the part of a repo that changes.
type status struct {
	name     string
	lastSeen time.Time // lastSeen is when a listing or a webhook last named the repository.
	retired  bool

	failures int // failures counts consecutive failed visits.
	next     app.NextSync
	visited  time.Time // visited is when the last visit began, or zero if it failed.
	swept    time.Time // swept is when the last sweep began.
	// pushed is the time of the last push, as listed when a visit was last queued.
	pushed time.Time
}

func (r *repo) status() status {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

func (r *repo) update(change func(*status)) status {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.state)
	return r.state
}

// visited notes how a visit went, and returns how many in a row have failed.
func (r *repo) visited(req app.SyncRequest, began time.Time, next app.NextSync, err error) (failures int) {
	return r.update(func(st *status) {
		if req.Sweep {
			st.swept = began
		}
		if err != nil {
			st.failures, st.visited = st.failures+1, time.Time{}
		} else {
			st.failures, st.next, st.visited = 0, next, began
		}
	}).failures
}

// setAlarm replaces the alarm. The zero time leaves none.
func (r *repo) setAlarm(at time.Time) {
	if r.alarm.Stop(); !at.IsZero() {
		r.alarm.Reset(time.Until(at))
	}
}

func (r *repo) retire() {
	r.update(func(s *status) { s.retired = true })
	r.alarm.Stop()
}

func (r *repo) limitedUntil() time.Time { return r.installation.LimitedUntil() }
