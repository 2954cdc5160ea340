package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"

	"github.com/looptick/looptick/internal/intake"
)

const (
	maxBody = 25 << 20
	// Anyone can send a body, and it has to be read before its signature can be
	// checked. Only maxLarge of those over largeBody are read at once.
	largeBody = 1 << 20
	maxLarge  = 3
	largeWait = 5 * time.Second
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

// webhook answers at once. GitHub shows the answer's text among the App's deliveries.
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
	case r.ContentLength > largeBody || r.ContentLength < 0:
		select {
		case s.large <- struct{}{}:
			defer func() { <-s.large }()
		case <-time.After(largeWait):
			return busy, "too many large bodies at once"
		}
	}
	// A stranger's Content-Length alone must not claim much memory.
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 64<<10)+bytes.MinRead))
	if _, err := io.Copy(body, http.MaxBytesReader(w, r.Body, maxBody)); err != nil {
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			return oversized, tooLarge
		}
		return malformed, "the body was cut short"
	}
	if gh.ValidateSignature(signature, body.Bytes(), s.config.Secret) != nil {
		return unsigned, "the signature does not match; the App's webhook secret and LOOPTICK_WEBHOOK_SECRET must be the same"
	}
	if event == "" {
		return malformed, "there is no X-GitHub-Event header"
	}
	delivery, err := intake.ReadDelivery(event, payload(r, body.Bytes()))
	if err != nil {
		return malformed, err.Error()
	}
	return s.admit(guid, delivery)
}

// payload takes the JSON out of a form, which an App may be set to send.
func payload(r *http.Request, body []byte) []byte {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		return body
	}
	form, _ := url.ParseQuery(string(body)) // what is left is then not JSON
	return []byte(form.Get("payload"))
}

// admit queues what a delivery asks for. It makes no call to GitHub.
func (s *Server) admit(guid string, d intake.Delivery) (outcome, string) {
	switch {
	case d.Need == intake.Inventory:
		s.poke()
		return queued, "queued"
	case d.Need == intake.Nothing, d.Aside != "" && s.fleet.shrugs(d.Repository, d.Aside):
		s.settled.add(guid)
		return ignored, "nothing to do"
	}
	j := job{kind: "webhook", deliveries: []string{guid}}
	if d.Need == intake.Act {
		j.errand.Event = d.Event
	}
	if !s.queue.add(s.fleet.repo(d.Installation, d.Repository, d.Name), j) {
		return busy, "the queue is full, or the server is stopping; it will ask for this delivery again"
	}
	return queued, "queued"
}
