package spec

import (
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zone files

	"github.com/robfig/cron/v3"
)

// A Schedule is a five-field cron line, in UTC unless it has a time zone.
type Schedule struct {
	Cron     string `json:"cron"`
	Timezone string `json:"timezone,omitempty"`
}

var cronParser = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)

// NextSlot returns the first scheduled time that is later than after, or the zero time if there is none.
func (t Triggers) NextSlot(after time.Time) (next time.Time) {
	for _, s := range t.Schedule {
		if strings.Contains(s.Cron, "=") {
			continue // the parser would read a "TZ=" of its own, and can panic on one
		}
		line, err := cronParser.Parse(s.Cron)
		zone, zoneErr := time.LoadLocation(s.Timezone)
		if err != nil || zoneErr != nil {
			continue
		}
		if slot := nextIn(zone, line, after); !slot.IsZero() && (next.IsZero() || slot.Before(next)) {
			next = slot.UTC()
		}
	}
	return next
}

// nextIn evaluates a cron line on a zone's wall clock. The cron package would drop a time that daylight saving skips,
// and return twice one that it repeats.
func nextIn(zone *time.Location, line cron.Schedule, after time.Time) time.Time {
	for wall := line.Next(after.UTC().Add(offset(after, zone))); !wall.IsZero(); wall = line.Next(wall) {
		if slot := reached(wall, zone); slot.After(after) {
			return slot
		}
	}
	return time.Time{}
}

// reached returns when a zone's clocks first show wall, or jump over it.
func reached(wall time.Time, zone *time.Location) time.Time {
	const day = 24 * time.Hour
	early, late := offset(wall.Add(-day), zone), offset(wall.Add(day), zone)
	for _, o := range []time.Duration{early, late} {
		if at := wall.Add(-o); offset(at, zone) == o {
			return at
		}
	}
	jump, _ := wall.Add(-early).In(zone).ZoneBounds()
	return jump
}

func offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// LastSlot returns the latest scheduled time that is not after now, or the zero time.
func (t Triggers) LastSlot(now time.Time) (last time.Time) {
	// Cron can only be read forwards, so look back further and further.
	for back := time.Minute; last.IsZero() && back < 10*365*24*time.Hour; back *= 2 {
		for slot := t.NextSlot(now.Add(-back)); !slot.IsZero() && !slot.After(now); slot = t.NextSlot(slot) {
			last = slot
		}
	}
	return last
}

func (d *decoder) schedule(n *node) (s Schedule) {
	if n.kind != mapping {
		return Schedule{Cron: d.cron(n)}
	}
	known := d.object(n, "a schedule", []key{
		{"cron", func(n *node) { s.Cron = d.cron(n) }},
		{"timezone", func(n *node) { s.Timezone = d.timezone(n) }},
	})
	if known && !n.has("cron") {
		d.fail(n, "this schedule has no time; add `cron: \"17 3 * * *\"`")
	}
	return s
}

func (d *decoder) cron(n *node) string {
	return parsed(d, n, `a cron line of five fields that comes round, in quotes, such as "17 3 * * *"`, func(s string) (string, bool) {
		fields := strings.Fields(s)
		s = strings.Join(fields, " ")
		return s, len(fields) == 5 && !Triggers{Schedule: []Schedule{{Cron: s}}}.NextSlot(time.Unix(0, 0)).IsZero()
	})
}

func (d *decoder) timezone(n *node) string {
	return parsed(d, n, "an IANA time zone, such as Europe/Berlin", func(s string) (string, bool) {
		_, err := time.LoadLocation(s)
		return s, err == nil && s != "Local"
	})
}
