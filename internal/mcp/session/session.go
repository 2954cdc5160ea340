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

// A Session has the hosted loops of one process. It is safe for concurrent use.
type Session struct {
	Folder journal.Folder
	// Root is where a relative cwd is taken from.
	Root    string
	Environ []string
	Secrets secret.Set
	// Sampling returns the host's own model, or nil if it offers none. Agent, if set, then stands in.
	Sampling func() advise.Model
	Agent    spec.Agent

	mu         sync.Mutex
	loops      map[string]*ownedLoop
	background sync.WaitGroup
}

// An ownedLoop is a loop that this process has.
type ownedLoop struct {
	// ctx ends with the loop, and with it all that runs for it.
	ctx    context.Context
	cancel context.CancelFunc
	// judges holds a token for each judge at work.
	judges chan struct{}

	mu          sync.Mutex
	log         *journal.Log
	pending     int  // verifiers that have not answered
	summarizing bool // a model is writing a summary
	released    bool
}

// maxJudges is how many judges work on one loop at once.
const maxJudges = 8

func (s *Session) register(log *journal.Log) *ownedLoop {
	l := &ownedLoop{log: log, judges: make(chan struct{}, maxJudges)}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loops == nil {
		s.loops = map[string]*ownedLoop{}
	}
	s.loops[log.ID] = l
	return l
}

func (s *Session) find(id string) *ownedLoop {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.loops[id]
}

// Close stops what runs in the background, and leaves the running loops to be recovered.
func (s *Session) Close() {
	s.mu.Lock()
	loops := s.loops
	s.loops = nil
	s.mu.Unlock()
	for _, l := range loops {
		l.mu.Lock()
		l.release()
		l.mu.Unlock()
	}
	s.background.Wait()
}

// release gives the loop up. The caller holds its lock.
func (l *ownedLoop) release() {
	l.released = true
	l.cancel()
	l.log.Close()
}

// state returns a copy of the loop's state.
func (l *ownedLoop) state() *journal.State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.log.Copy()
}

// bind returns a context that ends with ctx or with the loop.
func (l *ownedLoop) bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(l.ctx, cancel)
	return ctx, func() { stop(); cancel() }
}

// change stores the facts that decide returns, which sees the loop under its lock.
func (s *Session) change(l *ownedLoop, decide func(st *journal.State) ([]journal.Fact, error)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released {
		return notRunning(l.log.State)
	}
	facts, err := decide(l.log.State)
	if err != nil {
		return err
	}
	return s.store(l, facts)
}

// store appends to a loop whose lock the caller holds. If that fails, the loop is errored.
func (s *Session) store(l *ownedLoop, facts []journal.Fact) error {
	st := l.log.State
	if l.released {
		return notRunning(st)
	}
	if err := l.log.Append(time.Now(), facts...); err != nil {
		end := st.Close(journal.Errored, string(StorageFailed), s.Secrets.Redact(err.Error()))
		if l.log.Append(time.Now(), end) != nil {
			st.Status, st.Ending = end.Status, end // only this process knows, so it keeps the loop in mind
		}
		l.release()
		return StorageFailed.With("the loop is errored, as its log could not be written: %v. Mend that, or set LOOP_STORAGE_DIR to another folder, and start a new loop", err)
	}
	if st.Status != journal.Running {
		l.release()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.loops, st.ID)
	}
	return nil
}

// record stores facts that do not depend on the loop's state.
func (s *Session) record(l *ownedLoop, facts ...journal.Fact) error {
	return s.change(l, func(*journal.State) ([]journal.Fact, error) { return facts, nil })
}

// end records how a loop ended.
func (s *Session) end(l *ownedLoop, status journal.Status, reason, message string) error {
	return s.change(l, func(st *journal.State) ([]journal.Fact, error) {
		return []journal.Fact{st.Close(status, reason, message)}, nil
	})
}

// running returns a loop that this process may add to.
func (s *Session) running(id string) (*ownedLoop, error) {
	if l := s.find(id); l != nil {
		return l, nil
	}
	st, err := s.load(id)
	switch {
	case err != nil:
		return nil, err
	case st.Status == journal.Running && s.Folder.Owned(id):
		return nil, LoopNotRunning.With("the loop %s runs in another server; go on there, or end that server and call loop.recover", id)
	default:
		return nil, notRunning(st)
	}
}

// load returns any loop's state, whoever has it.
func (s *Session) load(id string) (*journal.State, error) {
	if l := s.find(id); l != nil {
		return l.state(), nil
	}
	r, err := s.Folder.Read(id, nil)
	return r.State, s.readError(id, err, StorageFailed)
}

// open begins a loop.
func (s *Session) open(first journal.Opened) (*ownedLoop, error) {
	var err error
	if first.Config, err = first.Config.Validated(); err != nil {
		return nil, InvalidConfig.With("%v", err)
	}
	first.Root = s.Root
	if first.Config, err = s.storable(first.Config); err != nil {
		return nil, err
	}
	if err := checkFolder(first); err != nil {
		return nil, err
	}
	now := time.Now()
	// Ids sort by age.
	id := now.UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:8])
	log, err := s.Folder.Create(id, now, first)
	if err != nil {
		return nil, StorageFailed.With("the loop could not be stored: %v. Set LOOP_STORAGE_DIR to a folder that you can write to", err)
	}
	return s.register(log), nil
}

func checkFolder(o journal.Opened) error {
	if info, err := os.Stat(o.Dir()); err != nil || !info.IsDir() {
		return InvalidConfig.With("cwd: %s is not a folder", spec.Headline(o.Dir(), 300))
	}
	return nil
}
