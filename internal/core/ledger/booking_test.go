package ledger_test

import (
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/ledger"
	"github.com/looptick/looptick/internal/core/loop"
)

func TestBookingsKeepToTheDay(t *testing.T) {
	now := time.Date(2026, 3, 1, 23, 0, 0, 0, time.UTC)
	l := ledger.Ledger{Daily: ledger.Daily{Cap: loop.Cap{Amount: 3}}}
	book := func(comment int64, charge float64, spent float64) {
		t.Helper()
		b, room := l.Book(ledger.Booking{Comment: comment, Made: now, Charge: 2})
		if room != (charge > 0) || float64(b.Charge) != charge || float64(l.Daily.SpentOn(now)) != spent {
			t.Fatalf("comment %d was charged %s, and the day %s", comment, b.Charge, l.Daily.SpentOn(now))
		}
	}
	book(1, 2, 2)
	book(1, 2, 2)
	book(2, 1, 3)
	book(3, 0, 3)
	l.Pay(1, 0.5)
	l.Pay(1, 0.5)
	book(3, 1.5, 3)
	now = now.Add(2 * time.Hour)
	book(4, 2, 2)
	l.Pay(3, 0) // yesterday's refund is not today's money
	book(5, 1, 3)
}
