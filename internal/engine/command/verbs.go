package command

import (
	"context"
	"fmt"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A Verb is the word that names a command.
type Verb string

// These are the verbs. Start is empty because `/loop GOAL` has no verb.
const (
	Start     Verb = ""
	Status    Verb = "status"
	Approve   Verb = "approve"
	Reject    Verb = "reject"
	Continue  Verb = "continue"
	Retry     Verb = "retry"
	ForcePass Verb = "force-pass"
	Pause     Verb = "pause"
	Resume    Verb = "resume"
	Set       Verb = "set"
	Plan      Verb = "plan"
	Council   Verb = "council"
	Cancel    Verb = "cancel"
	Check     Verb = "check"
	Keep      Verb = "keep"
	Evaluate  Verb = "evaluate"
	Diagnose  Verb = "diagnose"
	Suggest   Verb = "suggest"
	Prospect  Verb = "prospect"
	Help      Verb = "help"
)

// Args says what may follow a verb.
type Args int

// These are the forms of a verb's arguments.
const (
	NameOnly     Args = iota // At most a loop's name follows.
	OptionalText             // A loop's name and free text may follow.
	RequiredText             // A loop's name may follow, and free text must.
	Task                     // The text describes a task, and names no loop.
	Alone                    // Nothing follows on the line, and no loop has the name. Otherwise the word is no verb.
)

// A Spec describes one verb to the CLI and to the parser of comments.
type Spec struct {
	Verb Verb
	Args Args
	// Apply changes a run. It is nil for a verb that only answers, which each entry point does in its own way.
	Apply func(Service, context.Context, Input) (loop.State, error)
	// Forms and Effect make the verb's row in `/loop help`. A verb with no Effect shares the next verb's row.
	Forms  []string
	Effect string
	// Usage and Summary go into the CLI's help, and TextName into its error about the number of arguments.
	Usage, Summary, TextName string
}

// An Input is one use of a verb on a run.
type Input struct {
	Run  loop.State
	By   Sender
	Text string
	// Today and Restart come from the entry point, because the CLI reads definitions
	// from the working tree, and a comment reads them from the default branch.
	Today   Today
	Restart func() (loop.State, error)
}

// Verbs lists every verb, in the order of `/loop help`. To add one that changes a run,
// add its row here, its method to Service, and its confirmation to view/answer.go.
var Verbs = []Spec{
	{Verb: Status, Forms: []string{"status"}, Effect: "says where the loop stands"},
	{
		Verb: Approve, Apply: withoutText(Service.Approve), Forms: []string{"approve"},
		Usage: "ID", Summary: "Accept the change that waits for a review",
	},
	{
		Verb: Reject, Args: RequiredText, Apply: withText(Service.Reject),
		Forms: []string{"reject REASON"}, Effect: "answers a loop that waits for a review",
		Usage: "ID REASON", Summary: "Turn down the change that waits for a review, and tell the agent why", TextName: "a reason",
	},
	{
		Verb: Continue, Args: OptionalText, Apply: withText(Service.Continue),
		Forms: []string{"continue [N] [GUIDANCE]"}, Effect: "gives an escalated loop N more attempts",
		Usage: "ID [N] [GUIDANCE]", Summary: "Give an escalated run N more attempts, and your guidance", TextName: "any guidance",
	},
	{
		Verb: Retry, Args: OptionalText, Apply: Service.applyRetry,
		Forms: []string{"retry [GOAL]", "retry --failed [GUIDANCE]"}, Effect: "cancels it, and starts again from today's definition; tries a campaign's failed items again",
		Usage: "ID [GOAL]", Summary: "Cancel a run, and start a new one from today's definition", TextName: "any new goal",
	},
	{
		Verb: ForcePass, Args: RequiredText, Apply: withText(Service.ForcePass),
		Forms: []string{"force-pass REASON"}, Effect: "delivers its best work, unverified, in your name",
		Usage: "ID REASON", Summary: "Override the checks, and deliver the best work unverified", TextName: "a reason",
	},
	{
		Verb: Pause, Apply: withoutText(Service.Pause), Forms: []string{"pause"},
		Usage: "ID", Summary: "Let a run finish the work under way, and start no more",
	},
	{
		Verb: Resume, Apply: withoutText(Service.Resume),
		Forms: []string{"resume"}, Effect: "holds it, and lets it go on",
		Usage: "ID", Summary: "End a pause",
	},
	{
		Verb: Set, Args: RequiredText, Apply: Service.applySet,
		Forms: []string{"set KEY VALUE", "set agent NAME", "set definition"}, Effect: "changes a limit or the agent, or takes up the file as it is now",
		Usage: "ID {KEY VALUE | agent NAME | definition}", Summary: "Change a live run's agent or one of its limits, or take up its file as it is now",
		TextName: "a limit with its value, agent with a name, or the word definition",
	},
	{
		Verb: Plan, Args: OptionalText, Apply: withText(Service.Replan),
		Forms: []string{"plan [FEEDBACK]"}, Effect: "shows its plan, or has that revised",
		Usage: "ID [FEEDBACK]", Summary: "Show a run's plan, or have it revised by your feedback", TextName: "any feedback",
	},
	{
		Verb: Council, Apply: withoutText(Service.Council),
		Forms: []string{"council"}, Effect: "has agents read an escalated loop's evidence, and advise you",
		Usage: "ID", Summary: "Have agents read an escalated run's evidence, and advise you",
	},
	{
		Verb: Cancel, Apply: withoutText(Service.Cancel),
		Forms: []string{"cancel"}, Effect: "ends it",
		Usage: "ID", Summary: "End a live run, and stop its agent",
	},
	{Verb: Check, Args: Alone, Forms: []string{"check"}, Effect: "runs the checks on this pull request, and shows why they pass"},
	{Verb: Keep, Args: Alone, Forms: []string{"keep"}, Effect: "keeps this pull request mergeable until it closes: fixes CI, answers reviews and merges the base"},
	{Verb: Evaluate, Forms: []string{"evaluate"}, Effect: "says how it is going, and whether to go on"},
	{Verb: Diagnose, Args: Task, Forms: []string{"diagnose TASK"}},
	{Verb: Suggest, Args: Task, Forms: []string{"suggest TASK"}, Effect: "says whether a task is worth a loop; drafts a definition for it"},
	{Verb: Prospect, Forms: []string{"prospect"}, Effect: "finds chores that recur, and drafts a definition for each"},
	{Verb: Help, Forms: []string{"help"}, Effect: "shows this"},
}

// Spec returns the verb's row of Verbs, and reports whether it has one.
func (v Verb) Spec() (Spec, bool) {
	if i := slices.IndexFunc(Verbs, func(s Spec) bool { return s.Verb == v }); i >= 0 {
		return Verbs[i], true
	}
	return Spec{}, false
}

// TakesText reports whether the verb is about a run, and takes free text as well.
func (v Verb) TakesText() bool {
	s, _ := v.Spec()
	return s.Args == OptionalText || s.Args == RequiredText
}

// Apply carries out a verb that changes a run, and returns the run as it is afterwards.
func (svc Service) Apply(ctx context.Context, verb Verb, in Input) (loop.State, error) {
	s, _ := verb.Spec()
	if s.Apply == nil {
		return loop.State{}, fmt.Errorf("the command %q is not known here", verb)
	}
	return s.Apply(svc, ctx, in)
}

type applyFunc = func(Service, context.Context, Input) (loop.State, error)

func withoutText(method func(Service, context.Context, loop.Address, Sender) (loop.State, error)) applyFunc {
	return func(svc Service, ctx context.Context, in Input) (loop.State, error) {
		return method(svc, ctx, in.Run.Address(), in.By)
	}
}

func withText(method func(Service, context.Context, loop.Address, Sender, string) (loop.State, error)) applyFunc {
	return func(svc Service, ctx context.Context, in Input) (loop.State, error) {
		return method(svc, ctx, in.Run.Address(), in.By, in.Text)
	}
}

func (svc Service) applySet(ctx context.Context, in Input) (loop.State, error) {
	return svc.Set(ctx, in.Run.Address(), in.By, in.Text, in.Today)
}

// OnlyFailed follows `retry`, and asks a campaign to try its failed items again.
const OnlyFailed = "--failed"

// A phone makes one long dash of the two.
var onlyFailed = lazyregexp.MustCompile(`^\s*(?:--|—)failed(?:\s+|$)`)

func (svc Service) applyRetry(ctx context.Context, in Input) (loop.State, error) {
	if flag := onlyFailed.FindString(in.Text); flag != "" {
		return svc.RetryFailed(ctx, in.Run.Address(), in.By, in.Text[len(flag):])
	}
	if err := in.By.checkNotStale(in.Run); err != nil {
		return loop.State{}, err
	}
	return in.Restart()
}
