package loop

import "time"

// Alarm returns when a wait, a lease or a claim of the run's next runs out, or the zero time.
func (s State) Alarm(now time.Time) (alarm time.Time) {
	times := []time.Time{s.Waiting(now).Until, s.Arming().Deadline}
	if s.Lease != nil {
		times = append(times, s.Lease.Deadline)
	}
	if claim := s.Sticky.Claim; claim != nil {
		times = append(times, claim.Deadline)
	}
	if claim := s.Issue.Claim; claim != nil {
		times = append(times, claim.Deadline)
	}
	return Soonest(now, times...)
}

// Soonest returns the first of the times that are after now, or the zero time.
func Soonest(now time.Time, times ...time.Time) (first time.Time) {
	for _, t := range times {
		if t.After(now) && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
