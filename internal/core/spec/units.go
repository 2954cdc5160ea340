package spec

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// USD is an amount of money in US dollars.
type USD float64

// Plus adds to the nearest millionth of a dollar, so that ten charges of $0.10
// spend a limit of $1 exactly.
func (u USD) Plus(v USD) USD { return USD(math.Round(float64(u+v)*1e6) / 1e6) }

// String shows cents, and more digits where cents would hide the amount.
func (u USD) String() string {
	if u > 0 && u < 0.01 {
		return "$" + strconv.FormatFloat(float64(max(u.Plus(0), 1e-6)), 'f', -1, 64)
	}
	return fmt.Sprintf("$%.2f", float64(u))
}

// A Duration is a time.Duration that is written and stored as "1h30m".
type Duration time.Duration

// Std returns d as the standard library's type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// String leaves out trailing zero units: "30m", not "30m0s".
func (d Duration) String() string {
	s := d.Std().String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// Rounded rounds d to milliseconds, seconds or minutes, depending on its size.
func (d Duration) Rounded() Duration {
	if d.Std() < time.Second {
		return Duration(d.Std().Round(time.Millisecond))
	}
	if d.Std() > time.Hour {
		return Duration(d.Std().Round(time.Minute))
	}
	return Duration(d.Std().Round(time.Second))
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads Go's notation, and whole days such as "7d".
func (d *Duration) UnmarshalText(text []byte) error {
	s := strings.ToLower(strings.ReplaceAll(string(text), " ", ""))
	if count, ok := strings.CutSuffix(s, "d"); ok {
		days, err := strconv.ParseUint(count, 10, 16)
		*d = Duration(time.Duration(days) * 24 * time.Hour)
		return err
	}
	v, err := time.ParseDuration(s)
	*d = Duration(v)
	return err
}
