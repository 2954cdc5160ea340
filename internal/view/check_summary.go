package view

import "github.com/looptick/looptick/internal/core/verdict"

// A ChangeSummary is a Check as programs read it.
type ChangeSummary struct {
	OK         bool             `json:"ok"`
	Message    string           `json:"message"`
	Base       string           `json:"base"`
	Commit     string           `json:"commit"`
	Checks     []CheckSummary   `json:"checks"`
	NotChecked []string         `json:"not_checked"`
	Evidence   *EvidenceSummary `json:"evidence,omitempty"`
}

// Summary returns what `looptick check --json` prints.
func (c Check) Summary() ChangeSummary {
	sum := ChangeSummary{OK: c.OK(), Message: c.title() + ".", Base: c.Base, Commit: c.Commit, Checks: []CheckSummary{}, NotChecked: c.notChecked()}
	for _, r := range c.Verdict.Results {
		if r.Original {
			r = verdict.Result{Name: r.Name, Status: verdict.Passed} // The result is that of the base's tests.
		}
		sum.Checks = append(sum.Checks, summarizeCheck(r))
	}
	if c.Passed() {
		sum.Evidence = SummarizeEvidence(c.Verdict)
	}
	return sum
}
