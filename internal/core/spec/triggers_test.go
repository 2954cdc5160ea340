package spec

import (
	"testing"
	"time"
)

func TestSlots(t *testing.T) {
	const berlin, newYork = "Europe/Berlin", "America/New_York"
	for _, tt := range []struct {
		name            string
		schedule        []Schedule
		now, last, next string // in UTC
	}{
		{"daily", []Schedule{{Cron: "17 3 * * *"}}, "2030-06-10 12:00", "2030-06-10 03:17", "2030-06-11 03:17"},
		{"on the slot", []Schedule{{Cron: "17 3 * * *"}}, "2030-06-10 03:17", "2030-06-10 03:17", "2030-06-11 03:17"},
		{"every minute", []Schedule{{Cron: "* * * * *"}}, "2030-06-10 12:00", "2030-06-10 12:00", "2030-06-10 12:01"},
		{"leap day", []Schedule{{Cron: "0 0 29 2 *"}}, "2031-06-10 12:00", "2028-02-29 00:00", "2032-02-29 00:00"},
		{"two lines", []Schedule{{Cron: "0 20 * * *"}, {"0 9 * * *", berlin}}, "2030-06-10 12:00", "2030-06-10 07:00", "2030-06-10 20:00"},
		{"the zone's weekday", []Schedule{{"0 1 * * MON", "Asia/Kolkata"}}, "2030-06-10 12:00", "2030-06-09 19:30", "2030-06-16 19:30"},
		{"into summer time", []Schedule{{"0 9 * * *", berlin}}, "2030-03-30 12:00", "2030-03-30 08:00", "2030-03-31 07:00"},
		{"out of summer time", []Schedule{{"0 9 * * *", berlin}}, "2030-10-26 12:00", "2030-10-26 07:00", "2030-10-27 08:00"},
		// A time that the clocks skip comes when they jump.
		{"skipped, east", []Schedule{{"30 2 * * *", berlin}}, "2030-03-31 12:00", "2030-03-31 01:00", "2030-04-01 00:30"},
		{"skipped, west", []Schedule{{"30 2 * * *", newYork}}, "2030-03-10 06:59", "2030-03-09 07:30", "2030-03-10 07:00"},
		// One that they repeat comes once.
		{"repeated, east", []Schedule{{"30 2 * * *", berlin}}, "2030-10-27 01:15", "2030-10-27 00:30", "2030-10-28 01:30"},
		{"repeated, west", []Schedule{{"30 1 * * *", newYork}}, "2030-11-03 12:00", "2030-11-03 05:30", "2030-11-04 06:30"},
		{"no schedule", nil, "2030-06-10 12:00", "0001-01-01 00:00", "0001-01-01 00:00"},
	} {
		const layout = "2006-01-02 15:04"
		now, err := time.Parse(layout, tt.now)
		if err != nil {
			t.Fatal(err)
		}
		on, now := Triggers{Schedule: tt.schedule}, now.In(time.FixedZone("the runner's", -3*3600))
		if last, next := on.LastSlot(now).Format(layout), on.NextSlot(now).Format(layout); last != tt.last || next != tt.next {
			t.Errorf("%s: the slots are %s and %s, want %s and %s", tt.name, last, next, tt.last, tt.next)
		}
	}
}
