package foreign

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
)

// LongestTime is the most that max_time may be.
const LongestTime = 7 * 24 * time.Hour

// Stop holds the conditions of which any one stops a loop.
type Stop struct {
	Any []Condition `json:"any" jsonschema:"Any one of these stops the loop."`
}

// A StopType is a kind of Condition.
type StopType string

// The kinds of Condition.
const (
	MaxIter      StopType = "max_iter"
	MaxTime      StopType = "max_time"
	MaxCost      StopType = "max_cost"
	VerifierPass StopType = "verifier_pass"
)

// A Condition is one reason to stop.
type Condition struct {
	Type  StopType `json:"type"`
	Value Amount   `json:"value,omitempty" jsonschema:"For max_iter a number of actions, for max_cost US dollars, and for max_time a text such as 30s, 5m or 1h."`
	Count *int     `json:"count,omitempty" jsonschema:"For verifier_pass: how many passes. 1 by default."`
}

// An Amount is a number, or a text such as "5m".
type Amount string

// UnmarshalJSON implements json.Unmarshaler. Validated says what is wrong with any other value.
func (a *Amount) UnmarshalJSON(data []byte) error {
	text := string(data)
	_ = json.Unmarshal(data, &text)
	*a = Amount(strings.TrimSpace(text))
	return nil
}

// MarshalJSON implements json.Marshaler.
func (a Amount) MarshalJSON() ([]byte, error) {
	if n := a.number(); n > 0 {
		return json.Marshal(n)
	}
	return json.Marshal(string(a))
}

// number returns 0 unless a is a positive number of at most MaxInt32.
func (a Amount) number() float64 {
	if n, err := strconv.ParseFloat(string(a), 64); err == nil && n > 0 && n <= math.MaxInt32 {
		return n
	}
	return 0
}

// duration returns 0 unless a is a duration of at most LongestTime.
func (a Amount) duration() time.Duration {
	var d spec.Duration
	if err := d.UnmarshalText([]byte(a)); err != nil || d < 0 || d.Std() > LongestTime {
		return 0
	}
	return d.Std()
}

// validate fills in the defaults, and returns the first problem, or "".
func (s *Condition) validate() (problem string) {
	switch n := s.Value.number(); {
	case !slices.Contains([]StopType{MaxIter, MaxTime, MaxCost, VerifierPass}, s.Type):
		return fmt.Sprintf("type is %q, and must be max_iter, max_time, max_cost or verifier_pass", spec.Headline(string(s.Type), 40))
	case s.Type == VerifierPass:
		if s.Count = cmp.Or(s.Count, new(1)); *s.Count < 1 || s.Value != "" {
			return "verifier_pass takes a count above 0, and no value"
		}
	case s.Count != nil:
		return string(s.Type) + " takes a value, not a count"
	case s.Type == MaxIter && (n == 0 || n != math.Trunc(n)):
		return "max_iter needs a value that is a whole number above 0"
	case s.Type == MaxCost && n == 0:
		return "max_cost needs a value above 0, in US dollars"
	case s.Type == MaxTime && s.Value.duration() == 0:
		return `max_time needs a value such as "30s", "5m" or "1h", above 0 and at most 7 days`
	}
	return ""
}

// Bounds are the tightest condition of each kind, and 0 where there is none.
type Bounds struct {
	Iterations, Passes int
	Time               time.Duration
	Cost               spec.USD
}

// Bounds sums up valid conditions.
func (s Stop) Bounds() (b Bounds) {
	for _, c := range s.Any {
		switch c.Type {
		case MaxIter:
			b.Iterations = tighter(b.Iterations, int(c.Value.number()))
		case MaxTime:
			b.Time = tighter(b.Time, c.Value.duration())
		case MaxCost:
			b.Cost = tighter(b.Cost, spec.USD(c.Value.number()))
		case VerifierPass:
			b.Passes = tighter(b.Passes, *c.Count)
		}
	}
	return b
}

func tighter[T int | time.Duration | spec.USD](had, has T) T { return min(cmp.Or(had, has), has) }

// Stop returns the conditions that b sums up.
func (b Bounds) Stop() (s Stop) {
	if b.Passes > 0 {
		s.Any = append(s.Any, Condition{Type: VerifierPass, Count: &b.Passes})
	}
	if b.Iterations > 0 {
		s.Any = append(s.Any, Condition{Type: MaxIter, Value: Amount(strconv.Itoa(b.Iterations))})
	}
	if b.Time > 0 {
		s.Any = append(s.Any, Condition{Type: MaxTime, Value: Amount(spec.Duration(b.Time).String())})
	}
	if b.Cost > 0 {
		s.Any = append(s.Any, Condition{Type: MaxCost, Value: Amount(fmt.Sprint(float64(b.Cost)))})
	}
	return s
}
