package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/github/app"
	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/github/mirror"
	"github.com/looptick/looptick/internal/sys/git"
)

const visitTime = 5 * time.Minute

// visit builds a Handler for one repository in a temporary git directory, and runs a request with it.
func (s *Server) visit(ctx context.Context, r *repo, name string, req app.SyncRequest, log *slog.Logger) (next app.NextSync, err error) {
	defer func() {
		// One repository's content must not end the service of all.
		if bug := recover(); bug != nil {
			err = fmt.Errorf("this is a bug: %v\n%s", bug, debug.Stack())
		}
	}()
	ctx, cancel := context.WithTimeoutCause(ctx, visitTime, fmt.Errorf("the visit took over %s", visitTime))
	defer cancel()
	api, err := r.access.Client(name)
	if err != nil {
		return next, err
	}
	dir, err := os.MkdirTemp("", "looptick-serve-")
	if err != nil {
		return next, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	repo, err := git.NewRepo(ctx, filepath.Join(dir, "git"), nil)
	if err != nil {
		return next, err
	}
	defer func() { _ = repo.Close() }()

	pages := s.config.ServerURL + "/" + name
	remote := repo.RemoteWith(pages+".git", r.access.Fetch, r.access.Push)

	engine := engine.New(engine.Config{
		Repo: repo, Refs: remote, Forge: api, Secrets: s.secrets, Observer: visitLog{log}, Holder: s.holder, NoWorkflows: true,
		GitHub: api, Bot: true,
		Alive: func(ctx context.Context, h loop.Holder) bool {
			return engine.ProcessAlive(h) && (h.WorkflowRun == 0 || api.Running(ctx, h.WorkflowRun, h.RunAttempt))
		},
	})
	state := engine.Store
	handler := &intake.Handler{
		Forge: api, Store: state, Source: git.Sparse{Remote: remote}, Commands: command.Service{Store: state, Secrets: s.secrets}, Log: visitLog{log},
		Mirror:   &mirror.Mirror{Forge: api, Store: state, Repository: pages, Holder: s.holder, Abandoned: engine.Abandoned, Self: s.bot},
		Conclude: engine.Conclude, Workflow: s.config.Workflow,
	}
	engine.Closed = handler.Closed
	visitor := app.Visitor{Handler: handler, Bot: s.bot, Installation: r.installation.ID, Cache: &r.cache}
	return visitor.Visit(ctx, req)
}

// A visitLog sends the messages of a Handler and an Engine to the server's log.
type visitLog struct{ log *slog.Logger }

func (d visitLog) Note(text string) { d.log.Debug(text) }
func (d visitLog) Warn(text string) { d.log.Warn(text) }

func (d visitLog) Stage(s loop.State, stage string)   { d.log.Debug(stage, "run", s.Name()) }
func (d visitLog) Event(s loop.State, p loop.Payload) { d.log.Debug(loop.TypeOf(p), "run", s.Name()) }
