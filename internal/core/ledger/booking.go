package ledger

import (
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
)

// A Booking reserves money for the advice that one comment asks of a model. It is charged in full
// beforehand, so that the cap holds even if the process is killed.
type Booking struct {
	Comment int64       `json:"comment"`
	Holder  loop.Holder `json:"holder"`
	Made    time.Time   `json:"made"`
	Charge  spec.USD    `json:"usd"`
}

// maxBookings can be small, because a booking matters only until its reply is posted.
const maxBookings = 50

// Book records b, and lowers its charge to what the daily cap has left. If the comment was booked
// before, Book returns that booking. It returns false if the cap leaves too little.
func (l *Ledger) Book(b Booking) (Booking, bool) {
	if i := l.booking(b.Comment); i >= 0 {
		return l.Bookings[i], true
	}
	if l.Daily.Cap.Amount > 0 {
		room := l.Daily.free("", b.Made)
		if l.Daily.tooLittle(room, b.Charge) {
			return Booking{}, false
		}
		b.Charge = min(b.Charge, room)
	}
	l.Daily.spend(b.Charge, b.Made)
	l.Bookings = latest(append(l.Bookings, b), maxBookings)
	return b, true
}

// Pay replaces a booking's charge with what was spent. Doing so again changes nothing.
func (l *Ledger) Pay(comment int64, spent spec.USD) {
	i := l.booking(comment)
	if i < 0 {
		return
	}
	b := &l.Bookings[i]
	if l.Daily.Day == day(b.Made) {
		l.Daily.Spent = max(0, l.Daily.Spent.Plus(spent).Plus(-b.Charge))
	}
	b.Charge = spent
}

func (l Ledger) booking(comment int64) int {
	return slices.IndexFunc(l.Bookings, func(b Booking) bool { return b.Comment == comment })
}
