package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// These bound a report's list of failures. The history has them all.
const (
	reportCauses = 10
	reportItems  = 10
)

func progressOf(s loop.State) string {
	n := s.Items()
	text := fmt.Sprintf("%d of %s done", n.Done, Count(n.Total, "item"))
	if green := s.Campaign.Green; green > 0 {
		text += fmt.Sprintf(" (%d needed no change)", green)
	}
	if n.Failed > 0 {
		text += fmt.Sprintf(", %d failed", n.Failed)
	}
	if finished := len(s.Finished()); finished > 0 && s.Live() {
		text += fmt.Sprintf(", %d waiting for a batch", finished)
	}
	return text
}

// AtWork names the items that a campaign is working on.
func AtWork(s loop.State) string {
	var names []string
	for _, child := range s.Working() {
		names = append(names, spec.Headline(child.Item.Name, 40))
	}
	return "working on " + cmp.Or(strings.Join(names, ", "), "the next items")
}

// campaignTitle is Title for a campaign, or "" where that of any run fits.
func campaignTitle(s loop.State, now time.Time) string {
	switch wait := s.Waiting(now).For; {
	case s.Reason() == loop.ReasonSample:
		return "The sample has ended: " + progressOf(s)
	case s.Phase() == loop.Done && s.Items().Total == 0:
		return "Done: there are no new items"
	case s.Phase() == loop.Done:
		return "Done: " + progressOf(s)
	case s.Ending != nil, s.PausedBy != "", wait == loop.ForBackOff, s.Stranded(now):
		return ""
	case !s.Campaign.HasListed():
		return "Listing the items"
	case wait == loop.ForMerge:
		return "Waiting for a pull request to be merged: " + progressOf(s)
	default:
		return "At work: " + progressOf(s)
	}
}

// campaignWhy is why for a campaign, or "" where that of any run fits.
func (code style) campaignWhy(s loop.State, now time.Time) string {
	n := s.Items()
	switch s.Reason() {
	case loop.ReasonItems:
		return fmt.Sprintf("%d of %s failed. The others are done.", n.Failed, Count(n.Total, "item"))
	case loop.ReasonPilot:
		return fmt.Sprintf("The first %d items have failed, or %d in a row, so %s not started. Change the definition, or give guidance.", loop.PilotSize, loop.MaxInARow, are(n.Waiting, "item"))
	case loop.ReasonBranchFails:
		return fmt.Sprintf("%d items in a row passed their checks, but fail them on %s with no other item's work. Fix the branch, and continue.", loop.PilotSize, code(Short(s.Base.SHA)))
	case loop.ReasonCost:
		return fmt.Sprintf("What is left of %s (%s) would not pay for another item, and %s left.", s.CampaignCost(), code("each.cost"), are(n.Waiting, "item"))
	case loop.ReasonSample:
		return fmt.Sprintf("%s left, for a run without a sample.", are(n.Waiting, "item"))
	case loop.ReasonVerified:
		return "Each item's checks pass on its own commit, and again with the others in its batch."
	case loop.ReasonAlreadyGreen:
		if n.Total == 0 && !s.Campaign.KnowsItems() {
			return code("each") + " lists nothing."
		} else if n.Total == 0 {
			return fmt.Sprintf("%s lists none that an earlier run has not dealt with. %s takes up all that it lists.", code("each"), code.quoted()("retry"))
		}
		return "The checks of each item pass as it is, so nothing was changed."
	case loop.ReasonCancelled:
		return fmt.Sprintf("Cancelled by %s. What has been delivered stays.", code(cmp.Or(s.Ending.By, "a person"))) + undelivered(s)
	case loop.ReasonDismissed:
		return fmt.Sprintf("Its issue was closed by %s. What has been delivered stays.", code(cmp.Or(s.Ending.By, "a person"))) + undelivered(s)
	case "":
		switch s.Waiting(now).For {
		case loop.ForMerge:
			return fmt.Sprintf("%s open (%s). The campaign carries on when one is merged or closed.", are(len(s.OpenBatches()), "pull request"), code("each.open"))
		case loop.ForChildren, "":
			return fmt.Sprintf("Each item has a run of its own. Finished ones are verified together, and delivered %d at a time.", s.Def.Each.Batch)
		default:
			return ""
		}
	default:
		return ""
	}
}

// undelivered is the sentence on the finished items that a cancellation leaves behind, if there are any.
func undelivered(s loop.State) string {
	if n := len(s.Finished()); n > 0 {
		return fmt.Sprintf(" %s finished but not delivered, and a later run would do that work again.", are(n, "item"))
	}
	return ""
}

