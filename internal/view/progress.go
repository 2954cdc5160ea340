package view

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/spec"
)

// How often the stage is shown again: in place on a terminal, else as a new line.
const (
	redrawEvery    = time.Second
	heartbeatEvery = 30 * time.Second
)

// Progress shows long work as it happens: attempt, stage, elapsed time and spend.
type Progress struct {
	w     io.Writer
	width int // of the terminal; 0 when w is a file or a pipe
	began time.Time

	mu    sync.Mutex
	state loop.State
	stage string // "" when nothing is under way
	timer *time.Timer
}

// NewProgress writes to w, which is a terminal of that width unless it is 0.
func NewProgress(w io.Writer, width int) *Progress {
	return &Progress{w: w, width: width, began: time.Now()}
}

// Stage says what is now being done for s.
func (p *Progress) Stage(s loop.State, stage string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state, p.stage = s, stage
	p.draw()
}

// Event tells of an event that led to s.
func (p *Progress) Event(s loop.State, payload loop.Payload) {
	if text := narrate(s, payload); text != "" {
		p.Note(text)
	}
}

// Note prints a line that stays.
func (p *Progress) Note(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	_, _ = fmt.Fprintln(p.w, LogText(text))
	if p.width > 0 {
		p.draw()
	}
}

// Stop takes the stage off the screen.
func (p *Progress) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.stage = ""
}

func (p *Progress) erase() {
	if p.width > 0 && p.stage != "" {
		_, _ = io.WriteString(p.w, "\r\x1b[K")
	}
}

func (p *Progress) draw() {
	if p.timer != nil {
		p.timer.Stop()
	}
	if p.stage == "" {
		return
	}
	every := heartbeatEvery
	if p.width > 0 {
		every = redrawEvery
		p.erase()
		_, _ = io.WriteString(p.w, spec.Headline(p.line(), max(p.width-1, 2)))
	} else {
		_, _ = fmt.Fprintln(p.w, p.line())
	}
	p.timer = time.AfterFunc(every, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.draw()
	})
}

func (p *Progress) line() string {
	s := p.state
	attempt := "baseline"
	if s.Baseline != nil {
		n := s.Attempts + 1
		if s.Open() != nil {
			n = s.Last().Attempt
		}
		attempt = fmt.Sprintf("attempt %d/%d", n, s.Def.Limits.Attempts)
	}
	switch {
	case s.Doing() != "":
		attempt = Place(s)
	case s.Ending != nil:
		attempt = string(s.Phase())
	case s.Def.Supervises() && s.Baseline != nil:
		attempt = string(s.Def.Supervise.Mode)
	}
	elapsed := time.Since(p.began).Round(time.Second)
	return LogText(fmt.Sprintf("[%s · %s · %s · spent %s] %s", s.Name(), attempt, elapsed, Cost(s.Spend), plain(p.stage)))
}
