package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A Need is what a webhook asks of the App.
type Need int

// These are the needs of a webhook.
const (
	Nothing          Need = iota
	Reconcile             // The state branch already says all that the webhook does.
	HandleEvent           // The event goes to the Handler.
	ListRepositories      // An installation or its repositories have changed.
)

// A Delivery is a webhook, as far as it can be read without asking GitHub.
type Delivery struct {
	Need         Need
	Event        intake.Event // Event is used if Need is HandleEvent.
	Installation int64
	Repository   int64
	Name         string // OWNER/NAME
	// OtherBranch is the branch of a push, unless that is the default branch.
	OtherBranch string
}

var (
	inventoryEvents = []string{"installation", "installation_repositories"}
	fullName        = lazyregexp.MustCompile(`^[\w-][\w.-]*/[\w.-]+$`)
)

// ReadDelivery returns what the webhook of that name asks of the App.
func ReadDelivery(name string, data []byte) (d Delivery, err error) {
	envelope, err := intake.ReadEnvelope(name, data)
	if err != nil {
		return d, err
	}
	if envelope.Event == nil {
		if !json.Valid(data) {
			return d, errors.New("the body is not JSON")
		}
		if slices.Contains(inventoryEvents, name) {
			d.Need = ListRepositories
		}
		return d, nil
	}
	d = Delivery{Event: envelope.Event, Installation: envelope.Installation, Repository: envelope.Repository, Name: envelope.FullName}
	switch e := d.Event.(type) {
	case intake.Comment, intake.Closed, intake.Approved, intake.MergeQueued:
		d.Need = HandleEvent
	case intake.PullChanged:
		if e.Matters || e.NewHead.Commit != "" {
			d.Need = HandleEvent
		}
	case intake.Pushed:
		if d.Need = HandleEvent; e.Branch != envelope.DefaultBranch {
			d.OtherBranch = e.Branch
		}
	case intake.IssueChanged:
		if e.Action == "labeled" {
			d.Need = HandleEvent
		}
	case intake.StateChanged:
		d.Need = Reconcile
	case intake.WorkflowEnded:
		if !e.Ours && e.Matters() {
			d.Need = HandleEvent
		} else if e.Ours || e.Died {
			d.Need = Reconcile
		}
	}
	if d.Need != Nothing && (d.Installation <= 0 || d.Repository <= 0 || !fullName.MatchString(d.Name)) {
		return Delivery{}, fmt.Errorf("the %s event names no installation and repository; only a GitHub App's webhooks do", name)
	}
	return d, nil
}

// A Recovery is the way to make up for a webhook that may not have been handled.
type Recovery int

// These are the ways to recover.
const (
	NoRecovery Recovery = iota // The webhook needed no action.
	ByReconcile
	BySweep
	// ByComment is a sweep too, unless the comment is from before the App's cursor.
	ByComment
	// ByPayload fetches the webhook again, because a trigger leaves no other trace.
	ByPayload
	// ByQueue is ByPayload for a merge queue, which matters whatever the loops are.
	ByQueue
)

// RecoveryFor chooses from the event and the action, because GitHub's list of deliveries has no
// payloads.
func RecoveryFor(event, action string) Recovery {
	switch event + " " + action {
	case "workflow_run completed":
		return ByReconcile
	case "issues closed", "pull_request closed", "pull_request ready_for_review", "pull_request_review submitted",
		"pull_request opened", "pull_request reopened", "pull_request labeled", "pull_request_review_comment created":
		return BySweep
	case "issue_comment created":
		return ByComment
	case "push ", "issues labeled":
		return ByPayload
	case "merge_group checks_requested":
		return ByQueue
	default:
		return NoRecovery
	}
}
