package verify

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/workspace"
)

// maxListing bounds what each.run may print.
const maxListing = 4 << 20

// A listing holds a command's output, and one byte more than fits. It then stops the command.
type listing struct {
	strings.Builder
	stop func()
}

func (l *listing) Write(p []byte) (int, error) {
	l.Builder.Write(p[:min(len(p), maxListing+1-l.Len())])
	if l.Len() > maxListing {
		l.stop()
	}
	return len(p), nil
}

// List runs a campaign's each.run on the starting commit, and returns its lines as the verdict's Items.
func (v *Verifier) List(ctx context.Context, r Request) (judged verdict.Verdict, err error) {
	at := &verification{Verifier: v, Request: r}
	if judged.Setup, err = at.open(ctx, r.Commit); judged.Setup != nil || err != nil {
		return judged, err
	}
	r.Stage("listing the items")
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	printed := listing{stop: stop}
	command := spec.Check{Name: "each.run", Run: r.Def.Each.Run, Timeout: spec.Duration(spec.SetupTimeout), PassExit: []int{0}}
	ran, err := at.checkout.Exec(ctx, command, &printed, nil)
	if printed.Len() > maxListing {
		return judged, verdict.Fault{Permanent: true, Message: fmt.Sprintf("each.run printed over %d MB; have it print fewer items", maxListing>>20)}
	} else if err != nil {
		return judged, err
	}
	said := ran.Out.Excerpt(workspace.MaxOutput)
	_, secret := at.checkout.Secrets.Find(printed.String())
	switch foundNothing := ran.Exit.Code == 1 && !ran.Exit.TimedOut && said == ""; { // That is how grep says so.
	case ran.Cause != "" && !foundNothing:
		err = fmt.Errorf("failed (%s).%s\n%s", ran.Cause, at.checkout.Fence.Blocked().Advice(), said)
	case said != "" && strings.TrimSpace(printed.String()) == "": // A pipeline hides the exit of all but its last command.
		err = fmt.Errorf("listed nothing, and said this; if it is no error, add 2>/dev/null:\n%s", said)
	case secret:
		err = errors.New("printed a secret, which would be stored; have it print only the items")
	}
	if err != nil {
		return judged, verdict.Fault{Permanent: true, Message: "each.run " + err.Error()}
	}
	for line := range strings.Lines(output.Newlines(strings.TrimPrefix(printed.String(), "\ufeff"))) {
		if line = strings.TrimSpace(line); line != "" {
			judged.Items = append(judged.Items, line)
		}
	}
	return judged, nil
}

// An ItemCommit is one of a batch's commits, each of which builds on the one before.
type ItemCommit struct{ Item, Commit string }

// Together makes each item's local checks on the last of some commits. If one fails, the verdict is of the first commit
// on which it does, from that item's own on, and Breaker says which that is.
func (v *Verifier) Together(ctx context.Context, r Request, commits []ItemCommit) (verdict.Verdict, error) {
	def, stage := r.Def.OnlyLocal(), r.Stage
	r.Stage, r.NoEvidence = func(string) {}, true
	check := func(item string, at int) (verdict.Verdict, error) {
		r.Def, r.Item, r.Commit = def.ForItem(item), item, commits[at].Commit
		judged, err := v.watchingDisk(ctx, (&verification{Verifier: v, Request: r}).baseline)
		if _, cannotRun := errors.AsType[MisconfiguredError](err); cannotRun {
			err = nil // The checks ran for the item alone, so a commit has broken them.
		}
		judged.Breaker = at + 1
		return judged, err
	}
	if _, err := v.Guard(ctx, r.Project); err != nil {
		return verdict.Verdict{}, err
	}
	r.Def, r.Item, r.Commit = def.ForItem(commits[0].Item), commits[0].Item, commits[0].Commit
	if err := (&verification{Verifier: v, Request: r}).warm(ctx); err != nil {
		return verdict.Verdict{}, err
	}
	stage("checking the batch's items together")
	last := len(commits) - 1
	for i, c := range commits {
		judged, err := check(c.Item, last)
		if err != nil {
			return judged, err
		} else if judged.NoFailures() {
			continue
		}
		stage("finding the item that breaks the batch")
		for at := i; at < last; at++ {
			if earlier, err := check(c.Item, at); !earlier.NoFailures() || err != nil {
				return earlier, err
			}
		}
		return judged, nil
	}
	return verdict.Verdict{}, nil
}
