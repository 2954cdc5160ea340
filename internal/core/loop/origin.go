package loop

import "cmp"

// Origin says who or what started a run, and where its result belongs.
type Origin struct {
	By      string  `json:"by,omitempty"`
	Comment int64   `json:"comment,omitempty"`
	Trigger Trigger `json:"trigger,omitzero"`
	// Queued says that the trigger came while the loop's previous run was live.
	Queued bool `json:"queued,omitempty"`

	// PR and Branch are the pull request and its head branch. Without Branch, as when
	// that is the default branch, the result goes to a branch of looptick's own.
	PR     int    `json:"pr,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Target is the branch that the result is to be merged into. It is empty for
	// a run that was started from the command line.
	Target string `json:"target,omitempty"`
	// Aside says that Target is not the default branch.
	Aside bool `json:"aside,omitempty"`
	// Upstream is the base branch's commit, for checks that tolerate its failures.
	Upstream string `json:"upstream,omitempty"`

	// Verified is the starting commit, if an earlier run has given it a success
	// status. That status stays unless the checks now fail there.
	Verified string `json:"verified,omitempty"`
	// Declined is the loop's work that people have closed unmerged, and Closing what they said.
	Declined []Proposal `json:"declined,omitempty"`
	Closing  *Closing   `json:"closing,omitempty"`

	// Issue is the one that the run is to resolve, with its text as it stood at
	// the start. Anyone may have written that.
	Issue int    `json:"issue,omitempty"`
	Title string `json:"title,omitempty"`
	Text  string `json:"text,omitempty"`

	// Name is the definition that was asked for, if one was, and Typed says that a
	// person's goal replaced the definition's.
	Name  string `json:"name,omitempty"`
	Typed bool   `json:"typed,omitempty"`
	// Inputs says that a step's inputs are part of the definition.
	Inputs bool `json:"inputs,omitempty"`
	// Workflow is the file that is dispatched for the next tick. It is empty for
	// a run that was started from the command line.
	Workflow string `json:"workflow,omitempty"`
	// App says that the GitHub App started the run.
	App bool `json:"app,omitempty"`
	// Keep says that the run keeps its pull request mergeable until that closes.
	Keep bool `json:"keep,omitempty"`
	// Task is set if a failure of CI or a review started a run that does not keep.
	Task *Task `json:"task,omitempty"`
	// Fixes is what the loop's earlier runs have done about the failure in Task.
	Fixes Fixes `json:"fixes,omitzero"`
	// Sample is how many items a campaign is to try, or 0 for all. Afresh has it take up those of earlier runs too.
	Sample int  `json:"sample,omitempty"`
	Afresh bool `json:"afresh,omitempty"`
	// Parent is set in a child.
	Parent *Parent `json:"parent,omitempty"`
}

// Thread returns the pull request or issue that has the run's comment, or 0.
func (o Origin) Thread() int { return cmp.Or(o.PR, o.Issue) }

// Follows returns the branch whose head the run works on, or "".
func (o Origin) Follows() string { return cmp.Or(o.Branch, o.Target) }

// Again returns the origin of a run that replaces this one.
func (o Origin) Again(by string, comment int64) Origin {
	o.By, o.Comment, o.Trigger, o.Upstream = by, comment, Trigger{}, ""
	o.Sample, o.Afresh = 0, false
	o.Queued, o.Verified, o.Declined, o.Closing = false, "", nil, nil
	return o
}
