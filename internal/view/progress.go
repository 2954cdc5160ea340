package view

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// The stage is shown again at these intervals: in place on a terminal, and otherwise as a new line.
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

// Waiting is Stage for a caller that repeats itself: it prints nothing new until the next heartbeat.
func (p *Progress) Waiting(s loop.State, stage string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	was := p.stage
	if p.state, p.stage = s, stage; was == "" {
		p.draw()
	}
}

// Event reports an event that led to s.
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
	_, _ = fmt.Fprintln(p.w, markdown.LogText(text))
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
		} else if s.Lease != nil && s.Lease.Work == loop.Review {
			n = s.Attempts
		}
		attempt = fmt.Sprintf("attempt %d/%d", n, s.Def.Limits.Attempts)
	}
	switch {
	case s.Doing() != "":
		attempt = Place(s)
	case s.Ending != nil:
		attempt = string(s.Phase())
	case s.Campaign.HasListed():
		attempt = progressOf(s)
	case s.Def.Supervises() && s.Baseline != nil:
		attempt = string(s.Def.Supervise.Mode)
	}
	elapsed := time.Since(p.began).Round(time.Second)
	if s.Run == 0 { // Commands such as check and preflight have no run.
		return markdown.LogText(fmt.Sprintf("[%s · %s] %s", s.ID, elapsed, plain(p.stage)))
	}
	return markdown.LogText(fmt.Sprintf("[%s · %s · %s · spent %s] %s", s.Name(), attempt, elapsed, Cost(s.Spend), plain(p.stage)))
}

// narrate describes an event that led to s, or returns "" if the event is not worth a line.
func narrate(s loop.State, p loop.Payload) string {
	code := style(plain)
	switch p := p.(type) {
	case loop.Executed:
		text := fmt.Sprintf("attempt %d changed %s; cost %s", p.Attempt, code.changes(p.Changes, 3), Cost(p.Spend))
		if len(p.LeftOut) > 0 {
			text += "\n" + indent(code.leftOut(p.LeftOut), "  ")
		}
		if p.Summary != "" {
			text += "\n  the agent says: " + plain(spec.Headline(p.Summary, 120))
		}
		return text
	case loop.Ended:
		if !s.IsItem() {
			return ""
		}
		return itemEnded(s)
	case loop.Listed:
		if len(p.Known) > 0 {
			return fmt.Sprintf("found %s; earlier runs have dealt with %d", Count(len(p.Items), "new item"), len(p.Known))
		}
		return "found " + Count(len(p.Items), "new item")
	case loop.Gathered:
		var lines []string
		for _, e := range p.LeftOut {
			if e.Misfit != "" {
				lines = append(lines, fmt.Sprintf("%s%s is taken out of its batch. %s", itemLine, plain(spec.Headline(e.Item.Name, 100)), plain(spec.Headline(strings.Join(strings.Fields(e.Misfit), " "), 200))))
			}
		}
		return strings.Join(lines, "\n")
	case loop.BatchDelivered:
		if p.Branch == "" {
			return ""
		}
		return fmt.Sprintf("delivered %s; %s · %s", p.Branch, progressOf(s), campaignSpent(s))
	case loop.Verified:
		if s.IsCampaign() {
			return ""
		}
		text := fmt.Sprintf("starting commit %s: %s", Short(p.Commit), code.verdict(p.Verdict))
		// A watching run verifies new starting commits after its attempts too.
		if last := s.Last(); last != nil && (p.Commit != s.Base.SHA || p.Outcome.Kept || p.Outcome.Stall != "") {
			text = fmt.Sprintf("%s: %s", strings.ToLower(heading(*last)), code.outcome(*last))
		}
		if failures := p.Verdict.Failures(); len(failures) > 0 && failures[0].Output != "" {
			text += "\n" + indent(markdown.Excerpt(failures[0].Output, 400), "  │ ")
		}
		return text
	case loop.Noted:
		if p.Work == loop.Review {
			sentence, words := reviewerSaid(&loop.Trial{Reviews: []loop.Noted{p}})
			return fmt.Sprintf("%s %s; cost %s", strings.ToLower(sentence), plain(spec.Headline(strings.TrimSuffix(words, "."), 120)), Cost(p.Spend))
		}
		return fmt.Sprintf("%s: %s; cost %s", p.Work, plain(spec.Headline(said(loop.Note{Noted: p}), 120)), Cost(p.Spend))
	case loop.Handed:
		return fmt.Sprintf("%s: %s; %s takes over", code(p.From), reasons[p.Reason], code(p.To.String()))
	case loop.RoundEnded:
		return "the round is over" + met(loop.Round{Ended: &p})
	case loop.Directed:
		if p.Conflict == "" {
			return ""
		}
		return s.AddressOf(p.Child).ID + " conflicts with what has been merged, and starts over from that"
	case loop.Dropped:
		return s.AddressOf(p.Child).ID + " is dropped: " + p.Why
	case loop.Faulted:
		return "error, which spends no attempt:\n" + indent(markdown.Excerpt(p.Fault.Message, 1000), "  │ ")
	case loop.Suspended:
		if p.Verdict.Unjudged {
			return "no money is left for the judge of the commit " + Short(p.Commit)
		}
		return "the commit " + Short(p.Commit) + " is with CI"
	case loop.Interrupted:
		if p.Unfinished == (verdict.Commit{}) {
			return ""
		}
		return "the agent's edits so far are kept, and its next call starts from them"
	case loop.Lost:
		return "the last tick was lost; taking the run up again"
	case loop.Moved:
		if p.MergedInto != "" {
			return fmt.Sprintf("merged %s into the pull request as %s; verifying that", code(s.Origin.Target), Short(p.Base.SHA))
		}
		return fmt.Sprintf("the branch has moved to %s; verifying the work on top of it", Short(p.Base.SHA))
	default:
		return ""
	}
}

// OfChild returns a line of a child's progress as its parent shows it.
func OfChild(child loop.State, line string) string {
	if line == "" || line == Interrupted {
		return ""
	}
	if child.IsItem() {
		// With many items, only their results and what goes wrong are shown.
		if !slices.ContainsFunc([]string{itemLine, "warning:", "note:", "looptick:"}, func(start string) bool { return strings.HasPrefix(line, start) }) {
			return ""
		}
		return line
	}
	if strings.HasPrefix(line, "["+child.Name()) {
		return line
	}
	return child.ID + ": " + line
}

// Interrupted is what a person is told after Ctrl-C.
const Interrupted = "interrupted; run the same command to carry on"
