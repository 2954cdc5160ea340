package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/stats"
	"github.com/looptick/looptick/internal/core/verdict"
)

// DaysKept is how many days of totals the dashboard shows.
const DaysKept = 30

// History is what the dashboard and the sweep need to know of all runs, so that neither has to read them.
type History struct {
	// Counted says that the other fields cover every run. Older releases kept none of this.
	Counted bool `json:"counted"`
	// Today is the day of the last write to a run.
	Today string `json:"today,omitempty"`
	Days  []Day  `json:"days,omitempty"` // oldest first
	// Open holds the pull requests that have a run's work, until their fate is recorded.
	Open []OpenPull `json:"open,omitempty"`
}

// A Day sums the runs that last changed on one UTC day.
type Day struct {
	Day    string        `json:"day"`
	Runs   int           `json:"runs"`
	Done   int           `json:"done,omitempty"`
	Spend  verdict.Spend `json:"spend,omitzero"`
	Merged int           `json:"merged,omitempty"`
	Closed int           `json:"closed,omitempty"`
}

// An OpenPull names a pull request, and the run that pushed to it last.
type OpenPull struct {
	Number int    `json:"number"`
	ID     string `json:"id"`
	Run    int    `json:"run"`
}

// Address returns the run's address.
func (p OpenPull) Address() loop.Address { return loop.Address{ID: p.ID, Run: p.Run} }

// HistoryOf counts all of a repository's runs afresh.
func HistoryOf(runs []stats.Run, now time.Time) History {
	type push struct {
		by   loop.Address
		pull loop.Pull
	}
	h := History{Counted: true, Today: day(now)}
	var pushes []push
	for _, r := range runs {
		h.count(r, 1, now)
		for _, p := range r.Pulls {
			pushes = append(pushes, push{r.Address(), p})
		}
	}
	slices.SortStableFunc(pushes, func(a, b push) int { return a.pull.At.Compare(b.pull.At) })
	for _, p := range pushes {
		h.follow(p.by, p.pull)
	}
	return h
}

func (h *History) record(before, after loop.State, now time.Time) {
	if !h.Counted {
		return
	}
	h.Today = day(now)
	h.Days = slices.DeleteFunc(slices.Clone(h.Days), func(d Day) bool { return d.Day < firstDay(now) })
	if before.Seq > 0 {
		h.count(stats.Of(before), -1, now)
	}
	h.count(stats.Of(after), 1, now)
	for _, p := range after.Pulls {
		if was, _ := before.PullNumbered(p.Number); was.Commit != p.Commit || was.Fate != p.Fate {
			h.follow(after.Address(), p)
		}
	}
}

func firstDay(now time.Time) string { return day(now.UTC().AddDate(0, 0, 1-DaysKept)) }

// count adds a run to its day, or takes it away if sign is -1.
func (h *History) count(r stats.Run, sign int, now time.Time) {
	date := day(r.Updated)
	if date < firstDay(now) {
		return
	}
	i, found := slices.BinarySearchFunc(h.Days, date, func(d Day, date string) int { return cmp.Compare(d.Day, date) })
	if !found {
		h.Days = slices.Insert(h.Days, i, Day{Day: date})
	}
	d, t := &h.Days[i], stats.Sum([]stats.Run{r})
	d.Runs, d.Done, d.Merged, d.Closed = d.Runs+sign, d.Done+sign*t.Done, d.Merged+sign*t.Merged, d.Closed+sign*t.Closed
	if sign > 0 {
		d.Spend = d.Spend.Plus(t.Spend)
	} else {
		d.Spend = d.Spend.Minus(t.Spend)
	}
	if d.Runs <= 0 {
		h.Days = slices.Delete(h.Days, i, i+1)
	}
}

// follow takes in the latest news of a pull request.
func (h *History) follow(by loop.Address, p loop.Pull) {
	h.Forget(p.Number)
	if p.Number != 0 && p.Fate == loop.PullOpen {
		h.Open = append(h.Open, OpenPull{p.Number, by.ID, by.Run})
	}
}

// Forget stops awaiting a pull request's fate.
func (h *History) Forget(number int) {
	h.Open = slices.DeleteFunc(slices.Clone(h.Open), func(o OpenPull) bool { return o.Number == number })
}

// Totals sums the days. It has only the figures that a Day has.
func (h History) Totals() (t stats.Totals) {
	for _, d := range h.Days {
		t.Runs, t.Done, t.Spend, t.Merged, t.Closed = t.Runs+d.Runs, t.Done+d.Done, t.Spend.Plus(d.Spend), t.Merged+d.Merged, t.Closed+d.Closed
	}
	return t
}
