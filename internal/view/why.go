package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
)

// why explains the title.
func (code style) why(s loop.State, now time.Time) string {
	if s.IsCampaign() && code.campaignWhy(s, now) != "" {
		return code.campaignWhy(s, now)
	}
	if s.Phase() == loop.Stopped && s.Def.OpenEnded() && s.BestVerdict().NoFailures() && s.Baseline != nil {
		if s.Delivery == nil {
			return "The metric has no target, so the run went as far as it could. No attempt beat the starting commit."
		}
		return fmt.Sprintf("The metric has no target, so the run went as far as it could: from %s to %s. %s", Measured(*s.Baseline), Measured(s.BestVerdict()), code.delivered(s))
	}
	if s.Origin.Keep && s.Reason() == loop.ReasonClosed {
		return "The pull request is merged or closed."
	} else if s.Origin.Keep && s.Reason() == loop.ReasonCancelled {
		return fmt.Sprintf("Cancelled by %s.", code(cmp.Or(s.Ending.By, "a person")))
	}
	l := s.Def.Limits
	switch s.Reason() {
	case "":
		return code.underWay(s, now)
	case loop.ReasonRounds:
		return fmt.Sprintf("The goal is not met, and the last round is over (%s).", code("supervise.rounds"))
	case loop.ReasonUnconfirmed:
		return fmt.Sprintf("%d fixes in a row did not make CI pass, and the loop's checks pass all the same. Add a check that fails as CI does, or fix it yourself.", loop.MaxUnconfirmed)
	case loop.ReasonDoubtful:
		return whyReview(s) + fmt.Sprintf(" Nobody is asked about an item, so it is not delivered. If changing such a file is the work, add %s to the definition.", code(`allow: ["{item}"]`))
	case loop.ReasonTasks:
		return fmt.Sprintf("It has had %d tasks since a person last answered. Another bot may be undoing the work.", loop.MaxTasks)
	case loop.ReasonSupervisor:
		return "It was asked twice. The second time:"
	case loop.ReasonFinished:
		return "It called an end to the run, but only the checks can make it done. Its reason:"
	case loop.ReasonVerified:
		if s.IsItem() {
			return "Its campaign delivers it, with other items."
		} else if s.IsChild() {
			return "It has done what was asked. Its parent's checks decide what comes of that."
		}
		return code.delivered(s)
	case loop.ReasonForced:
		if s.Delivery == nil {
			return fmt.Sprintf("%s overrode the checks. There was no work to deliver. The reason:", code(s.Ending.By))
		}
		return fmt.Sprintf("%s overrode the checks, so %s is on %s without having been verified. The reason:",
			code(s.Ending.By), code(Short(s.Delivery.Commit)), code(s.Delivery.Branch))
	case loop.ReasonRegression:
		if s.Observes() {
			return "A check did better at the tick before."
		}
		return fmt.Sprintf("The last attempt was discarded (%s).", code("escalate.on"))
	case loop.ReasonFailures:
		return fmt.Sprintf("%s in a row failed (%s).", Count(s.Failures(), "attempt"), code("escalate.after"))
	case loop.ReasonUnanswered:
		return fmt.Sprintf("CI or a person did not answer within the check's %s, and silence is never a pass.", code("timeout"))
	case loop.ReasonAlreadyGreen:
		if s.MergedInto != "" {
			return fmt.Sprintf("Every check passes on %s with %s merged in, so nothing was changed.", code(Short(s.MergedInto)), code(s.Origin.Target))
		}
		return fmt.Sprintf("Every check passes on %s as it is, so nothing was changed.", code(Short(s.Base.SHA)))
	case loop.ReasonNoChange:
		if s.Ending.Detail != "" {
			return "The checks passed before any work, and there is no change to review. The agent's answer, which nothing has checked:"
		}
		return "The checks passed before any work, and there is no change to review."
	case loop.ReasonDeclined:
		return code.declined(s)
	case loop.ReasonAttempts:
		return fmt.Sprintf("The goal is not met after %s, which is the limit (%s).", Count(s.Attempts, "attempt"), code("limits.attempts"))
	case loop.ReasonCost:
		if s.Open() != nil {
			return fmt.Sprintf("The last attempt is not judged, as the limit of %s is spent (%s).", l.Cost, code("limits.cost"))
		}
		if rest := s.Unspent(); rest > 0 {
			return fmt.Sprintf("The goal is not met, and the limit of %s is spent (%s), but for %s that attempts may not use.", l.Cost, code("limits.cost"), rest)
		}
		return fmt.Sprintf("The goal is not met, and the limit of %s is spent (%s).", l.Cost, code("limits.cost"))
	case loop.ReasonTokens:
		return fmt.Sprintf("The goal is not met, and the limit of %d tokens is spent (%s).", l.Tokens, code("limits.tokens"))
	case loop.ReasonTime:
		return fmt.Sprintf("The goal is not met, and the limit of %s of work is spent (%s).", l.Time, code("limits.time"))
	case loop.ReasonStall:
		if s.Def.Supervises() {
			return fmt.Sprintf("%s in a row merged nothing (%s).", Count(s.IdleRounds(), "round"), code("limits.stall"))
		}
		return fmt.Sprintf("%s in a row got nowhere (%s).", Count(s.Stalls, "attempt"), code("limits.stall"))
	case loop.ReasonErrors:
		return fmt.Sprintf("There were errors in %s in a row (%s). The last:", Count(s.Signals.InARow, "tick"), code("limits.errors"))
	case loop.ReasonTimeouts:
		return fmt.Sprintf("The agent was stopped at its time-out in %s in a row (%s).", Count(s.Signals.Timeouts, "attempt"), code("limits.attempt-time"))
	case loop.ReasonFault:
		return "This has to be mended before the run can go on. It does not count as an attempt:"
	case loop.ReasonSetup:
		if last := s.Last(); last != nil && last.Moved {
			return fmt.Sprintf("The branch has moved to %s, where %s fails. The work is kept.", code(Short(s.Base.SHA)), code("setup"))
		}
		return fmt.Sprintf("%s fails on the starting commit, so the agent was not started on it. Fix the command, or what it needs.", code("setup"))
	case loop.ReasonBlocked:
		if s.FailsOnlyOriginalTests() {
			return "The checks pass only with the agent's changes to the tests, which a person has to accept. In the agent's own words:"
		}
		if s.BlockedOnPassingWork() {
			return "The checks pass, but the agent says that it needs a person, so nothing is delivered yet. In the agent's own words:"
		}
		return "The goal is not met. In the agent's own words:"
	case loop.ReasonConflict:
		if s.CannotMerge() {
			return fmt.Sprintf("The pull request conflicts with %s, so the two cannot be checked together. Merge %[1]s into %s and continue the run, or close the pull request. The conflicts:",
				code(s.Origin.Target), code(s.Origin.Branch))
		}
		return "The work passed every check, but the branch has moved and the work no longer fits on it. Nothing was delivered. The conflicts:"
	case loop.ReasonRefused:
		if s.CannotMerge() {
			return fmt.Sprintf("The merge of %s into the loop's pull request could not be pushed. Merge it into %s yourself, and continue the run:", code(s.Origin.Target), code(s.Origin.Branch))
		}
		return "The work passed every check, but could not be put on its branch:"
	case loop.ReasonRule:
		return "The agent was not started. Change the rule, or let the token bypass it, under Settings > Rules. Then continue the run, which goes ahead whatever the rules say:"
	case loop.ReasonPermission:
		return "Nothing more will be spent until this is fixed:"
	case loop.ReasonDefinition:
		return "Nothing was spent. Fix this, and start the loop again:"
	case loop.ReasonNoTick:
		return fmt.Sprintf("%s was dispatched again and again, and no tick came of it. Its runs under Actions say why; fix that, and continue.", code(s.Origin.Workflow))
	case loop.ReasonBaseGreen:
		return fmt.Sprintf("%s has turned green without it: every check passes there.", code(cmp.Or(s.Origin.Follows(), "Its branch")))
	case loop.ReasonDismissed:
		return fmt.Sprintf("Its issue was closed by %s. Nothing was delivered.", code(cmp.Or(s.Ending.By, "a person")))
	case loop.ReasonClosed:
		return whatClosed(s)
	default:
		return fmt.Sprintf("Cancelled by %s. Nothing was delivered.", code(cmp.Or(s.Ending.By, "a person")))
	}
}

