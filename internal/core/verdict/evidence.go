package verdict

import "slices"

// A Grade says how much it means that the checks pass.
type Grade string

// The grades.
const (
	Proven   Grade = "proven"   // something failed before the change and passes after it, and the change is the cause
	Unproven Grade = "unproven" // nothing shows that the checks depend on the change
	Doubtful Grade = "doubtful" // the checks may pass because they were weakened, or by luck
)

// Evidence is what the probes found out about a commit that passes. Each list holds only its first few entries.
type Evidence struct {
	Grade Grade `json:"grade"`
	// Fixed are the tests, or else the checks, that fail on the starting commit and pass now.
	Fixed []string `json:"fixed,omitempty"`
	// Added are the new or changed tests, or else their files, that fail on the starting code.
	Added []string `json:"added,omitempty"`
	// Untested are the files and hunks that can be taken away with every check still passing.
	Untested []string `json:"untested,omitempty"`
	// Allowed are the tests that the commit changes, and that `allow` exempts from the guard.
	Allowed []string `json:"allowed,omitempty"`
	Doubts  []Doubt  `json:"doubts,omitempty"`
	// Notes are sentences on what else was seen, and on what was not probed.
	Notes []string `json:"notes,omitempty"`
	// Runs counts the probes' runs of the checks.
	Runs int `json:"runs,omitempty"`
}

// A Doubt is a reason why passing checks may mean nothing. Only a person can clear one.
type Doubt struct {
	Kind  DoubtKind `json:"kind"`
	Paths []string  `json:"paths"`
	// Text is a sentence, in which "these files" are Paths.
	Text string `json:"text"`
}

// A DoubtKind says which probe raised a doubt.
type DoubtKind string

// The kinds of doubt.
const (
	ChangedTests  DoubtKind = "changed-tests" // the tests now demand something else
	Settings      DoubtKind = "settings"      // a check depends on a change to what configures, feeds or stands in for it
	Unread        DoubtKind = "unread"        // a check no longer reads source that it read before
	Luck          DoubtKind = "flaky"         // a check does not give the same answer each time
	DroppedChange DoubtKind = "dropped"       // a merge lacks a change of one of its sides
	BrokenRule    DoubtKind = "rule"          // someone else's change breaks a rule of the guard
)

// Doubted returns v with one more doubt, which makes it doubtful.
func (v Verdict) Doubted(d Doubt) Verdict {
	var e Evidence
	if v.Evidence != nil {
		e = *v.Evidence
	}
	d.Paths = append([]string{}, d.Paths...) // Programs are promised a list, never null.
	e.Grade, e.Doubts = Doubtful, append(slices.Clip(e.Doubts), d)
	v.Evidence = &e
	return v
}

// Grade returns the grade of the evidence, or "" if there is none.
func (v Verdict) Grade() Grade {
	if v.Evidence == nil {
		return ""
	}
	return v.Evidence.Grade
}

// AsDoubt returns the doubt that a breach raises in a change that is no agent's attempt.
func (b Breach) AsDoubt() Doubt {
	return Doubt{Kind: BrokenRule, Paths: []string{b.Path}, Text: "This file " + b.Rule + "."}
}
