package view

import (
	"fmt"

	"github.com/looptick/looptick/internal/core/loop"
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
	// OnThread says that the text appears on the run's own issue or pull request.
	OnThread bool
	// InComment says that the text is the run's comment, which does not repeat its pull request's text.
	InComment bool
	// Superseded says that the branch which the run delivered to no longer has its result at its tip.
	Superseded bool
	inPull     bool
}

// comments reports whether the reader gives commands by comment.
func (r Reader) comments(s loop.State) bool {
	return r.OnThread || r.Repository != "" && (s.Origin.Thread() != 0 || s.Issue.Number != 0 || s.HasDraft() && s.Pull.Number != 0)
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

// ref names a branch as the reader's clone knows it.
func (r Reader) ref(branch string) string {
	if r.Remote != "" {
		return r.Remote + "/" + branch
	}
	return branch
}

// fetch returns the command that a reader needs first, if their clone has not seen the run.
func (r Reader) fetch() string {
	if r.Repository != "" {
		return "git fetch && "
	}
	return ""
}

// File returns the address of one of the run's files, for a reader on GitHub.
func (r Reader) File(name string) string {
	return fmt.Sprintf("%s/blob/%s/%s/%s", r.Repository, r.Branch, r.Dir, name)
}
