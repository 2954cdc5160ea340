// Package roster reads which tests a check ran, and compares two such lists.
package roster

import "io"

// Format is what a check declared about its output.
type Format string

// The formats of a check's output.
const (
	Plain Format = ""
	Go    Format = "go"
	TAP   Format = "tap"
)

type Reader struct{}
type Roster struct{}
type Failure struct{ Name, Output string }

func NewReader(f Format, scratch string) *Reader                  { return &Reader{} }
func (r *Reader) Write(p []byte) (int, error)                     { return len(p), nil }
func (r *Reader) Roster() (Roster, error)                         { return Roster{}, nil }
func ReadJUnit(files ...io.Reader) (Roster, error)                { return Roster{}, nil }
func (r Roster) Empty() bool                                      { return true }
func (r Roster) Counts() (passed, failed, skipped int)            { return }
func (r Roster) Failures() []Failure                              { return nil }
func (r Roster) Missing(baseline Roster) (names []string, n int)  { return }
func (r Roster) StillFails(baseline Roster) []string              { return nil }
func (r Roster) Broke(best Roster) []string                       { return nil }
func (r Roster) FailingBeyond(base Roster) []string               { return nil }
func (r Roster) RollCall(baseline Roster) (variable, flag string) { return }
func (r Roster) MarshalBinary() ([]byte, error)                   { return nil, nil }
func (r *Roster) UnmarshalBinary([]byte) error                    { return nil }
