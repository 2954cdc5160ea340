// Package verdict holds what the checks found out about a commit, and the rules that
// compare two such results. It knows nothing of runs, and does no I/O.
package verdict

import (
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
)

// A Verdict is what the guard and the checks found out about one commit.
type Verdict struct {
	// Breaches are the rules that the commit broke.
	Breaches []Breach `json:"breaches,omitempty"`
	// Setup is the setup command that failed, if one did. No check ran then.
	Setup   *Result  `json:"setup,omitempty"`
	Results []Result `json:"results,omitempty"` // in the definition's order
	// Restored are the changes to tests and harness that the second pass puts back.
	Restored []Breach `json:"restored,omitempty"`
	// Rewritten are the test files that the checks themselves modify when they run.
	Rewritten []string `json:"rewritten,omitempty"`
	Spend     Spend    `json:"spend,omitzero"` // on judges
	// Unjudged says that the verdict is incomplete, as no money was left to ask a judge.
	Unjudged bool `json:"unjudged,omitempty"`
	// Evidence is set once the local checks pass on the commit as it stands.
	Evidence *Evidence `json:"evidence,omitempty"`
	// Reached are hosts that setup and the checks reached on a commit that no agent wrote.
	Reached Hosts `json:"reached,omitempty"`
	// Items are what a campaign's each.run has printed. Breaker is the place in a batch, from 1, of the commit that this is about.
	Items   []string `json:"items,omitempty"`
	Breaker int      `json:"breaker,omitempty"`
}

// A Breach is a change, and the rule that it falls under.
type Breach struct {
	Path string `json:"path"`
	Rule string `json:"rule"`
}

// A Status is how one check came out.
type Status string

// The statuses of a check.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped" // not made on this commit, and so not passed
	Pending Status = "pending" // waiting for CI
	Asked   Status = "asked"   // waiting for a person
)

// A Result is one check's answer.
type Result struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Cause  string `json:"cause,omitempty"`  // in a few words, such as "exit 1"
	Output string `json:"output,omitempty"` // the useful part of a failure's output
	// Log is the id of the blob with the whole output, which is kept for the agent while the run is live.
	Log string `json:"log,omitempty"`
	// Fingerprint is equal for failures that differ only in times, addresses and
	// scratch paths. A silent failure has none.
	Fingerprint string        `json:"fingerprint,omitempty"`
	Took        spec.Duration `json:"took,omitempty"`
	Flaky       bool          `json:"flaky,omitempty"` // it failed, then passed on a re-run
	// Untouched marks a skipped check that passed when it was last made, and whose paths have not changed since.
	Untouched bool `json:"untouched,omitempty"`
	// Blocked are hosts that the sandbox kept from the check.
	Blocked Hosts `json:"blocked,omitempty"`
	// Flake is set on the starting commit, for a failure that does not come every time.
	Flake *Flake `json:"flake,omitempty"`
	// Original is true if the check passes on the commit, and this result is from the starting commit's tests.
	Original bool `json:"original,omitempty"`

	// Missing counts tests that ran on the starting commit, and were skipped or never reported.
	Missing int    `json:"missing,omitempty"`
	Tests   *Tests `json:"tests,omitempty"`
	// TestSet is the id of the blob that lists the tests which ran; Excused is the same for the base branch. The lists
	// can be large, so they are stored outside the log.
	TestSet  string    `json:"roster,omitempty"`
	Excused  string    `json:"excused,omitempty"`
	Samples  []float64 `json:"samples,omitempty"`
	Count    *int      `json:"count,omitempty"`
	Score    *float64  `json:"score,omitempty"`
	Pictures []Picture `json:"pictures,omitempty"` // that a judge saw
	CI       *CIRun    `json:"ci,omitempty"`
}

// LastPassed reports whether the check passed here or, if its paths spared it, when it was last made.
func (r Result) LastPassed() bool { return r.Status == Passed || r.Status == Skipped && r.Untouched }

// Tests sums up a check's report.
type Tests struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped,omitempty"`
	// Broke are the first few that passed on the best commit, and no longer do.
	Broke []string `json:"broke,omitempty"`
}

// A Picture is an image that is stored on the state branch.
type Picture struct {
	Name string `json:"name"`
	Blob string `json:"blob"`
}

