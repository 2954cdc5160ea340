// Package action is the entry point for a workflow's step. It reads the event and the inputs, runs at most one tick,
// and reports to the runner.
package action

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/engine"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/github/mirror"
	"github.com/looptick/looptick/internal/sys/actionscache"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/view"
	"github.com/looptick/looptick/internal/workspace/cache"
)

// poll keeps a tick's watch for cancellation well under GitHub's advised rate of reads.
const poll = 5 * time.Second

// installationToken is the prefix of a workflow's own token, and of an App's.
const installationToken = "ghs_"

// A step is one run of the action.
type step struct {
	settings
	log *runnerLog

	api    *ghapi.Client
	remote *git.Remote
	store  *store.Store
	engine *engine.Engine
	mirror *mirror.Mirror

	handler *intake.Handler

	run store.Run // the run that the step's outputs describe, if any
	// ticked says that the step was to advance that run, and not only to report on it.
	ticked bool
	child  bool // the run is a child, which later steps need not act on
	handed handover
	// paced is where this job began to count the repository's pushes.
	paced struct {
		since  time.Time
		writes int
	}
	// checked is the result, if the step checked a pull request.
	checked *view.Check
}

// Run is the whole step. It returns the process's exit code.
func Run(ctx context.Context, w io.Writer) int {
	err := setVariables()
	st := &step{log: newRunnerLog(w, secret.FromEnv(os.Environ()))}
	if err != nil {
		return st.conclude(err)
	}
	if st.settings, err = readSettings(); err == nil {
		st.log.secrets = st.log.secrets.With("the github-token input", st.token)
		withhold(st.token)
		err = st.open(ctx)
	}
	return st.conclude(err)
}

// open connects the parts, and handles the event with them.
func (st *step) open(ctx context.Context) (err error) {
	if st.api, err = ghapi.New(st.context.APIURL, st.token, st.context.Repository); err != nil {
		return err
	}
	site, err := sandbox.Open(sandbox.Options{For: st.context.ServerURL + "/" + st.context.Repository, Hide: runnerPaths(), OwnTmp: inContainer(), NoFence: st.noSandbox})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, site.Close()) }()
	repo, err := git.NewRepo(ctx, filepath.Join(site.Private(), "git"), nil)
	if err != nil {
		return err
	}
	defer func() { _ = repo.Close() }()

	pages := st.context.ServerURL + "/" + st.context.Repository
	holder := loop.Holder{WorkflowRun: st.context.RunID, RunAttempt: int(max(st.context.RunAttempt, 1))}
	st.remote = repo.Remote(pages+".git", st.token)
	st.engine = engine.New(engine.Config{
		Repo: repo, Refs: st.remote, Site: site, Forge: st.api, Secrets: st.log.secrets, Observer: st.log, Transcript: st.log.transcript, Install: true,
		Holder: holder, Alive: st.alive, Poll: poll, GitHub: st.api, Bot: strings.HasPrefix(st.token, installationToken),
		Cap: loop.Cap{Amount: st.dailyCost, Workflow: st.running}, NoWorkflows: ghapi.MayBeWorkflows(st.token),
	})
	st.engine.Workspace.Services = inContainer()
	if service := actionscache.FromEnv(); service != nil && st.onDefaultBranch() {
		st.engine.Workspace.Cache = cache.Actions{Service: service}
	}
	st.store, st.engine.Claimed = st.engine.Store, st.show
	st.mirror = &mirror.Mirror{Forge: st.api, Store: st.store, Repository: pages, Holder: holder, Abandoned: st.engine.Abandoned}
	st.handler = &intake.Handler{
		Forge: st.api, Store: st.store, Commands: command.Service{Store: st.store, Secrets: st.log.secrets}, Mirror: st.mirror, Log: st.log,
		Source: st.remote, Conclude: st.engine.Conclude, Engine: st.engine, Workflow: st.workflow,
		Step: intake.Step{Loop: st.loop, Inline: st.inline, Actor: st.context.Actor, Running: st.running, Split: st.stage != "", Check: st.checkOnly, Invalid: st.invalid},
	}
	st.engine.Issues = intake.IssueFinder{Forge: st.api, Secrets: st.log.secrets, Note: st.log.Note}.Find
	st.engine.Closed = st.handler.Closed
	st.engine.Sections = (&intake.Gatherer{Forge: st.api, Secrets: st.log.secrets, Log: st.log}).Sections

	err = st.reportLostState(ctx, st.perform(ctx))
	st.engine.Workspace.Save(ctx)
	st.log.Stop()
	if st.run.Seq > 0 {
		st.log.Note(st.mirror.Reader(st.run).Status(st.run.State, st.run.Patch(), time.Now()))
		st.log.summary = st.mirror.Report(st.run)
	}
	return err
}

// onDefaultBranch reports whether the job sees only the default branch's caches. A job on any other ref is first given
// that ref's own, which its code, and so an agent's, can write.
func (st *step) onDefaultBranch() bool {
	repository, _ := st.context.Event["repository"].(map[string]any)
	branch, _ := repository["default_branch"].(string)
	return st.context.EventName == "schedule" || branch != "" && st.context.Ref == git.BranchRef(branch)
}

func (st *step) alive(ctx context.Context, h loop.Holder) bool {
	return h.WorkflowRun == 0 || st.api.Running(ctx, h.WorkflowRun, h.RunAttempt)
}

// show updates the sticky comment during the work. A failure here does not stop the tick.
func (st *step) show(ctx context.Context, s loop.State) {
	var err error
	switch {
	case s.IsCampaign() && s.Campaign.HasListed(), s.IsItem() && s.Baseline == nil:
		err = st.showCampaign(ctx, s)
	case !s.IsItem():
		_, err = st.mirror.Show(ctx, s.Address())
	}
	if err != nil && ctx.Err() == nil {
		st.log.Warn(err.Error())
	}
}
