package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/control"
	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/intake"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/mirror"
	"github.com/looptick/looptick/internal/store"
	"github.com/looptick/looptick/internal/tick"
	"github.com/looptick/looptick/internal/view"
)

const (
	visitTime = 5 * time.Minute
	// firstRetry doubles with each visit in a row that fails.
	firstRetry = 5 * time.Second
)

// ring queues the visit that a repository's alarm asks for.
func (s *Server) ring(r *repo) {
	if !s.queue.add(r, job{kind: "clock"}) && s.ready.Load() {
		r.alarm.Reset(firstRetry)
	}
}

// work does a job, and sets the repository's alarm.
func (s *Server) work(ctx context.Context, r *repo, j job) (over bool) {
	began, st := time.Now(), r.status()
	if st.retired {
		return true
	}
	log := s.log.With("repository", st.name, "cause", j.kind)
	if len(j.deliveries) > 0 {
		log = log.With("delivery", strings.Join(j.deliveries, ","))
	}
	// The visit that failed may have left a command unheard.
	j.errand.Sweep = j.errand.Sweep || st.failures > 0
	j.errand.Doubts = s.doubts.take(r.id)
	outlook, err := s.visit(ctx, r, st.name, j.errand, log)
	s.metrics.visited(j.kind, err, time.Since(began))
	if until := r.limitedUntil(); err != nil && (time.Now().Before(until) || ctx.Err() != nil) {
		s.doubts.add(r.id, j.errand.Doubts...)
		log.Warn("visit put off", "until", until, "error", err)
		return false
	}
	st = r.update(func(st *status) {
		if j.errand.Sweep {
			st.swept = began
		}
		if err != nil {
			st.failures, st.visited = st.failures+1, time.Time{}
		} else {
			st.failures, st.outlook, st.visited = 0, outlook, began
		}
	})
	s.settled.add(j.deliveries...)
	alarm := outlook.Alarm
	if err != nil {
		s.doubts.add(r.id, j.errand.Undone(began)...)
		alarm = loop.Soonest(began, alarm, time.Now().Add(firstRetry<<min(st.failures-1, 9)))
		log.Error("visit failed", "error", err, "retry", alarm)
	} else {
		log.Log(ctx, levelOf(j), "visited", "seconds", time.Since(began).Round(time.Millisecond).Seconds())
	}
	if r.alarm.Stop(); !alarm.IsZero() {
		r.alarm.Reset(time.Until(alarm))
	}
	if err == nil && s.doubts.any(r.id) {
		s.queue.add(r, job{kind: "reconcile"}) // or else the next round does
	}
	return true
}

// levelOf keeps the rounds of idle repositories out of the log.
func levelOf(j job) slog.Level {
	if j.kind == "reconcile" {
		return slog.LevelDebug
	}
	return slog.LevelInfo
}

// visit connects the parts for one repository, and runs an errand with them.
func (s *Server) visit(ctx context.Context, r *repo, name string, errand intake.Errand, log *slog.Logger) (outlook intake.Outlook, err error) {
	defer func() {
		// One repository's content must not end the service of all.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("this is a bug: %v\n%s", cause, debug.Stack())
		}
	}()
	ctx, cancel := context.WithTimeoutCause(ctx, visitTime, fmt.Errorf("the visit took over %s", visitTime))
	defer cancel()
	api, err := r.access.Client(name)
	if err != nil {
		return outlook, err
	}
	dir, err := os.MkdirTemp("", "looptick-serve-")
	if err != nil {
		return outlook, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	var remotes [2]*git.Remote
	var repos [2]*git.Repo
	pages := s.config.ServerURL + "/" + name
	for i, folder := range []string{"outline", "whole"} {
		if repos[i], err = git.NewRepo(ctx, filepath.Join(dir, folder), nil); err != nil {
			return outlook, err
		}
		defer func() { _ = repos[i].Close() }()
		remotes[i] = repos[i].RemoteWith(pages+".git", r.access.Fetch, r.access.Push)
	}
	source, remote, whole := remotes[0].Outline(), remotes[1], repos[1]

	state := &store.Store{Repo: whole, Refs: remote, Remote: true, Views: view.Files(), Dashboard: view.Dashboard}
	// With no site on its bench, the engine can decide and record, but run nothing.
	engine := &tick.Engine{
		Store: state, Holder: s.holder, NoWorkflows: true, Default: remote.Default,
		Bench: &tick.Bench{Repo: whole, Secrets: s.secrets, Observer: visitLog{log}, Forge: api, Remote: remote},
		Alive: func(ctx context.Context, h loop.Holder) bool {
			return tick.ProcessAlive(h) && (h.WorkflowRun == 0 || api.Running(ctx, h.WorkflowRun, h.RunAttempt))
		},
	}
	reception := &intake.Reception{
		Forge: api, Store: state, Source: source, Desk: control.Desk{Store: state, Secrets: s.secrets}, Log: visitLog{log},
		Mirror:   &mirror.Mirror{Forge: api, Store: state, Repository: pages, Holder: s.holder, Abandoned: engine.Abandoned, Self: s.bot},
		Conclude: engine.Conclude, Workflow: s.config.Workflow,
		App: &intake.App{Bot: s.bot, Installation: r.installation.ID, Memory: &r.memory},
	}
	engine.Closed = reception.Closed
	return reception.Visit(ctx, errand)
}

// A visitLog puts what a reception and an engine tell into the log.
type visitLog struct{ log *slog.Logger }

func (d visitLog) Note(text string) { d.log.Debug(text) }
func (d visitLog) Warn(text string) { d.log.Warn(text) }

func (d visitLog) Stage(s loop.State, stage string)   { d.log.Debug(stage, "run", s.Name()) }
func (d visitLog) Event(s loop.State, p loop.Payload) { d.log.Debug(p.Type(), "run", s.Name()) }