func are(n int, noun string) string {
	if n == 1 {
		return "1 " + noun + " is"
	}
	return Count(n, noun) + " are"
}

func campaignSpent(s loop.State) string {
	text := fmt.Sprintf("%s · %s of %s", Count(s.Attempts, "attempt"), Cost(s.Spent()), s.CampaignCost())
	if s.Spend.Unknown > 0 {
		text = fmt.Sprintf("%s · cost %s, limit %s", Count(s.Attempts, "attempt"), Cost(s.Spent()), s.CampaignCost())
	}
	if expected, known := s.ExpectedCost(); known {
		text += fmt.Sprintf(" · about %s expected for all items", expected)
	} else if s.Reason() == loop.ReasonSample && !s.Spend.Known() {
		text += " · no total can be expected, as the agent reports no cost"
	}
	return text + " · " + s.Worked.Rounded().String() + " of work"
}

// A FailureGroup is the items that failed for one cause.
type FailureGroup struct {
	Reason loop.Reason   `json:"reason"`
	Check  string        `json:"check,omitempty"`
	Items  []ItemFailure `json:"items"`
}

// An ItemFailure names an item, and the loop that has its run.
type ItemFailure struct {
	Item string `json:"item"`
	ID   string `json:"id"`
}

// failureGroups returns a campaign's failures by their cause, the commonest first.
func failureGroups(s loop.State) (groups []FailureGroup) {
	for _, f := range s.Campaign.Failed {
		i := slices.IndexFunc(groups, func(g FailureGroup) bool { return g.Reason == f.Reason && g.Check == f.Check })
		if i < 0 {
			i, groups = len(groups), append(groups, FailureGroup{Reason: f.Reason, Check: f.Check})
		}
		groups[i].Items = append(groups[i].Items, ItemFailure{f.Name, s.AddressOf(f.Child).ID})
	}
	slices.SortStableFunc(groups, func(a, b FailureGroup) int { return len(b.Items) - len(a.Items) })
	return groups
}

// failures lists a campaign's failures, up to so many causes and items of each.
func (code style) failures(s loop.State, causes, items int) string {
	var b strings.Builder
	groups := failureGroups(s)
	for _, g := range groups[:min(len(groups), causes)] {
		fmt.Fprintf(&b, "- %s: %s", Count(len(g.Items), "item"), reasons[g.Reason])
		if g.Check != "" && g.Reason != loop.ReasonDoubtful {
			fmt.Fprintf(&b, ", and %s fails", code.quoted()(spec.Headline(g.Check, 80)))
		}
		for _, f := range g.Items[:min(len(g.Items), items)] {
			fmt.Fprintf(&b, "\n  - %s (%s)", code(spec.Headline(f.Item, 120)), code(f.ID))
		}
		if more := len(g.Items) - items; more > 0 {
			fmt.Fprintf(&b, "\n  - and %d more", more)
		}
		b.WriteString("\n")
	}
	if more := len(groups) - causes; more > 0 {
		fmt.Fprintf(&b, "- and %s\n", Count(more, "more cause"))
	}
	return b.String()
}

// batches lists the latest batches that a campaign has delivered, or on GitHub those that are still open.
func (r Reader) batches(code style, s loop.State) string {
	var b strings.Builder
	all := s.Campaign.Delivered
	if s.Origin.Workflow != "" {
		if closed := slices.DeleteFunc(slices.Clone(all), func(p loop.Pushed) bool { return !p.Closed }); len(closed) > 0 {
			fmt.Fprintf(&b, "- %s merged or closed\n", Count(len(closed), "pull request"))
		}
		all = s.OpenBatches()
	}
	if earlier := len(all) - spec.MaxOpen; earlier > 0 {
		fmt.Fprintf(&b, "- %d earlier\n", earlier)
		all = all[earlier:]
	}
	for _, p := range all {
		switch {
		case p.Number != 0:
			fmt.Fprintf(&b, "- #%d, with %s\n", p.Number, Count(len(p.Entries), "item"))
		case p.Refused != "" && r.Repository != "":
			fmt.Fprintf(&b, "- [%s](%s/compare/%s?expand=1), with no pull request: %s. Delete the branch once it is merged.\n", code(p.Branch), r.Repository, p.Branch, markdown.Sentence(p.Refused, 300))
		default:
			fmt.Fprintf(&b, "- %s, with %s\n", code(r.ref(p.Branch)), Count(len(p.Entries), "item"))
		}
	}
	return b.String()
}

