package action_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/looptick/looptick/internal/testing/forge"
)

const actionFile = "../../action.yml"

// A job is one attempt of a workflow run.
type job struct {
	run     *forge.Run
	step    *forge.Step
	process *os.Process
	ended   chan struct{} // closed once code and log are set
	code    int
	log     string
	result  forge.Result
	calls   []string
	pushes  int
}

// A launcher starts a job's step, with the runner's files in root.
type launcher func(w *world, c call, j *job, root string)

func asProcess(w *world, c call, j *job, root string) {
	j.prepare(c, forge.Runner{Action: actionFile, Root: root})
	var log strings.Builder
	cmd := exec.CommandContext(w.t.Context(), w.program, "action")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = j.step.Workspace, slices.Concat(j.step.Env, w.env), &log, &log
	c.Check(cmd.Start())
	j.process = cmd.Process
	go func() {
		_ = cmd.Wait() // the exit code tells
		j.code, j.log = cmd.ProcessState.ExitCode(), log.String()
		close(j.ended)
	}()
}

// prepare lays out the step, and leaves the token where actions/checkout would.
func (j *job) prepare(c call, runner forge.Runner) {
	j.step = j.run.Start(runner)
	config := []byte("[http]\n\textraheader = AUTHORIZATION: bearer " + j.step.Token + "\n")
	c.Check(errors.Join(
		os.Mkdir(filepath.Join(j.step.Workspace, ".git"), 0o755),
		os.WriteFile(filepath.Join(j.step.Workspace, ".git/config"), config, 0o644),
		os.WriteFile(filepath.Join(j.step.Root, "runner_temp/git-credentials.config"), config, 0o644),
	))
}

func (w *world) start(c call, run *forge.Run) *job {
	root, err := os.MkdirTemp(filepath.Join(w.dir, "runner"), "")
	c.Check(err)
	j := &job{run: run, ended: make(chan struct{})}
	w.launch(w, c, j, root)
	return j
}

// finish waits for a job, and checks what must hold of every one.
func (w *world) finish(c call, j *job, fails bool) {
	select {
	case <-j.ended:
	case <-time.After(2 * time.Minute):
		c.Fatalf("the step does not end")
	}
	j.calls, j.pushes, j.result = j.run.Calls(), j.run.Pushes(), j.run.Finish(j.code, j.log)
	w.jobs = append(w.jobs, j)
	w.settle()
	c.Logf("[%s: exit %d, %d calls, %d pushes]\n%s", j.run.Event, j.code, len(j.calls), j.pushes, j.log)
	if fails != (j.code != 0) || len(j.result.Problems) > 0 {
		c.Fatalf("unexpected exit code %d, or problems: %q", j.code, j.result.Problems)
	}
	if strings.Contains(j.log+j.result.Summary, j.step.Token) {
		c.Fatalf("the token is in the log or the summary")
	}
	commands := slices.Clone(j.result.Commands)
	for i := len(commands) - 2; i >= 0; i-- {
		if i+1 < len(commands) && commands[i].Name == "group" && strings.HasPrefix(commands[i].Data, "Transcript of attempt ") && commands[i+1].Name == "endgroup" {
			commands = slices.Delete(commands, i, i+2)
		}
	}
	if len(commands) != len(j.result.Annotations) || len(j.result.Env)+len(j.result.Path) > 0 {
		c.Fatalf("the step did more to the runner than annotate: %+v", j.result)
	}
}

func isCI(run *forge.Run) bool { return !run.UsesLooptick() }

// queued lists the runs that wait for a runner of ours.
func (w *world) queued() []*forge.Run { return slices.DeleteFunc(w.repo.Queued(), isCI) }

func (w *world) next(c call) *forge.Run {
	queued := w.queued()
	if len(queued) == 0 {
		c.Fatalf("no workflow run is queued")
	}
	return queued[0]
}

func (w *world) queuedCI() []*forge.Run {
	return slices.DeleteFunc(w.repo.Queued(), func(run *forge.Run) bool { return !isCI(run) })
}

func runNext(w *world, c call, fails bool) {
	last := c.Bool("last", false, "")
	c.args(0)
	run := w.next(c)
	if *last {
		queued := w.queued()
		run = queued[len(queued)-1]
	}
	w.finish(c, w.start(c, run), fails)
}

func drain(w *world, c call) {
	withCI := c.Bool("ci", false, "")
	if c.args(0); *withCI {
		drainWithCI(w, c)
		return
	}
	w.finish(c, w.start(c, w.next(c)), false)
	for runs := 1; len(w.queued()) > 0; runs++ {
		if runs == 60 {
			c.Fatalf("the workflow keeps starting itself")
		}
		w.finish(c, w.start(c, w.next(c)), false)
	}
}

// earlier returns the run of the job that the argument numbers, or of the latest.
func (w *world) earlier(c call) *forge.Run {
	return w.jobs[c.number(append(c.args(0), strconv.Itoa(len(w.jobs)))[0])-1].run
}

func repeat(w *world, c call) { w.finish(c, w.start(c, w.earlier(c).Repeat()), false) }

func rerun(w *world, c call) {
	run := w.earlier(c)
	run.Rerun()
	w.finish(c, w.start(c, run), false)
}

// hold relies on agent.sh, which renames the file hold to held, and waits for it to go.
func hold(w *world, c call) {
	c.Check(os.WriteFile(w.shared("hold"), nil, 0o644))
	w.held = w.start(c, w.next(c))
	for {
		if _, err := os.Stat(w.shared("held")); err == nil {
			return
		}
		select {
		case <-w.held.ended:
			c.Fatalf("the step ended before its agent started:\n%s", w.held.log)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func release(w *world, c call, fails bool) {
	c.Check(os.Remove(w.shared("held")))
	w.finish(c, w.held, fails)
}

func waitHeld(w *world, c call, fails bool) {
	w.finish(c, w.held, fails)
	c.Check(os.Remove(w.shared("held")))
}

func kill(w *world, c call) {
	gently := c.Bool("gently", false, "")
	c.args(0)
	signal := syscall.SIGKILL
	if *gently {
		signal = syscall.SIGTERM
	}
	c.Check(w.held.process.Signal(signal))
	waitHeld(w, c, true)
}
