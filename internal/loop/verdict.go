package loop

import (
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/spec"
)

// A Verdict is what the runtime found out about one commit.
type Verdict struct {
	// Breaches are the rules that the diff broke. No check runs on such a commit.
	Breaches []Breach `json:"breaches,omitempty"`
	// Setup is the setup command that failed, if one did. No check ran then either.
	Setup   *Result  `json:"setup,omitempty"`
	Results []Result `json:"results,omitempty"` // in the definition's order
}

// A Breach is a change that no attempt may make.
type Breach struct {
	Path string `json:"path"`
	Rule string `json:"rule"`
}

// A Status is how one check came out.
type Status string

// The statuses of a check.
const (
	Passed Status = "passed"
	Failed Status = "failed"
)

// A Result is one check's answer.
type Result struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Cause  string `json:"cause,omitempty"`  // in a few words, such as "exit 1"
	Output string `json:"output,omitempty"` // the useful part of a failure's output
	// Fingerprint is equal for failures that differ only in times, addresses and
	// scratch paths. A silent failure has none.
	Fingerprint string        `json:"fingerprint,omitempty"`
	Took        spec.Duration `json:"took,omitempty"`
	Flaky       bool          `json:"flaky,omitempty"` // it failed, then passed on a re-run
}

// Sound reports whether the commit got as far as the checks.
func (v Verdict) Sound() bool { return len(v.Breaches) == 0 && v.Setup == nil }

// Green reports whether every check ran and passed.
func (v Verdict) Green() bool {
	return v.Sound() && len(v.Results) > 0 && v.Passed() == len(v.Results)
}

// Passed counts the checks that passed.
func (v Verdict) Passed() int { return len(v.with(Passed)) }

// Failures returns what failed: setup, or else checks.
func (v Verdict) Failures() []Result {
	if v.Setup != nil {
		return []Result{*v.Setup}
	}
	return v.with(Failed)
}

func (v Verdict) with(status Status) []Result {
	return slices.DeleteFunc(slices.Clone(v.Results), func(r Result) bool { return r.Status != status })
}

// Result returns the answer of the named check, or the zero Result.
func (v Verdict) Result(name string) Result {
	for _, r := range v.Results {
		if r.Name == name {
			return r
		}
	}
	return Result{}
}

// WorseThan reports whether r fails where the same check passed before.
func (r Result) WorseThan(before Result) bool { return before.Status == Passed && r.Status == Failed }

func (v Verdict) worseThan(best Verdict) []string {
	var names []string
	for _, r := range v.Results {
		if r.WorseThan(best.Result(r.Name)) {
			names = append(names, r.Name)
		}
	}
	return names
}

// failure identifies how the commit failed. It is "" when that cannot be told,
// since a silent check may be getting closer without showing it.
func (v Verdict) failure() string {
	var b strings.Builder
	for _, r := range v.Failures() {
		if r.Fingerprint == "" {
			return ""
		}
		b.WriteString(r.Name + "\x00" + r.Fingerprint + "\x00")
	}
	return b.String()
}
