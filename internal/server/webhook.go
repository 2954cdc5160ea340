package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	gh "github.com/google/go-github/v66/github"

	"github.com/looptick/looptick/internal/github/app"
)

const (
	maxBody = 25 << 20
	// maxReading bounds all the bodies that are being read. Anyone can send one,
	// and it has to be read before its signature can be checked.
	maxReading = 3 * maxBody
)

// An outcome is what became of a delivery.
type outcome struct {
	name   string
	status int
}

var (
	ignored   = outcome{"ignored", http.StatusOK}
	queued    = outcome{"queued", http.StatusAccepted}
	malformed = outcome{"malformed", http.StatusBadRequest}
	unsigned  = outcome{"unsigned", http.StatusUnauthorized}
	oversized = outcome{"oversized", http.StatusRequestEntityTooLarge}
	busy      = outcome{"busy", http.StatusServiceUnavailable}
)

// webhook responds without waiting for the work. GitHub shows the response's text in the App's list of
// deliveries.
func (s *Server) webhook(w http.ResponseWriter, r *http.Request) {
	guid, event := clip(gh.DeliveryID(r)), clip(gh.WebHookType(r))
	result, text := s.receive(w, r, guid, event)
	s.metrics.deliveries.WithLabelValues(result.name).Inc()
	switch result {
	case ignored:
		s.log.Debug("delivery ignored", "delivery", guid, "event", event)
	case queued:
		s.log.Info("delivery queued", "delivery", guid, "event", event)
	default:
		s.log.Warn("delivery refused", "delivery", guid, "event", event, "status", result.status, "why", text)
	}
	reply(w, result.status, text)
}

// clip bounds a header, which no signature covers.
func clip(header string) string { return header[:min(len(header), 64)] }

func (s *Server) receive(w http.ResponseWriter, r *http.Request, guid, event string) (outcome, string) {
	const tooLarge = "the body is over 25 MB"
	signature := r.Header.Get(gh.SHA256SignatureHeader)
	switch {
	case r.ContentLength > maxBody:
		return oversized, tooLarge
	case !strings.HasPrefix(signature, "sha256="):
		return unsigned, "there is no SHA-256 signature; set a webhook secret in the App's settings"
	}
	// A stranger's Content-Length alone must not claim much memory.
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 32<<10)+bytes.MinRead))
	metered := &meter{from: http.MaxBytesReader(w, r.Body, maxBody), total: &s.reading}
	defer func() { s.reading.Add(-metered.read) }()
	_, err := body.ReadFrom(metered)
	switch _, over := errors.AsType[*http.MaxBytesError](err); {
	case over:
		return oversized, tooLarge
	case errors.Is(err, errCrowded):
		return busy, err.Error()
	case err != nil:
		return malformed, "the body was cut short"
	}
	if gh.ValidateSignature(signature, body.Bytes(), s.config.Secret) != nil {
		return unsigned, "the signature does not match; the App's webhook secret and LOOPTICK_WEBHOOK_SECRET must be the same"
	}
	if event == "" {
		return malformed, "there is no X-GitHub-Event header"
	}
	delivery, err := app.ReadDelivery(event, payload(r, body.Bytes()))
	if err != nil {
		return malformed, err.Error()
	}
	return s.admit(guid, delivery)
}

var errCrowded = errors.New("too many large bodies at once")

// A meter charges what it reads to a total that all requests share.
type meter struct {
	from  io.Reader
	total *atomic.Int64
	read  int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.from.Read(p)
	if m.read += int64(n); m.total.Add(int64(n)) > maxReading {
		return n, errCrowded
	}
	return n, err
}

// payload takes the JSON out of a form, which an App may be set to send.
func payload(r *http.Request, body []byte) []byte {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		return body
	}
	form, _ := url.ParseQuery(string(body)) // A malformed form fails later, as invalid JSON.
	return []byte(form.Get("payload"))
}

// admit queues what a delivery asks for. It makes no call to GitHub.
func (s *Server) admit(guid string, d app.Delivery) (outcome, string) {
	switch {
	case d.Need == app.ListRepositories:
		s.requestRound()
		return queued, "queued"
	case d.Need == app.Nothing, d.OtherBranch != "" && s.ignoresPush(d.Repository, d.OtherBranch):
		s.settled.add(guid)
		return ignored, "nothing to do"
	}
	j := job{cause: byWebhook, deliveries: []string{guid}}
	if d.Need == app.HandleEvent {
		j.request.Event = d.Event
	}
	if !s.queue.add(s.registry.repo(d.Installation, d.Repository, d.Name), j) {
		return busy, "the queue is full, or the server is stopping; it will ask for this delivery again"
	}
	return queued, "queued"
}

// nextSyncLifetime is how long a visit's result may be used to ignore pushes. It is short because a
// change to the definitions may have reached only another replica.
const nextSyncLifetime = time.Minute

// ignoresPush reports whether a push to a branch is known not to matter.
func (s *Server) ignoresPush(repository int64, branch string) bool {
	r := s.registry.find(repository)
	if r == nil || s.queue.holds(r) {
		return false
	}
	st := r.status()
	return time.Since(st.visited) < nextSyncLifetime && !st.next.WatchesBranch(branch)
}