func whatClosed(s loop.State) string {
	switch {
	case s.Pull.Number != 0 && s.Origin.Issue != 0:
		return "The issue or its pull request was closed. Nothing more was pushed."
	case s.Pull.Number != 0:
		return "The pull request was closed, or its branch deleted. Nothing more was pushed."
	case s.Origin.PR == 0:
		return "The issue was closed. Nothing was delivered."
	default:
		return "The pull request was closed, or its branch deleted. Nothing was delivered."
	}
}

func (code style) declined(s loop.State) string {
	closed := "an earlier pull request"
	if s.Origin.Closing != nil {
		closed = fmt.Sprintf("pull request #%d", s.Origin.Closing.Pull)
	}
	text := fmt.Sprintf("The checks come out as they did before %s, which was closed unmerged, so the agent was not started.", closed)
	if s.Undelivered() {
		text = "The agent made the same change as in a pull request that was closed unmerged, so it is not proposed again."
	}
	return fmt.Sprintf("%s %s lifts this.", text, code.quoted()("retry"))
}

func (code style) delivered(s loop.State) string {
	if s.Observes() {
		return "They pass in the working tree. No agent ran, and no guard applied."
	}
	if s.Delivery == nil {
		return "No file had to change."
	}
	text := fmt.Sprintf("looptick verified %s itself and put it on the branch %s.", code(Short(s.Delivery.Commit)), code(s.Delivery.Branch))
	best := s.Best()
	if best == nil {
		return text // The run has been given new checks since.
	}
	if restored := best.Verdict.Restored; len(restored) > 0 {
		text += fmt.Sprintf(" It also passes without its changes to the tests (%s).", code.paths(restored))
	}
	if best.AcceptedBy != "" {
		text += fmt.Sprintf(" %s accepted its changes to the tests.", code(best.AcceptedBy))
	}
	if best.Review != nil {
		text += fmt.Sprintf(" %s approved it.", code(best.Review.By))
	}
	return text
}