// A CIRun identifies the workflow run that a `ci` check requested.
type CIRun struct {
	Commit string `json:"commit"`
	After  int64  `json:"after"` // runs up to this id were there before we asked
	Again  bool   `json:"again,omitempty"`
}

// GuardAndSetupOK reports whether the commit broke no rule, and setup worked.
func (v Verdict) GuardAndSetupOK() bool { return len(v.Breaches) == 0 && v.Setup == nil }

// Green reports whether every check was made and passed.
func (v Verdict) Green() bool { return v.PassedExceptManual() && v.Passed() == len(v.Results) }

// PassedExceptManual reports whether every check passed, except those waiting for a person.
func (v Verdict) PassedExceptManual() bool {
	return v.GuardAndSetupOK() && len(v.Results) > 0 && v.Passed()+len(v.with(Asked)) == len(v.Results)
}

// NoFailures reports whether every check that was made passed.
func (v Verdict) NoFailures() bool { return v.GuardAndSetupOK() && len(v.with(Failed)) == 0 }

// FailsOnlyOriginalTests reports whether only the second pass failed.
func (v Verdict) FailsOnlyOriginalTests() bool {
	failed := v.with(Failed)
	return v.GuardAndSetupOK() && len(failed) > 0 && !slices.ContainsFunc(failed, func(r Result) bool { return !r.Original })
}

// AnyFailsOriginalTests reports whether any check fails only with the starting commit's tests.
func (v Verdict) AnyFailsOriginalTests() bool {
	return slices.ContainsFunc(v.Results, func(r Result) bool { return r.Original })
}

// Passed counts the checks that passed.
func (v Verdict) Passed() int { return len(v.with(Passed)) }

// Untouched counts the checks that were skipped for their paths.
func (v Verdict) Untouched() int {
	return len(slices.DeleteFunc(v.with(Skipped), func(r Result) bool { return !r.Untouched }))
}

// Met returns how much of the goal a verdict finds met, from 0 to 1: the mean of
// its checks, where one that fails counts for its score or its share of passing tests.
func (v Verdict) Met() (met float64) {
	for _, r := range v.Results {
		switch {
		case r.LastPassed(), r.Status == Asked: // A skip must not rank a commit below one that ran the check.
			met++
		case r.Score != nil:
			met += *r.Score
		case r.Tests != nil && r.Tests.Failed > 0:
			met += float64(r.Tests.Passed) / float64(r.Tests.Passed+r.Tests.Failed)
		}
	}
	return float64(int(100*met/float64(max(len(v.Results), 1)))) / 100
}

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

// Logs returns the ids of the blobs with the checks' whole output.
func (v Verdict) Logs() (ids []string) {
	for _, r := range v.Results {
		if r.Log != "" {
			ids = append(ids, r.Log)
		}
	}
	return ids
}

// Pending returns the check that waits for CI, if one does.
func (v Verdict) Pending() (Result, bool) {
	if pending := v.with(Pending); len(pending) > 0 {
		return pending[0], true
	}
	return Result{}, false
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

// With returns v with r as its check's answer.
func (v Verdict) With(r Result) Verdict {
	v.Results = slices.Clone(v.Results)
	for i := range v.Results {
		if v.Results[i].Name == r.Name {
			v.Results[i] = r
		}
	}
	return v
}

// AllSkipped returns a verdict in which all of the definition's checks are skipped.
func AllSkipped(def spec.Definition) Verdict {
	var v Verdict
	for _, c := range def.Verify {
		v.Results = append(v.Results, Result{Name: c.Name, Status: Skipped})
	}
	return v
}

// Fingerprint identifies how the commit failed. It is "" when that cannot be told,
// since a silent check may be getting closer without showing it.
func (v Verdict) Fingerprint() string {
	var b strings.Builder
	for _, r := range v.Failures() {
		if r.Fingerprint == "" {
			return ""
		}
		b.WriteString(r.Name + "\x00" + r.Fingerprint + "\x00")
	}
	return b.String()
}

// OnlyMetricsFail reports whether a better metric is all that is left to do.
func (v Verdict) OnlyMetricsFail() bool {
	return !slices.ContainsFunc(v.Failures(), func(r Result) bool { return len(r.Samples) == 0 })
}

// Path returns where a picture lies in its run's folder.
func (p Picture) Path() string {
	return "pictures/" + p.Blob[:min(len(p.Blob), 12)] + "/" + path.Base(p.Name)
}
