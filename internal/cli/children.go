package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/view"
)

// childProcesses runs each child run in its own looptick process. They share only the log, so any may be killed.
type childProcesses struct {
	*repository
	verb   string // run or tick
	exited chan struct{}
	all    sync.WaitGroup

	mu      sync.Mutex
	running map[string]bool      // by id
	starts  map[loop.Address]int // by position
}

// maxStarts is how many times a child may be started without adding to its log.
const maxStarts = 3

func (s *repository) childProcesses(verb string) *childProcesses {
	return &childProcesses{repository: s, verb: verb, exited: make(chan struct{}, 1), running: map[string]bool{}, starts: map[loop.Address]int{}}
}

// start launches a process for each child run that has work to do and is not running.
func (n *childProcesses) start(ctx context.Context, at loop.Address) error {
	// Holding the lock ensures that a child which is not running has finished writing its log.
	n.mu.Lock()
	defer n.mu.Unlock()
	parent, err := n.store.Load(ctx, at)
	if err != nil {
		return err
	}
	children, err := parent.ChildRuns(parent.Working())
	for _, child := range children {
		if n.running[child.ID] || !n.wantsProcess(ctx, child.State) {
			continue
		}
		if n.starts[child.Here()]++; n.starts[child.Here()] > maxStarts {
			return fmt.Errorf("%s was started %d times, and made no progress; its messages are above, and the same command tries again", child.Name(), maxStarts)
		}
		if err := n.launch(ctx, child.State); err != nil {
			return err
		}
	}
	return err
}

func (n *childProcesses) wantsProcess(ctx context.Context, child loop.State) bool {
	if l := child.Lease; l != nil {
		return n.engine.Abandoned(ctx, l.Holder, l.Deadline)
	}
	if child.Waiting(time.Now()).For == loop.ForMoney {
		return n.starts[child.Here()] == 0 // start it once, to see whether there is budget now
	}
	return !child.Resting()
}

func (n *childProcesses) launch(ctx context.Context, child loop.State) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, n.verb, child.Name(), "--json")
	if n.remote != "" {
		cmd.Args = append(cmd.Args, "--remote="+n.remote)
	}
	if n.noSandbox {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	// The child gets its own process group, so that it receives Ctrl-C only once, from us.
	cmd.Dir, cmd.SysProcAttr = n.clone.Top, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	said, err := cmd.StderrPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		return fmt.Errorf("starting %s: %w", child.Name(), err)
	}
	n.running[child.ID] = true
	n.all.Go(func() {
		for lines := bufio.NewScanner(said); lines.Scan(); {
			if text := view.OfChild(child, lines.Text()); text != "" {
				n.progress.Note(text)
			}
		}
		_, _ = io.Copy(io.Discard, said)
		_ = cmd.Wait() // the log records the outcome
		n.mu.Lock()
		delete(n.running, child.ID)
		n.mu.Unlock()
		select {
		case n.exited <- struct{}{}:
		default:
		}
	})
	return nil
}

func (n *childProcesses) idle() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.running) == 0
}

// await returns when a child's process has ended, or it is time to look at the log.
func (n *childProcesses) await(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-n.exited:
	case <-time.After(2 * n.engine.Poll):
	}
}

// tickFamily ticks a run once, and then each of its working children.
func (s *repository) tickFamily(ctx context.Context, at loop.Address) error {
	state, err := s.engine.Tick(ctx, at)
	if err == nil && state.Waiting(time.Now()).For == loop.ForTick && !state.Stale(at) {
		return s.engine.Observe(ctx, state, s.clone.Top)
	}
	if err != nil || len(state.Working()) == 0 {
		return err
	}
	children := s.childProcesses("tick")
	err = children.start(ctx, state.Address())
	if children.all.Wait(); err == nil && ctx.Err() == nil {
		_, err = s.engine.Verify(ctx, state.Address())
	}
	return err
}