func (code style) underWay(s loop.State, now time.Time) string {
	if s.PausedBy != "" {
		return fmt.Sprintf("%s paused the run. Work that is under way is finished, and no more starts.", code(s.PausedBy))
	}
	switch wait := s.Waiting(now); wait.For {
	case loop.ForMoney:
		return fmt.Sprintf("The %s a day that %s allows all loops is spent, or set aside for attempts under way. The run carries on when some is left over, or after %s.",
			s.Deferred.Cap.Amount, code(s.Deferred.Cap.Workflow), clock(wait.Until))
	case loop.ForEvent:
		return code.keeping(s)
	case loop.ForQuiet:
		return fmt.Sprintf("Work on %s begins at %s, unless more comes in.", code.task(*s.Task), clock(wait.Until))
	case loop.ForTick:
		return "It has no agent, so each tick only evaluates its checks in the working tree."
	case loop.ForCI:
		pending, _ := s.Pending()
		return fmt.Sprintf("%s is running on a temporary branch, and has until %s.", code.quoted()(pending.Name), clock(wait.Until))
	case loop.ForTrigger:
		if s.Delivery != nil {
			return code.delivered(s) + " The run stays live, and checks again at its next trigger."
		}
		if p := s.Pushed; p != nil && p.Commit == s.Base.SHA && s.Trigger != p.Commit {
			return fmt.Sprintf("Every check passes on %s, which is not merged yet. The run stays live, and checks again at its next trigger.", code(p.Branch))
		}
		return fmt.Sprintf("Every check passes on %s. The run stays live, and checks again at its next trigger.", code(Short(s.Base.SHA)))
	case loop.ForGate:
		return "This stage has a gate, so nothing more is spent until a person approves or rejects its note. In the agent's own words:"
	case loop.ForReview:
		if s.Def.Has(spec.KindManual) {
			return whyReview(s) + " A person has to answer:"
		}
		return whyReview(s)
	case loop.ForBackOff:
		return fmt.Sprintf("There was an error (%d of %d allowed in a row), which spent no attempt. The next try is not before %s:",
			s.Signals.InARow, s.Def.Limits.Errors, clock(wait.Until))
	default:
		if s.Origin.Workflow != "" {
			return "The loop carries on by itself. No branch is changed until every check passes."
		}
		return "No branch is changed until every check passes."
	}
}

// detail is the outside text that goes with why, if there is any.
func detail(s loop.State, now time.Time) string {
	if s.BlockedOnPassingWork() {
		// One approval also answers the manual checks, so their questions are shown too.
		return strings.TrimSpace(s.Ending.Detail + "\n\n" + manualQuestions(s))
	}
	if s.Ending != nil {
		return s.Ending.Detail
	}
	if s.Waiting(now).For == loop.ForBackOff {
		return s.Signals.Fault.Message
	}
	if last := s.LastTask(); s.Idle() && last != nil && last.Reason == loop.ReasonNoChange {
		return last.Detail
	}
	if note := s.AtGate(); note != nil {
		return said(*note)
	}
	if s.AwaitsPerson() {
		return manualQuestions(s)
	}
	return ""
}

func manualQuestions(s loop.State) string {
	var questions []string
	for _, c := range s.Def.Checks(spec.KindManual) {
		questions = append(questions, c.Manual)
	}
	return strings.Join(questions, "\n")
}

func clock(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }
