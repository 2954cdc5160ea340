package view

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// Title says in a few words where a run stands. It holds no outside text.
func Title(s loop.State, now time.Time) string {
	if s.IsCampaign() && campaignTitle(s, now) != "" {
		return campaignTitle(s, now)
	}
	attempt := func(n int) string { return fmt.Sprintf("attempt %d of %d", n, s.Def.Limits.Attempts) }
	switch wait := s.Waiting(now); {
	case s.Phase() == loop.Escalated:
		return "Needs a person: " + reasons[s.Reason()]
	case s.Reason() == loop.ReasonForced:
		return "Forced by " + nameOf(s.Ending.By) + ", not verified"
	case s.Phase() == loop.Done && s.IsChild():
		return "Done: its parent has the work"
	case s.Phase() == loop.Done && s.BestVerdict().Grade() == verdict.Unproven:
		return "Done: " + reasons[s.Reason()] + ", but the change is unproven"
	case s.Phase() == loop.Done:
		return "Done: " + reasons[s.Reason()]
	case s.Phase() == loop.Stopped && s.Delivery != nil:
		return "Stopped with its best result: " + reasons[s.Reason()]
	case s.Phase() == loop.Stopped:
		return "Stopped, not done: " + reasons[s.Reason()]
	case s.Reason() == loop.ReasonBaseGreen:
		return "Cancelled: " + reasons[s.Reason()]
	case s.Phase() == loop.Cancelled && s.Origin.Keep:
		return "No longer kept"
	case s.Phase() == loop.Cancelled:
		return "Cancelled"
	case wait.For == loop.ForReview:
		return "Waiting for a review"
	case wait.For == loop.ForGate:
		return "Waiting for a review of " + Place(s)
	case wait.For == loop.ForBackOff:
		return "Waiting to try again"
	case s.PausedBy != "":
		return "Paused"
	case wait.For == loop.ForMoney, s.Stranded(now):
		return "Waiting: the repository's daily-cost is spent"
	case wait.For == loop.ForTick:
		return "Waiting for its next tick"
	case wait.For == loop.ForRunner:
		return "Waiting for a runner"
	case wait.For == loop.ForCI:
		return "Waiting for CI"
	case wait.For == loop.ForEvent:
		return "Keeping this pull request mergeable"
	case wait.For == loop.ForQuiet:
		return "Waiting for more events"
	case wait.For == loop.ForTrigger:
		return "Green, and watching"
	case s.Baseline == nil:
		return "Verifying the starting commit"
	case s.Lease != nil && s.Lease.Work == loop.Review:
		return "With the reviewer"
	case s.Def.Supervises():
		return supervising(s)
	case s.Doing() != "" && s.Lease != nil:
		return "Working on " + Place(s)
	case s.Doing() != "":
		return "Ready for " + Place(s)
	case s.Phase() == loop.Verifying && s.Last() != nil:
		return "Verifying " + attempt(s.Last().Attempt)
	case s.Lease != nil:
		return "Working on " + attempt(s.Attempts+1)
	default:
		return "Ready for " + attempt(s.Attempts+1)
	}
}

// nameOf keeps the characters of a person's name that are safe everywhere, including in a commit status.
func nameOf(person string) string {
	return spec.Headline(strings.Map(func(r rune) rune {
		if r < 0x10000 && (unicode.IsLetter(r) || unicode.IsDigit(r)) || r == ' ' || r == '-' {
			return r
		}
		return -1
	}, person), 40)
}

var reasons = map[loop.Reason]string{
	loop.ReasonVerified:     "every check passed",
	loop.ReasonAlreadyGreen: "the checks already pass",
	loop.ReasonRegression:   "an attempt made things worse",
	loop.ReasonFailures:     "too many failed attempts in a row",
	loop.ReasonNoChange:     "the agent changed nothing",
	loop.ReasonDeclined:     "a person has closed this work before",
	loop.ReasonAttempts:     "out of attempts",
	loop.ReasonCost:         "the cost limit is spent",
	loop.ReasonTokens:       "the token limit is spent",
	loop.ReasonTime:         "the time limit is spent",
	loop.ReasonStall:        "the agent has stalled",
	loop.ReasonErrors:       "too many errors in a row",
	loop.ReasonTimeouts:     "the agent keeps running out of time",
	loop.ReasonFault:        "an error that waiting will not mend",
	loop.ReasonSetup:        "setup fails",
	loop.ReasonBlocked:      "the agent says it is blocked",
	loop.ReasonUnanswered:   "a check got no answer in time",
	loop.ReasonConflict:     "the work conflicts with the branch",
	loop.ReasonRefused:      "the branch refused the commit",
	loop.ReasonRule:         "a rule on the branch would refuse the work",
	loop.ReasonPermission:   "the workflow is not set up for it",
	loop.ReasonDefinition:   "the loop is not properly defined",
	loop.ReasonNoTick:       "its workflow does not get as far as a tick",
	loop.ReasonRounds:       "out of rounds",
	loop.ReasonSupervisor:   "the supervisor's answers cannot be used",
	loop.ReasonFinished:     "the supervisor has given up",
	loop.ReasonBaseGreen:    "the checks pass without it now",
	loop.ReasonUnconfirmed:  "CI still fails, and the checks do not show why",
	loop.ReasonTasks:        "the pull request keeps needing work",
	loop.ReasonItems:        "some items have failed",
	loop.ReasonPilot:        "one item after another fails",
	loop.ReasonBranchFails:  "finished items fail on the branch's latest commit",
	loop.ReasonSample:       "the sample has ended",
	loop.ReasonDoubtful:     "the checks pass, but a person would have to approve the change",
	loop.ReasonMisfit:       "the change does not fit with those for other items",
	loop.ReasonDismissed:    "its issue was closed",
	loop.ReasonClosed:       "what it worked on was closed",
}
