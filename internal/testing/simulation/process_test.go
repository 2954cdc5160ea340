package simulation_test

import (
	"errors"
	"iter"
	"runtime/debug"
	"time"
)

// A process is a workflow run or a visit of the App's. It runs only when it is
// stepped, and stops at each call to the outside, so one seed gives one interleaving.
type process struct {
	*world
	name   string
	resume func() (struct{}, bool)
	kill   func()
	pause  func(struct{}) bool
	// next is what befalls its next write.
	next    mishap
	wakes   time.Time
	crashed bool
	// read is the state branch as it last saw it. behind says that it has told GitHub of that, when there was news.
	read   string
	behind bool
}

type mishap int

const (
	none mishap = iota
	crashBefore
	crashAfter
	replyLost
	refused
)

func (m mishap) String() string {
	return [...]string{"", "crashes before it", "crashes after it", "loses the reply", "is refused"}[m]
}

var (
	errCrash   = errors.New("the process crashed")
	errNetwork = errors.New("the connection was reset")
)

// spawn starts a process, and calls ended once it has returned or crashed.
func (w *world) spawn(name string, body func(*process) error, ended func(failed bool)) {
	p := &process{world: w, name: name}
	p.resume, p.kill = iter.Pull(func(yield func(struct{}) bool) {
		var err error
		defer func() {
			if cause := recover(); cause != nil && cause != errCrash { //nolint:errorlint // a panic's value, which nothing wraps
				w.violate("panic: %v\n%s", cause, debug.Stack())
			}
			if err != nil {
				w.tell("%s fails: %v", name, err)
			}
			w.outdated = w.outdated || p.crashed && p.behind
			ended(p.crashed || err != nil)
		}()
		p.pause = yield
		err = body(p)
	})
	w.processes = append(w.processes, p)
	w.tell("%s starts", name)
}

// call lets other processes, people and the clock go first.
func (p *process) call() {
	if !p.pause(struct{}{}) {
		p.crash()
	}
}

func (p *process) crash() {
	p.crashed = true
	panic(errCrash)
}

func (p *process) sleep(until time.Time) {
	for p.wakes = until; time.Now().Before(until); {
		p.call()
	}
}

// write makes a change outside, with whatever befalls it.
func (p *process) write(what words, change func() error) error {
	p.call()
	fate := p.next
	if p.next, p.writes = none, p.writes+1; p.writes == p.doomed.write {
		fate = p.doomed.fate
	}
	p.tell("%s: %s %s", p.name, what, fate)
	switch fate {
	case crashBefore:
		p.crash()
	case refused:
		return errNetwork
	}
	err := change()
	switch fate {
	case crashAfter:
		p.crash()
	case replyLost:
		return errNetwork
	}
	return err
}

type words string
