package intake

import (
	"errors"
	"fmt"

	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
)

// Explained adds the fix to an error from a push that GitHub refused.
func Explained(err error) error {
	if errors.Is(err, git.ErrDenied) {
		return fmt.Errorf("%w\n\n%w", ghapi.Lacks("contents: write", "push to this repository"), err)
	}
	if refusal, refused := errors.AsType[*git.RefusedError](err); refused && !refusal.TimedOut() {
		return fmt.Errorf("%w\nExempt the branch %s from the repository's rules and branch protection", err, store.Branch)
	}
	return err
}
