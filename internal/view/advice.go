package view

import (
	"fmt"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/store"
)

// A Reader is where a view is read, which decides how commands are spelled and
// where files are found.
type Reader struct {
	// Remote is the remote that holds the state, when it is not the local clone.
	Remote string
	// Dir is the run's folder in the state branch, and Branch that branch's name.
	Dir, Branch string
	// Repository is the address of the repository's pages, for a reader on GitHub.
	Repository string
	// OnThread says that the text is that of the run's own issue or pull request.
	OnThread bool
	inPull   bool
}

// An option is something that the reader may type next.
type option struct{ command, effect string }

func (r Reader) comments(s loop.State) bool {
	return r.OnThread || r.Repository != "" && (s.Origin.Thread() != 0 || s.Issue.Number != 0)
}

func (r Reader) command(s loop.State, word, argument string) string {
	if r.comments(s) {
		return "/loop " + word + argument
	}
	command := "looptick " + word + " " + s.ID + argument
	if r.Remote != "" {
		command += " --remote=" + r.Remote
	}
	return command
}

// ref is a branch as the reader's clone knows it.
func (r Reader) ref(branch string) string {
	if r.Remote != "" {
		return r.Remote + "/" + branch
	}
	return branch
}

// fetch begins a command for a reader whose clone has not seen the run.
func (r Reader) fetch() string {
	if r.Repository != "" {
		return "git fetch && "
	}
	return ""
}

func (r Reader) options(s loop.State) []option {
	cancel := option{r.command(s, "cancel", ""), "ends this run"}
	patch := fmt.Sprintf("git show %s:%s/%s", r.ref(r.Branch), r.Dir, store.PatchFile)
	var options []option
	switch {
	case s.IsChild():
		return nil
	case s.Delivery != nil && r.inPull:
		return []option{{"/loop GOAL", "has the loop build on this pull request"}}
	case s.Delivery != nil && r.Repository != "" && s.Pull.Commit != "":
		return nil // the report links the pull request, or the branch
	case s.Delivery != nil && s.Origin.PR != 0:
		return []option{{"git pull", "brings the commit to your clone"}}
	case s.Delivery != nil:
		branch := r.ref(s.Delivery.Branch)
		return []option{{r.fetch() + "git show " + branch, "shows the change"}, {"git merge " + branch, "takes it"}}
	case s.PausedBy != "" && s.Ending == nil:
		return []option{{r.command(s, "resume", ""), "carries on"}, cancel}
	case s.AwaitsPerson():
		if r.Repository == "" && s.AtGate() == nil {
			options = append(options, option{patch, "shows the change"})
		}
		return append(options,
			option{r.command(s, "approve", ""), "accepts it"},
			option{r.command(s, "reject", " REASON"), "sends the reason to the agent"}, cancel)
	case s.Ending == nil && s.Observes():
		return []option{{r.command(s, "tick", ""), "evaluates them again"}, cancel}
	case s.Ending == nil && s.Lease == nil && r.Repository == "":
		return []option{{r.command(s, "run", ""), "carries on"}, cancel}
	case s.Partial != nil && r.comments(s):
		return []option{{r.command(s, "status", ""), "looks for CI's answer now"}, cancel}
	case s.Ending == nil:
		return []option{cancel}
	}
	if s.Salvageable() {
		options = append(options, option{r.fetch() + patch + " | git apply -3", "takes the best work so far"})
	}
	retry := option{r.command(s, "retry", " [GOAL]"), "starts a new run, from today's definition"}
	if !s.Live() {
		return append(options, retry)
	}
	if s.Observes() {
		return []option{{r.command(s, "continue", " [N]"), "allows N more ticks"}, retry, cancel}
	}
	options = append(options, option{r.command(s, "continue", " [N] [GUIDANCE]"), "gives the agent N more attempts, and your guidance"}, retry)
	if s.Undelivered() {
		options = append(options, option{r.command(s, "force-pass", " REASON"), "delivers the best work so far, unverified"})
	}
	return append(options, cancel)
}
