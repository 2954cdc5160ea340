package ghapi

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// A SetupError is a call that cannot succeed until a person changes the workflow.
type SetupError struct{ Message string }

func (e *SetupError) Error() string { return e.Message }

// IsPermanent reports whether an error stays until a person changes the set-up.
func IsPermanent(err error) bool {
	_, setup := errors.AsType[*SetupError](err)
	return setup
}

// Lacks returns the error of a token that may not do something.
func Lacks(permission, doing string) error {
	return &SetupError{fmt.Sprintf("the token may not %s; add `%s` to the workflow's permissions", doing, permission)}
}

// Forbidden returns the error for an App that lacks a permission, which no change to a workflow can
// fix.
func Forbidden(cause string) error {
	return &SetupError{fmt.Sprintf("GitHub does not let the App do that (%s); check that its installation has accepted all its permissions, and that nothing here is locked or archived", cause)}
}

// ErrNotFound means that a resource does not exist, or was deleted.
var ErrNotFound = errors.New("not found")

// statusOf returns the status that GitHub refused a call with. A rate limit has
// error types of its own, and so is not taken for a missing permission.
func statusOf(err error) int {
	if refused, ok := errors.AsType[*gh.ErrorResponse](err); ok && !strings.Contains(refused.Message, rateLimit) {
		return refused.Response.StatusCode
	}
	return 0
}

// explain wraps the error of a call that needs a permission.
func explain(err error, permission, doing string) error {
	setup, explained := errors.AsType[*SetupError](err)
	switch status := statusOf(err); {
	case err == nil:
		return nil
	case explained:
		return fmt.Errorf("trying to %s: %w", doing, setup)
	case status == http.StatusUnauthorized:
		return &SetupError{"GitHub does not accept the token; check the github-token input"}
	case status == http.StatusForbidden:
		return refused(messageOf(err), permission, doing)
	case status == http.StatusNotFound, status == http.StatusGone:
		return fmt.Errorf("trying to %s: %w", doing, ErrNotFound)
	default:
		return fmt.Errorf("trying to %s: %w", doing, err)
	}
}

// refused explains a 403, which GitHub also gives for reasons that no permission lifts.
func refused(message, permission, doing string) error {
	var fix string
	switch said := strings.ToLower(message); {
	case said == "", said == "forbidden", strings.Contains(said, "not accessible"):
		return Lacks(permission, doing)
	case strings.Contains(said, "is locked"):
		fix = "; unlock the conversation"
	case strings.Contains(said, "archived"):
		fix = "; unarchive the repository"
	case strings.Contains(said, "allow list"):
		fix = "; use a runner whose address is on the list"
	}
	return &SetupError{fmt.Sprintf("GitHub does not let the token %s (%s)%s", doing, strings.TrimSuffix(message, "."), fix)}
}

// messageOf returns GitHub's message from an error, without the request.
func messageOf(err error) string {
	reply, ok := errors.AsType[*gh.ErrorResponse](err)
	if !ok {
		return err.Error()
	}
	if len(reply.Errors) > 0 && reply.Errors[0].Message != "" {
		return reply.Errors[0].Message
	}
	return reply.Message
}
