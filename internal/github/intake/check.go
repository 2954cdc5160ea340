package intake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/view"
)

// A CheckRequest asks for the evidence on a pull request. No state is stored for it, so it passes from the App to the
// workflow, and from job to job, as text in place of a run's address.
type CheckRequest struct {
	Pull    int
	Comment int64  // Comment is the `/loop check` that asked, or 0.
	Head    string // Head is the commit to check.
	Base    string // Base is the branch that it is to be merged into.
}

// Neither a loop's id nor a branch's name can hold a colon.
var checkForm = lazyregexp.MustCompile(`^check:([1-9][0-9]{0,8}):([0-9]{1,18}):([0-9a-f]{40}):([^:\s]+)$`)

func (r CheckRequest) String() string {
	return fmt.Sprintf("check:%d:%d:%s:%s", r.Pull, r.Comment, r.Head, r.Base)
}

// ParseCheck reads what String wrote, and returns nil for any other text.
func ParseCheck(text string) *CheckRequest {
	m := checkForm.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	pull, _ := strconv.Atoi(m[1])
	comment, _ := strconv.ParseInt(m[2], 10, 64)
	return &CheckRequest{pull, comment, m[3], m[4]}
}

// HandleCheck is Handle for a step with `command: check`, which starts no run and obeys no other command.
func (h *Handler) HandleCheck(ctx context.Context, name string, data []byte) (Result, error) {
	if name == "pull_request_target" {
		return Result{}, errors.New("`command: check` runs the pull request's code, and pull_request_target would give a fork's code this repository's secrets and caches; under `on`, use pull_request")
	}
	event, err := Read(name, data)
	if err != nil {
		return Result{}, err
	}
	switch e := event.(type) {
	case PullChanged:
		// The payload is read because a token with only `contents: read` cannot ask for the pull request.
		var p struct {
			Pull struct{ Head, Base struct{ Ref, SHA string } } `json:"pull_request"`
		}
		if err := errors.Join(h.Step.Invalid, json.Unmarshal(data, &p)); err != nil {
			return Result{}, err
		}
		return Result{Check: &CheckRequest{Pull: e.Number, Head: p.Pull.Head.SHA, Base: p.Pull.Base.Ref}}, nil
	case Comment:
		if asked, err := h.asksForCheck(ctx, e); err != nil {
			return Result{}, err
		} else if asked {
			err = h.answer(ctx, e)
			return h.result, err
		}
	case Dispatched:
		if ParseCheck(e.Address) != nil {
			return h.Handle(ctx, e)
		}
	}
	h.ignore("`command: check` acts only on an open pull request's pull_request event, and on `/loop check`")
	return Result{}, nil
}

func (h *Handler) asksForCheck(ctx context.Context, c Comment) (bool, error) {
	if cmd, _ := Parse(c.Text, nil); cmd.Verb != command.Check {
		return false, nil
	}
	if err := h.FindDefault(ctx); err != nil {
		return false, err
	}
	catalog, err := h.definitions().catalog(ctx)
	cmd, _ := Parse(c.Text, catalog.Names())
	return cmd.Verb == command.Check, err
}

// check accepts `/loop check`. The reply is posted at once, so that no other job takes the comment for a missed one,
// and the result replaces it.
func (h *Handler) check(ctx context.Context, c Comment) (reply string, err error) {
	if issue, err := h.issueOf(ctx, c); err != nil {
		return "", err
	} else if !issue.IsPull {
		return "", command.Refusal("`/loop check` is for a pull request, and this is an issue; to make \"check\" a goal, write `/loop -- check`")
	}
	req, err := h.checkOf(ctx, c.Issue, c.ID)
	if err != nil {
		return "", err
	}
	if h.App != nil || c.On == nil {
		// The App runs no code, and a job that finds a missed comment has its own work to do.
		return view.Checking(req.Head), h.Mirror.Forge.Dispatch(ctx, h.Workflow, h.Mirror.DefaultBranch, req.String())
	}
	if err := h.Flush(ctx); err != nil {
		h.Log.Warn(err.Error())
	}
	h.result.Check = req
	return view.Checking(req.Head), nil
}

// checkOf returns the request for a pull request as it is now. A job that a comment or a dispatch starts has the
// repository's secrets, so a fork is refused.
func (h *Handler) checkOf(ctx context.Context, number int, comment int64) (*CheckRequest, error) {
	pull, err := h.placer().usablePull(ctx, number)
	if pull.Fork && pull.Number != 0 {
		err = command.Refusal("this pull request comes from a fork, and `/loop check` would run its code with this repository's secrets; a step with `command: check` on pull_request checks forks safely")
	}
	if err != nil {
		return nil, err
	}
	return &CheckRequest{number, comment, pull.Head, pull.Base}, nil
}

// onDispatchedCheck takes up a check that the App or another job has accepted.
func (h *Handler) onDispatchedCheck(ctx context.Context, asked CheckRequest) (err error) {
	if h.result.Check, err = h.checkOf(ctx, asked.Pull, asked.Comment); err != nil {
		return errors.Join(err, h.ShowCheck(ctx, asked, view.Failed(h.Commands.Secrets.Redact(err.Error()))))
	}
	return nil
}

// CheckDefinition returns the definition for a check, from a commit of the base branch.
func (h *Handler) CheckDefinition(ctx context.Context, branch, tip string) (spec.Definition, error) {
	catalog, err := definitions{source: h.Source, tip: tip}.catalog(ctx)
	if err != nil {
		return spec.Definition{}, err
	}
	inputs := h.Step.Inline
	if !h.Step.Check && h.Step.Loop == "" && catalog.Has(spec.DefaultName) {
		inputs = spec.Inline{} // As for any comment, default.yml comes before the inputs.
	}
	name := h.Step.Loop
	if !h.Step.Check && !catalog.Has(name) {
		name = "" // A step that runs loops may name one that its inputs define.
	}
	def, err := catalog.ForCheck(name, inputs)
	if err != nil {
		err = fmt.Errorf("%w\n(definitions are read from the branch %s)", err, branch)
	}
	return def, err
}

// ShowCheck posts the result of a check.
func (h *Handler) ShowCheck(ctx context.Context, req CheckRequest, markdown string) error {
	if req.Comment != 0 {
		_, _, _ = h.Ledger(ctx) // This names the App, whose reply the result may replace.
	}
	return h.Mirror.ShowCheck(ctx, req.Pull, req.Comment, markdown)
}
