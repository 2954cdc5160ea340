package view

import "github.com/looptick/looptick/internal/core/loop"

var holds = map[loop.Hold]string{
	loop.AwaitsApproval: "**CI waits for a click.** GitHub holds the workflows of a commit that a workflow's own token has pushed, until a writer approves them on the pull request.",
	loop.NotStarted:     "**CI has not started.** It runs on pushes, and GitHub starts no workflow for a push by a workflow's own token.",
}

// hold says why the repository's CI does not run on the commit that was pushed. Where the run has a comment, only that says so.
func (r Reader) hold(s loop.State) string {
	pushed := s.LastPush()
	if pushed == nil || s.Delivery == nil && !s.AsksInDraft() || r.inPull && s.Origin.Thread() != 0 {
		return ""
	}
	return holdText(pushed.Hold)
}

func holdText(hold loop.Hold) string {
	if hold == "" {
		return ""
	}
	return holds[hold] + " To avoid this, give the looptick step an App's token or a personal one as `github-token`."
}
