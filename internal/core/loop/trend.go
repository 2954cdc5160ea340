package loop

// A Trend is the direction of a run's latest attempts.
type Trend string

// The trends.
const (
	Improving  Trend = "improving"
	Stagnant   Trend = "stagnant"
	Regressing Trend = "regressing"
)

// trendSpan is how many attempts make a trend.
const trendSpan = 3

// TrendOf returns the trend of outcomes, which are ordered oldest first. One discarded attempt is
// not enough to count as regressing.
func TrendOf(outcomes []Outcome) Trend {
	gains, losses := 0, 0
	for _, o := range latest(outcomes, trendSpan) {
		if o.Progress {
			gains++
		} else if o.Stall == Discarded {
			losses++
		}
	}
	switch {
	case gains > losses:
		return Improving
	case losses > max(gains, 1):
		return Regressing
	default:
		return Stagnant
	}
}

// Outcomes returns the outcomes of the run's attempts or, for a parent, of its children's.
func (s State) Outcomes() (outcomes []Outcome) {
	if s.Def.Supervises() {
		return s.Children.outcomes
	}
	for _, t := range s.Trials {
		if t.Verdict != nil && !t.Repeat() {
			outcomes = append(outcomes, t.Outcome)
		}
	}
	return outcomes
}

// Trend returns the run's trend.
func (s State) Trend() Trend { return TrendOf(s.Outcomes()) }

// leastAttempts is the fewest remaining attempts that a stagnant trend cuts a run down to.
const leastAttempts = 3

// AttemptsKept returns how many of the attempts that are left a revised plan keeps.
func (t Trend) AttemptsKept(left int) int {
	switch t {
	case Improving:
		return left
	case Regressing:
		return 0
	default:
		return min(left, max(left/2, leastAttempts))
	}
}

func latest[T any](list []T, most int) []T { return list[max(0, len(list)-most):] }
