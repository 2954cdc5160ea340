package action

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/view"
)

// A checkArtifact is what the verify job of split.yml found out about a pull request.
type checkArtifact struct {
	Check view.Check
	Error string
}

// check does as much of a pull request's check as the step's stage covers. In split jobs only the verify job, which
// has no write token, runs the repository's code.
func (st *step) check(ctx context.Context, req intake.CheckRequest) error {
	switch st.stage {
	case claim:
		st.handed = handover{ticket: req.String(), work: loop.Verify}
		return nil
	case execute:
		return errors.New("a check has no execute stage")
	case settle:
		found, err := artifactOf[checkArtifact](verify)()
		if err != nil {
			err = fmt.Errorf("the verify job gave no result: %w", err)
		} else if found.Error != "" {
			err = errors.New(found.Error)
		}
		return st.showCheck(ctx, req, found.Check, err)
	}
	c, err := st.makeCheck(ctx, req)
	if st.stage != verify {
		return st.showCheck(ctx, req, c, err)
	}
	found := checkArtifact{Check: c}
	if err != nil {
		found.Error = st.log.clean(err.Error())
	}
	return handOn(st, found, nil, err)
}

// makeCheck checks what a pull request adds to its merge base.
func (st *step) makeCheck(ctx context.Context, req intake.CheckRequest) (c view.Check, err error) {
	tip, err := st.store.Resolve(ctx, req.Base)
	if err != nil {
		return c, err
	} else if tip == "" {
		return c, fmt.Errorf("the base branch %s is gone; give the pull request another", req.Base)
	}
	def, err := st.handler.CheckDefinition(ctx, req.Base, tip)
	if err != nil {
		return c, err
	}
	commit, err := st.store.Commit(ctx, req.Head)
	if err != nil {
		return c, err
	}
	var base verdict.Commit
	if base.SHA, err = st.remote.MergeBase(ctx, tip, req.Head); err != nil {
		return c, err
	} else if base.SHA == "" {
		return c, fmt.Errorf("the pull request and %s have no recent commit in common; rebase it", req.Base)
	}
	if base, err = st.store.Commit(ctx, base.SHA); err != nil {
		return c, err
	}
	return st.engine.Check(ctx, def, base, commit, req.Base)
}

// showCheck reports a check, or the error that ended it, to the runner and on the pull request.
func (st *step) showCheck(ctx context.Context, req intake.CheckRequest, c view.Check, cause error) error {
	st.log.Stop()
	text := view.CheckFailed(req.Head, st.log.clean(fmt.Sprint(cause)))
	if cause == nil {
		st.checked, text = &c, c.Sheet().Markdown()
		st.log.summary = text
		st.log.Note(c.Sheet().String())
		for _, a := range c.Annotations() {
			st.log.annotate(a)
		}
	} else if ctx.Err() != nil && req.Comment == 0 {
		return cause // A newer push often cancels the job, and its result must stand.
	}
	ctx = context.WithoutCancel(ctx)
	if pull, err := st.api.Pull(ctx, req.Pull); err == nil && req.Comment == 0 && pull.Head != req.Head {
		st.log.Note("The comment is left alone, as the pull request has a newer commit.")
		return cause
	}
	switch err := st.handler.ShowCheck(ctx, req, text); {
	case err == nil:
	case req.Comment != 0:
		return errors.Join(cause, err)
	case ghapi.IsPermanent(err):
		st.log.Note("No comment was written, as the token may only read. With `pull-requests: write`, a pull request that is not from a fork gets one.")
	default:
		st.log.Warn("No comment was written: " + err.Error())
	}
	return cause
}

// concludeCheck returns the exit code of `looptick check`, and the step's own, which spares a doubt by default.
func (st *step) concludeCheck() (code, exit int) {
	switch c := st.checked; {
	case c.OK():
		return 0, 0
	case !c.Passed():
		return 1, 1
	case st.failOnDoubt:
		st.log.fail("The evidence is doubtful, which fail-on lists.")
		return 1, 1
	default:
		return 1, 0
	}
}

// annotate attaches a message to the job, and to a file's lines if it names them.
func (l *runnerLog) annotate(a view.Annotation) {
	fields := map[string]string{"title": a.Title}
	if a.Path != "" {
		fields["file"] = l.clean(a.Path)
	}
	if a.Line > 0 {
		fields["line"], fields["endLine"] = strconv.Itoa(a.Line), strconv.Itoa(a.EndLine)
	}
	switch runner := l.runner.WithFieldsMap(fields); a.Level {
	case view.AnnotateError:
		runner.Errorf("%s", l.clean(a.Text))
	case view.AnnotateWarning:
		runner.Warningf("%s", l.clean(a.Text))
	default:
		runner.Noticef("%s", l.clean(a.Text))
	}
}
