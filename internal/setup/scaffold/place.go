package scaffold

import (
	"cmp"
)

// A Place is the path for a repository's workflow, and says whether a file there may be replaced.
type Place struct {
	File string
	// Why is the reason to offer to replace an existing file, or "" if that file is adequate.
	Why string
	// A Fixed file is never replaced. A Required file must be written, because no other runs looptick.
	Fixed, Required bool
}

// PlaceWorkflow decides which file is the workflow. newAction says that a person has asked for another action.
func PlaceWorkflow(existing []Workflow, loops []Loop, defaultBranch string, newAction bool) Place {
	switch {
	case len(existing) == 0:
		return Place{File: WorkflowFile, Why: "exists, and does not run looptick", Required: true}
	case existing[0].File != WorkflowFile:
		// A workflow of another name may have other jobs, and a second would answer every comment twice.
		return Place{File: existing[0].File, Fixed: true}
	case newAction:
		return Place{File: WorkflowFile, Why: "exists"}
	case len(lacks(existing, loops, defaultBranch)) > 0:
		return Place{File: WorkflowFile, Why: "lacks some of what the loops need"}
	default:
		return Place{File: WorkflowFile}
	}
}

// UsualAction returns the copy of the action that the repository uses, or else the placeholder.
func UsualAction(existing []Workflow) Action {
	if len(existing) == 0 {
		return Unpublished
	}
	return cmp.Or(existing[0].Action, Unpublished)
}
