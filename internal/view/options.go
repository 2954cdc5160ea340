package view

import (
	"fmt"

	"github.com/looptick/looptick/internal/core/loop"
)

// An option is a command that the reader may type next.
type option struct{ command, effect string }

func (r Reader) options(s loop.State) []option {
	cancel := r.cancel(s)
	switch {
	case s.IsItem() && (s.Phase() == loop.Stopped && s.Salvageable() || s.Reason() == loop.ReasonVerified):
		return []option{{r.fetch() + r.showPatch(), "shows the best work"}}
	case s.IsChild():
		return nil
	case s.IsCampaign():
		return r.campaignOptions(s)
	case s.Idle() && r.comments(s):
		return []option{{"/loop GOAL", "gives it a task of your own"}, cancel}
	case s.Delivery != nil && (s.PausedBy == "" || !s.Origin.Keep):
		return r.deliveredOptions(s)
	case s.PausedBy != "" && s.Ending == nil:
		return []option{{r.command(s, "resume", ""), "carries on"}, cancel}
	case s.AwaitsPerson():
		var options []option
		if r.Repository == "" && s.AtGate() == nil {
			options = append(options, option{r.showPatch(), "shows the change"})
		}
		if s.Phase() == loop.Escalated && s.Reason() != loop.ReasonUnanswered {
			options = append(options, option{r.command(s, "continue", " [N] [ANSWER]"), "gives the agent your answer, and N more attempts"})
		}
		return append(options,
			option{r.command(s, "approve", ""), "accepts it"},
			option{r.command(s, "reject", " REASON"), "sends the reason to the agent"}, cancel)
	case s.Ending == nil && s.Observes():
		return []option{{r.command(s, "tick", ""), "evaluates them again"}, cancel}
	case s.Ending == nil && s.Lease == nil && r.Repository == "":
		return []option{{r.command(s, "run", ""), "carries on"}, cancel}
	case s.Partial != nil && !s.AwaitsJudge() && r.comments(s):
		return []option{{r.command(s, "status", ""), "looks for CI's answer now"}, cancel}
	case s.Ending == nil:
		return []option{cancel}
	default:
		return r.endedOptions(s)
	}
}

func (r Reader) cancel(s loop.State) option {
	if s.Origin.Keep {
		return option{r.command(s, "cancel", ""), "stops keeping the pull request"}
	}
	return option{r.command(s, "cancel", ""), "ends this run"}
}

func (r Reader) showPatch() string {
	return fmt.Sprintf("git show %s:%s/%s", r.ref(r.Branch), r.Dir, PatchFile)
}

func (r Reader) deliveredOptions(s loop.State) []option {
	switch {
	case r.inPull:
		return []option{{"/loop GOAL", "has the loop build on this pull request"}}
	case r.Repository != "" && s.Pull.Commit != "":
		return nil // the report links the pull request, or the branch
	case s.Origin.PR != 0:
		return []option{{"git pull", "brings the commit to your clone"}}
	case r.Superseded:
		commit := s.Delivery.Commit
		return []option{{"git show " + commit, "shows the change, which is no longer at the tip of " + s.Delivery.Branch}, {"git merge " + commit, "takes it"}}
	default:
		branch := r.ref(s.Delivery.Branch)
		return []option{{r.fetch() + "git show " + branch, "shows the change"}, {"git merge " + branch, "takes it"}}
	}
}

// endedOptions returns the options for a run that has ended or escalated with nothing delivered.
func (r Reader) endedOptions(s loop.State) (options []option) {
	if s.Salvageable() {
		// In a subfolder, git would silently skip the files outside it.
		options = append(options, option{r.fetch() + r.showPatch() + ` | git -C "$(git rev-parse --show-toplevel)" apply -3`, "takes the best work so far"})
	}
	retry := option{r.command(s, "retry", " [GOAL]"), "starts a new run, from today's definition"}
	if !s.Live() {
		return append(options, retry)
	}
	if s.Observes() {
		return []option{{r.command(s, "continue", " [N]"), "allows N more ticks"}, retry, r.cancel(s)}
	}
	options = append(options, option{r.command(s, "continue", " [N] [GUIDANCE]"), "gives the agent N more attempts, and your guidance"}, retry)
	if s.Undelivered() {
		options = append(options, option{r.command(s, "force-pass", " REASON"), "delivers the best work so far, unverified"})
	}
	return append(options, r.cancel(s))
}
