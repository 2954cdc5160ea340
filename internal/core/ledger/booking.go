package ledger

import (
	"slices"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
)

// A Booking is the right to ask a model on behalf of one comment. It is charged
// in full beforehand, so a process that is killed has still paid.
type Booking struct {
	Comment int64       `json:"comment"`
	Holder  loop.Holder `json:"holder"`
	Made    time.Time   `json:"made"`
	Charge  spec.USD    `json:"usd"`
}

// maxBookings need only outlast the time between a booking and its reply.
const maxBookings = 50

// Book records b, with as much of its charge as the day has room for. It returns
// the comment's booking, which is an earlier one if there was one, and false if
// there is no room.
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
