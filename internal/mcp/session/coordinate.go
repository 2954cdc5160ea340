// Package session runs hosted loops: it records what a host does in a person's
// own folder, verifies it, and says when to stop. It needs no git repository.
package session

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/mcp/journal"
	"github.com/looptick/looptick/internal/sys/secret"
)

// A Coordinator has the hosted loops of one process. It is safe for concurrent use.
type Coordinator struct {
	Folder journal.Folder
	// Root is where a relative cwd is taken from.
	Root    string
	Environ []string
	Secrets secret.Set
	// Sampling returns the host's own model, or nil if it offers none. Agent, if set, then stands in.
	Sampling func() advise.Model
	Agent    spec.Agent

	mu         sync.Mutex
	loops      map[string]*owned
	background sync.WaitGroup
}

// An owned is a loop that this process has.
type owned struct {
	// life ends with the loop, and with it all that runs for it.
	life   context.Context
	cancel context.CancelFunc
	// judges holds a token for each judge at work.
	judges chan struct{}

	mu       sync.Mutex
	log      *journal.Log
	pending  int  // verifiers that have not answered
	summing  bool // a model is writing a summary
	released bool
}

// maxJudges is how many judges work on one loop at once.
const maxJudges = 8

func (c *Coordinator) keep(log *journal.Log) *owned {
	l := &owned{log: log, judges: make(chan struct{}, maxJudges)}
	l.life, l.cancel = context.WithCancel(context.Background())
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loops == nil {
		c.loops = map[string]*owned{}
	}
	c.loops[log.ID] = l
	return l
}

func (c *Coordinator) find(id string) *owned {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.loops[id]
}

// Close stops what runs in the background, and leaves the running loops to be recovered.
func (c *Coordinator) Close() {
	c.mu.Lock()
	loops := c.loops
	c.loops = nil
	c.mu.Unlock()
	for _, l := range loops {
		l.mu.Lock()
		l.release()
		l.mu.Unlock()
	}
	c.background.Wait()
}

// release gives the loop up. The caller holds its lock.
func (l *owned) release() {
	l.released = true
	l.cancel()
	l.log.Close()
}

// state returns a copy of the loop's state.
func (l *owned) state() *journal.State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.log.Copy()
}

// during returns a context that ends with ctx or with the loop.
func (l *owned) during(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(l.life, cancel)
	return ctx, func() { stop(); cancel() }
}

// change stores the facts that decide returns, which sees the loop under its lock.
func (c *Coordinator) change(l *owned, decide func(h *journal.State) ([]journal.Fact, error)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released {
		return notRunning(l.log.State)
	}
	facts, err := decide(l.log.State)
	if err != nil {
		return err
	}
	return c.store(l, facts)
}

// store appends to a loop whose lock the caller holds. If that fails, the loop is errored.
func (c *Coordinator) store(l *owned, facts []journal.Fact) error {
	h := l.log.State
	if l.released {
		return notRunning(h)
	}
	if err := l.log.Append(time.Now(), facts...); err != nil {
		end := h.Close(journal.Errored, string(StorageFailed), c.Secrets.Redact(err.Error()))
		if l.log.Append(time.Now(), end) != nil {
			h.Status, h.Ending = end.Status, end // only this process knows, so it keeps the loop in mind
		}
		l.release()
		return StorageFailed.With("the loop is errored, as its log could not be written: %v. Mend that, or set LOOP_STORAGE_DIR to another folder, and start a new loop", err)
	}
	if h.Status != journal.Running {
		l.release()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.loops, h.ID)
	}
	return nil
}

// record stores facts that do not depend on the loop's state.
func (c *Coordinator) record(l *owned, facts ...journal.Fact) error {
	return c.change(l, func(*journal.State) ([]journal.Fact, error) { return facts, nil })
}

// end records how a loop ended.
func (c *Coordinator) end(l *owned, state journal.Status, reason, message string) error {
	return c.change(l, func(h *journal.State) ([]journal.Fact, error) {
		return []journal.Fact{h.Close(state, reason, message)}, nil
	})
}

// running returns a loop that this process may add to.
func (c *Coordinator) running(id string) (*owned, error) {
	if l := c.find(id); l != nil {
		return l, nil
	}
	h, err := c.load(id)
	switch {
	case err != nil:
		return nil, err
	case h.Status == journal.Running && c.Folder.Owned(id):
		return nil, LoopNotRunning.With("the loop %s runs in another server; go on there, or end that server and call loop.recover", id)
	default:
		return nil, notRunning(h)
	}
}

// load returns any loop's state, whoever has it.
func (c *Coordinator) load(id string) (*journal.State, error) {
	if l := c.find(id); l != nil {
		return l.state(), nil
	}
	r, err := c.Folder.Read(id, nil)
	return r.State, c.unreadable(id, err, StorageFailed)
}

// open begins a loop.
func (c *Coordinator) open(first journal.Opened) (*owned, error) {
	var err error
	if first.Config, err = first.Config.Validated(); err != nil {
		return nil, InvalidConfig.With("%v", err)
	}
	first.Root = c.Root
	if first.Config, err = c.storable(first.Config); err != nil {
		return nil, err
	}
	if err := isFolder(first); err != nil {
		return nil, err
	}
	now := time.Now()
	// Ids sort by age.
	id := now.UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:8])
	log, err := c.Folder.Create(id, now, first)
	if err != nil {
		return nil, StorageFailed.With("the loop could not be stored: %v. Set LOOP_STORAGE_DIR to a folder that you can write to", err)
	}
	return c.keep(log), nil
}

func isFolder(o journal.Opened) error {
	if info, err := os.Stat(o.Dir()); err != nil || !info.IsDir() {
		return InvalidConfig.With("cwd: %s is not a folder", spec.Headline(o.Dir(), 300))
	}
	return nil
}
