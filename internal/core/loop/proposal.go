package loop

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// A Proposal is one delivery or draft in one of the loop's own pull requests. Proposals are remembered so
// that a loop neither pays for nor proposes work that a person has closed without merging.
type Proposal struct {
	Pull   int    `json:"pull"`
	Target string `json:"target"`
	// Title is the one that looptick gave the pull request, which a person may have changed since.
	Title string `json:"title,omitempty"`
	// Problem identifies how the checks came out before the work, and Patch the work.
	Problem string `json:"problem,omitempty"`
	Patch   string `json:"patch,omitempty"`
	// Declined says that the pull request is known to have been closed unmerged.
	Declined bool `json:"declined,omitempty"`
}

// A Closing is what people said on the loop's last pull request, which was closed unmerged.
type Closing struct {
	Pull     int              `json:"pull"`
	Comments []ClosingComment `json:"comments,omitempty"`
}

// A ClosingComment is one comment of a Closing. It is untrusted unless its author has write
// access.
type ClosingComment struct {
	By     string `json:"by"`
	Writer bool   `json:"writer,omitempty"`
	Text   string `json:"text"`
}

// Proposal describes the run's last push to its pull request.
func (s State) Proposal() Proposal {
	return Proposal{Pull: s.Pull.Number, Target: s.Origin.Target, Title: s.Pull.Title, Problem: s.Problem(), Patch: s.LastPush().Patch}
}

// Problem identifies how the checks fail on the starting commit. If none fails, the checks say
// nothing about the work, so the starting tree identifies the problem.
func (s State) Problem() string {
	if s.Baseline == nil {
		return ""
	}
	if s.Baseline.NoFailures() {
		return s.Base.Tree
	}
	var b strings.Builder
	for _, r := range s.Baseline.Failures() {
		fmt.Fprintf(&b, "%q %q %q\n", r.Name, r.Cause, r.Fingerprint)
	}
	return Digest(b.String())
}

// ProblemDeclined reports whether a person has closed, without merging, the loop's pull request
// for the same problem.
func (s State) ProblemDeclined() bool {
	return s.Baseline != nil && slices.ContainsFunc(s.Origin.Declined, func(p Proposal) bool { return p.Problem == s.Problem() })
}

// MayRepeatDeclined reports whether the run is about to deliver its work or ask for a
// review of it, and has first to compare it with work that was declined.
func (s State) MayRepeatDeclined() bool {
	if len(s.Origin.Declined) == 0 || s.Forced != nil || !s.Undelivered() || s.Best().Review != nil {
		return false
	}
	_, delivers := s.next().(Deliver)
	return delivers || s.workAwaitsPerson()
}

// RepeatsDeclined returns the run's ending if its work, which has that PatchID, was declined before.
func (s State) RepeatsDeclined(patch string) (Ended, bool) {
	return Ended{Phase: Stopped, Reason: ReasonDeclined}, slices.ContainsFunc(s.Origin.Declined, func(p Proposal) bool { return p.Patch == patch })
}

// PatchID identifies the change that a diff makes. It leaves out line numbers, context
// and the ids of blobs, so that it stays the same when the base branch moves on.
func PatchID(diff string) string {
	var b strings.Builder
	for line := range strings.Lines(diff) {
		if !strings.HasPrefix(line, " ") && !strings.HasPrefix(line, "@@") && !strings.HasPrefix(line, "index ") {
			b.WriteString(line)
		}
	}
	return Digest(b.String())
}

// Digest returns a short hash that identifies a text.
func Digest(text string) string { return fmt.Sprintf("%.10x", sha256.Sum256([]byte(text))) }
