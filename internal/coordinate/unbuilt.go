package coordinate

import (
	"context"

	"github.com/looptick/looptick/internal/advise"
)

// What is not built yet says so.
type (
	Hints      struct{}
	Templates  struct{}
	Suggestion struct{}
	Drive      struct{}
	Ran        struct{}
	Plan       struct{}
	Handoff    struct{}
	HandedOff  struct{}
	Survey     struct{}
	Status     struct{}
	Progress   func(string)
)

var errUnbuilt = Internal.With("this tool is not built yet")

func (*Coordinator) Templates(context.Context) (r Templates, _ error) { return r, errUnbuilt }
func (*Coordinator) Suggest(context.Context, string, Hints) (r Suggestion, _ error) {
	return r, errUnbuilt
}
func (*Coordinator) Run(context.Context, Drive, Progress) (r Ran, _ error) { return r, errUnbuilt }
func (*Coordinator) RunBilevel(context.Context, Drive, Progress) (r Ran, _ error) {
	return r, errUnbuilt
}
func (*Coordinator) Diagnose(context.Context, string) (r advise.Diagnosis, _ error) {
	return r, errUnbuilt
}
func (*Coordinator) Evaluate(context.Context, string) (r advise.Evaluation, _ error) {
	return r, errUnbuilt
}
func (*Coordinator) Plan(context.Context, string, string) (r Plan, _ error)  { return r, errUnbuilt }
func (*Coordinator) Handoff(context.Context, Handoff) (r HandedOff, _ error) { return r, errUnbuilt }
func (*Coordinator) Status(context.Context, Survey) (r Status, _ error)      { return r, errUnbuilt }
