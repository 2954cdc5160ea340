package forge

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"hash"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Delivery is one attempt to send a webhook.
type Delivery struct {
	// ID and Status are set when the attempt is logged. Status is 0 if nothing answered.
	ID int64
	// Repo is a full name, or "" for an event of an installation.
	GUID, Event, Action, Repo string
	Status                    int
	Redelivery                bool
	Payload                   []byte
}

// Fate is what becomes of a first delivery.
type Fate int

// The fates.
const (
	Deliver Fate = iota
	Fail         // logged as failed, never sent
	Lose         // neither sent nor logged
	Swallow      // logged as answered with 202, never sent
	Repeat       // sent and logged twice
	Hold         // kept until Release
)

type delivery struct {
	Delivery
	installationID, repoID int64
	at                     time.Time
}

// webhook is an App's outbox. One goroutine at a time works through its jobs,
// which run without the lock.
type webhook struct {
	urls      []string
	turn      int
	fate      func(Delivery) Fate
	jobs      []func() // the first is under way
	idle      sync.Cond
	held, log []delivery
}

// SetWebhook sets where the events from now on go, to each URL in turn. With
// none, or with one that is dead or not on loopback, a delivery fails.
func (a *App) SetWebhook(urls ...string) {
	defer a.f.lock()()
	a.hook.urls = slices.Clone(urls)
}

// SetFate has a function decide the first delivery of each event from now on;
// nil delivers all. It is called from the sender's goroutine, one delivery at a
// time, and may use the forge but for Flush.
func (a *App) SetFate(fate func(Delivery) Fate) {
	defer a.f.lock()()
	a.hook.fate = fate
}

// Release sends the held deliveries, newest first.
func (a *App) Release() {
	defer a.f.lock()()
	urls := a.hook.urls
	a.later(func() {
		unlock := a.f.lock()
		held := a.hook.held
		a.hook.held = nil
		unlock()
		for _, d := range slices.Backward(held) {
			a.send(d, urls)
		}
	})
}

// Deliveries lists the logged deliveries, oldest first. Call Flush to have them all.
func (a *App) Deliveries() (all []Delivery) {
	defer a.f.lock()()
	for _, d := range a.hook.log {
		all = append(all, d.Delivery)
	}
	return all
}

// Flush waits until every delivery that is not held has been dealt with.
func (a *App) Flush() {
	defer a.f.lock()()
	for len(a.hook.jobs) > 0 {
		a.hook.idle.Wait()
	}
}

// later queues a job. The sender needs the lock to take it, so it starts only when the present act is whole.
func (a *App) later(job func()) {
	if a.hook.jobs = append(a.hook.jobs, job); len(a.hook.jobs) == 1 {
		go a.work()
	}
}

// work locks.
func (a *App) work() {
	defer a.f.lock()()
	for h := &a.hook; len(h.jobs) > 0; h.jobs = h.jobs[1:] {
		if job := h.jobs[0]; a.f.alive.Err() == nil {
			a.unlocked(job)
		}
	}
	a.hook.idle.Broadcast()
}

func (a *App) unlocked(job func()) {
	a.f.mu.Unlock()
	defer a.f.mu.Lock()
	done := make(chan struct{})
	// A goroutine of its own, so that a fate that calls Fatalf does not end the sender.
	go func() {
		defer close(done)
		job()
	}()
	<-done
}

// deliver queues a first delivery, under the settings of this moment.
func (a *App) deliver(d delivery) {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	d.GUID = fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	decide, urls := a.hook.fate, a.hook.urls
	a.later(func() {
		fate := Deliver
		if decide != nil {
			fate = decide(d.Delivery)
		}
		switch fate {
		case Deliver:
			a.send(d, urls)
		case Fail:
			a.record(d, 0)
		case Swallow:
			a.record(d, http.StatusAccepted)
		case Repeat:
			a.send(d, urls)
			a.send(d, urls)
		case Hold:
			defer a.f.lock()()
			a.hook.held = append(a.hook.held, d)
		case Lose:
		}
	})
}

func (a *App) redeliver(d delivery) {
	d.Redelivery = true
	urls := a.hook.urls
	a.later(func() { a.send(d, urls) })
}

// send locks, but not while it waits for the answer.
func (a *App) send(d delivery, urls []string) {
	status := 0
	if len(urls) > 0 {
		unlock := a.f.lock()
		url := urls[a.hook.turn%len(urls)]
		a.hook.turn++
		unlock()
		status = post(a.f.alive, url, a.headers(d), d.Payload)
	}
	a.record(d, status)
}

// record locks.
func (a *App) record(d delivery, status int) {
	defer a.f.lock()()
	d.ID, d.Status, d.at = a.f.nextID(), status, now()
	a.hook.log = append(a.hook.log, d)
}

// headers needs no lock.
func (a *App) headers(d delivery) map[string]string {
	sign := func(algorithm func() hash.Hash) []byte {
		mac := hmac.New(algorithm, []byte(a.Secret))
		mac.Write(d.Payload)
		return mac.Sum(nil)
	}
	return map[string]string{
		"Content-Type":                           "application/json",
		"User-Agent":                             "GitHub-Hookshot/forge",
		"X-GitHub-Event":                         d.Event,
		"X-GitHub-Delivery":                      d.GUID,
		"X-GitHub-Hook-Installation-Target-ID":   strconv.FormatInt(a.ID, 10),
		"X-GitHub-Hook-Installation-Target-Type": "integration",
		"X-Hub-Signature":                        fmt.Sprintf("sha1=%x", sign(sha1.New)),
		"X-Hub-Signature-256":                    fmt.Sprintf("sha256=%x", sign(sha256.New)),
	}
}

// hookTransport is used bare, because GitHub follows no redirect.
var hookTransport = &http.Transport{DisableKeepAlives: true}

// post gives the status of the answer, or 0 if none came.
func post(ctx context.Context, url string, headers map[string]string, body []byte) int {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0
	}
	if host := req.URL.Hostname(); host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return 0
	}
	for name, value := range headers {
		req.Header.Set(name, value)
	}
	response, err := hookTransport.RoundTrip(req)
	if err != nil {
		return 0
	}
	_ = response.Body.Close() // only the status counts
	return response.StatusCode
}
