package loop

import "time"

// MayConclude reports whether something may follow for a run without any work: CI
// has answered, there is money again, or a wait is over.
func (s State) MayConclude(now time.Time) bool {
	if _, pending := s.Pending(); pending {
		return true
	}
	if s.Resting() {
		return s.Ending == nil && s.Due(now)
	}
	return s.Lease == nil && s.Deferred != nil
}
