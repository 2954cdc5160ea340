// Package server runs the GitHub App. It verifies and queues webhooks, keeps a timer for each
// repository, and visits the repositories that need it. It runs no agent, no check and none of a
// repository's code.
//
// Replicas share nothing, and all that they hold in memory may be lost: the state branch is the source
// of truth, and a webhook is only a hint.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine"
	"github.com/looptick/looptick/internal/github/app"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/programs"
	"github.com/looptick/looptick/internal/sys/secret"
)

const (
	// requestTime is how long GitHub Enterprise Server waits for a response. github.com waits less.
	requestTime = 30 * time.Second
	// drainTime fits in the 30 seconds that most hosts allow after SIGTERM.
	drainTime = 25 * time.Second
)

// A Server is one replica of the App.
type Server struct {
	config  Config
	log     *slog.Logger
	secrets secret.Set
	app     *ghapi.App
	bot     string
	holder  loop.Holder

	metrics     *metrics
	queue       *queue
	registry    *registry
	settled     *recent
	unconfirmed unconfirmed
	reading     atomic.Int64  // reading counts the bytes of the bodies that are being read.
	roundWanted chan struct{} // A send starts the next round early.
	ready       atomic.Bool
}

// New returns a server, after checking the App's credentials with GitHub. Its log goes to w.
func New(ctx context.Context, config Config, w io.Writer) (*Server, error) {
	if programs.Git.Path == "" {
		return nil, errors.New("git is not on PATH; install it")
	}
	s := &Server{
		config: config, secrets: secret.Set{}.With("LOOPTICK_WEBHOOK_SECRET", string(config.Secret)), holder: engine.ThisProcess(),
		settled: newRecent(), unconfirmed: unconfirmed{by: map[int64][]app.UnconfirmedWebhook{}}, roundWanted: make(chan struct{}, 1),
	}
	s.log = slog.New(slog.NewJSONHandler(output.JSONWriter{To: w}, &slog.HandlerOptions{Level: config.LogLevel, ReplaceAttr: s.redact}))
	s.queue = newQueue(s.work)
	s.metrics = newMetrics(s)
	var err error
	if s.app, err = ghapi.NewApp(config.APIURL, config.AppID, config.Key, s.metrics.counting(http.DefaultTransport)); err != nil {
		return nil, err
	}
	s.registry = newRegistry(s.app, s.onAlarm)
	s.bot, err = s.app.Bot(ctx)
	return s, err
}

// redact keeps anything that looks like a token out of the log.
func (s *Server) redact(_ []string, a slog.Attr) slog.Attr {
	if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
		return slog.String(a.Key, s.secrets.Redact(a.Value.String()))
	}
	return a
}

// Handler returns the server's routes.
func (s *Server) Handler() http.Handler {
	r := chi.NewRouter()
	r.Use(middleware.Recoverer)
	r.Post("/webhook", s.webhook)
	r.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, "ok") })
	r.Get("/readyz", s.readyz)
	r.Method(http.MethodGet, "/metrics", s.metrics.handler())
	return r
}

func (s *Server) readyz(w http.ResponseWriter, _ *http.Request) {
	switch {
	case !s.ready.Load():
		reply(w, http.StatusServiceUnavailable, "stopping")
	case s.queue.length() >= maxQueued:
		reply(w, http.StatusServiceUnavailable, "the queue is full")
	default:
		reply(w, http.StatusOK, "ready")
	}
}

func reply(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text+"\n") // An error means that the client has disconnected.
}

// Run serves until ctx ends, and then finishes the work that it has accepted.
func (s *Server) Run(ctx context.Context) error {
	listener, err := net.Listen("tcp", s.config.Addr)
	if err != nil {
		return fmt.Errorf("%w; set LOOPTICK_ADDR to a free HOST:PORT or :PORT", err)
	}
	web := &http.Server{
		Handler: s.Handler(), ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: requestTime, WriteTimeout: requestTime, IdleTimeout: 2 * time.Minute,
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s.ready.Store(true)
	failed := make(chan error, 1)
	go func() {
		failed <- web.Serve(listener)
		stop()
	}()
	s.log.Info("listening", "addr", listener.Addr().String(), "app", s.bot, "workflow", s.config.Workflow)
	s.reconcile(ctx)

	s.ready.Store(false)
	s.log.Info("draining", "jobs", s.queue.length())
	grace, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	if left := s.queue.drain(grace); left > 0 {
		s.log.Warn("stopped with jobs left; the next reconciliation of any replica takes them up", "jobs", left)
	}
	_ = web.Shutdown(grace) // What is still being sent would only be refused.
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	s.log.Info("stopped")
	return nil
}
