// Package session runs MCP loops: it records what a host does in a person's own folder, verifies the
// work, and says when to stop. Each MCP tool is a method of Session. It needs no git repository, but in
// one a pass goes through the guard.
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

// A Session runs the MCP loops of one server process. It is safe for concurrent use.
type Session struct {
	Folder journal.Folder
	// Root is the folder that a relative cwd is resolved against.
	Root    string
	Environ []string
	Secrets secret.Set
	// Sampling returns the host's model, or nil if the host offers none. Agent is then used instead, if it
	// is set.
	Sampling func() advise.Model
	Agent    spec.Agent

	mu         sync.Mutex
	loops      map[string]*ownedLoop
	background sync.WaitGroup
}

// An ownedLoop is a loop whose log this process has locked.
type ownedLoop struct {
	// ctx is cancelled when the loop is released, which stops every process and call that works for it.
	ctx    context.Context
	cancel context.CancelFunc
	// judges is a semaphore that limits how many judges run at once.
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

// release stops the loop's background work and unlocks its log. The caller holds l.mu.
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

// bind returns a context that is cancelled when ctx is, or when the loop is released.
func (l *ownedLoop) bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(l.ctx, cancel)
	return ctx, func() { stop(); cancel() }
}

// change calls decide with the loop locked, and stores the facts that it returns.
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

// store appends facts to a loop, and ends the loop as errored if that fails. The caller holds l.mu.
func (s *Session) store(l *ownedLoop, facts []journal.Fact) error {
	st := l.log.State
	if l.released {
		return notRunning(st)
	}
	if err := l.log.Append(time.Now(), facts...); err != nil {
		end := st.Close(journal.Errored, string(StorageFailed), s.Secrets.Redact(err.Error()))
		if l.log.Append(time.Now(), end) != nil {
			st.Status, st.Ending = end.Status, end // the log lacks this ending, so the loop stays in s.loops to report it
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
		return []journal.Fact{s.current(l.ctx, st).Close(status, reason, message)}, nil
	})
}

// running returns a loop that this process owns, or an error that tells the host what to do instead.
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

// load returns a loop's state, whichever process owns it.
func (s *Session) load(id string) (*journal.State, error) {
	if l := s.find(id); l != nil {
		return l.state(), nil
	}
	r, err := s.Folder.Read(id, nil)
	return r.State, s.readError(id, err, StorageFailed)
}

// open validates a config, and creates its loop.
func (s *Session) open(ctx context.Context, first journal.Opened) (*ownedLoop, error) {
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
	if first.Parent == "" {
		first = s.withStart(ctx, first)
	}
	now := time.Now()
	// An id begins with the time, so that sorting by name sorts by age.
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