// titled returns a body under its title, or "" if it is empty.
func titled(title, body string) string {
	if body == "" {
		return ""
	}
	return title + "\n" + body
}

// campaign is the part of a campaign's report that shows its items.
func (r Reader) campaign(s loop.State) string {
	code, n := style(markdown.Code), s.Items()
	var chart strings.Builder
	for _, slice := range []struct {
		name  string
		count int
	}{{"Delivered", n.Done - s.Campaign.Green}, {"Needed no change", s.Campaign.Green}, {"Failed", n.Failed}, {"Waiting", n.Waiting}} {
		if slice.count > 0 {
			fmt.Fprintf(&chart, "    %q : %d\n", slice.name, slice.count)
		}
	}
	pie := ""
	if n.Total > 0 {
		pie = "```mermaid\npie showData\n" + chart.String() + "```"
	}
	goal := goalLine(s)
	if s.Def.Goal == spec.IssueGoal {
		goal = "**Goal:** resolve each issue that " + code(s.Def.Each.Issues) + " finds"
	}
	return paragraphs(goal, pie, titled("**Delivered:**\n", r.batches(code, s)), titled("**Failed:**\n", code.failures(s, reportCauses, reportItems)), Failures(s.BestVerdict(), reportEvidence))
}

// campaignText is campaign for a terminal.
func (r Reader) campaignText(s loop.State) string {
	return paragraphs(titled("Delivered:", r.batches(plain, s)), titled("Failed:", style(plain).failures(s, reportCauses, reportItems)))
}

func (r Reader) campaignOptions(s loop.State) (options []option) {
	statusOf := func(child int) string {
		item := s
		if item.ID = s.AddressOf(child).ID; r.comments(s) {
			return "/loop status " + item.ID
		}
		return r.command(item, "status", "")
	}
	if delivered := s.Campaign.Delivered; len(delivered) > 0 && s.Origin.Workflow == "" {
		options = append(options, option{r.fetch() + "git merge " + r.ref(delivered[0].Branch), "takes the first batch"})
	}
	if finished := s.Finished(); len(finished) > 0 && !s.Live() {
		options = append(options, option{statusOf(finished[0]), "shows where that item's work is"})
	}
	if failed := s.Campaign.Failed; len(failed) > 0 {
		options = append(options, option{statusOf(failed[0].Child), "says why that item failed"})
		if s.Live() {
			options = append(options, option{r.command(s, "retry", " --failed [GUIDANCE]"), "tries the failed items again"})
		}
	}
	switch {
	case s.Reason() == loop.ReasonSample:
		return append(options, option{r.command(s, "run", ""), "takes up the rest"})
	case !s.Live():
		return options
	case s.Reason() == loop.ReasonCost:
		options = append(options, option{r.command(s, "continue", ""), "allows another " + s.Def.Each.Cost.String()})
	case s.Reason() == loop.ReasonItems, s.Reason() == loop.ReasonPilot:
		options = append(options, option{r.command(s, "set", " definition"), "takes up today's definition first"})
	case s.Ending != nil:
		if options = append(options, option{r.command(s, "continue", ""), "tries again"}); !s.Campaign.HasListed() {
			options = append(options, option{r.command(s, "retry", ""), "starts again, from today's definition"})
		}
	case s.PausedBy != "":
		options = append(options, option{r.command(s, "resume", ""), "carries on"})
	case r.Repository == "":
		options = append(options, option{r.command(s, "run", ""), "carries on"})
	default:
		options = append(options, option{r.command(s, "pause", ""), "starts no more work"})
	}
	return append(options, r.cancel(s))
}

// itemEnded is the line that a terminal or a job's log gets when an item's run has ended.
func itemEnded(s loop.State) string {
	result := "failed: " + reasons[s.Reason()]
	switch {
	case s.Reason() == loop.ReasonAlreadyGreen:
		result = "needs no change"
	case s.Phase() == loop.Done:
		result = strings.TrimSuffix("passes, "+string(s.BestVerdict().Grade()), ", ")
	case s.Phase() == loop.Cancelled:
		result = "cancelled"
	}
	return fmt.Sprintf("%s%s (%s): %s; cost %s", itemLine, plain(spec.Headline(s.Origin.Parent.Item, 100)), s.ID, result, Cost(s.Spend))
}

const itemLine = "item "
