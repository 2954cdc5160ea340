package engine

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/verify/check"
)

// A VerifyArtifact is what the verify job hands over.
type VerifyArtifact struct {
	Ticket string `json:"ticket"`
	// Tree is what was verified. Each job makes its own commit of it.
	Tree    string          `json:"tree"`
	Verdict verdict.Verdict `json:"verdict"`
	Fault   *verdict.Fault  `json:"fault,omitempty"`
	Blobs   Blobs           `json:"blobs,omitempty"`
}

// Blobs are the files that an event refers to, by their ids.
type Blobs map[string][]byte

// readVerdict returns the verify job's verdict, if it is for the tree that awaits one in s. Its Spend is valid with
// any fault but errLost.
func (e *Engine) readVerdict(ctx context.Context, ticket loop.Address, s loop.State, read func() (VerifyArtifact, error)) (verdict.Verdict, error) {
	found, err := read()
	if err == nil {
		err = errors.Join(sameTicket(found.Ticket, ticket), checkSpend(found.Verdict.Spend))
	}
	switch {
	case err != nil:
	case found.Fault != nil:
		return found.Verdict, verdict.Fault{Permanent: found.Fault.Permanent, Message: e.Workspace.Clean(found.Fault.Message)}
	case found.Tree != treeOf(s):
		err = errors.New("its verdict is on another tree")
	case !answersAll(s, found.Verdict):
		err = errors.New("its verdict does not answer the definition's checks")
	default:
		err = e.storeBlobs(ctx, loop.Verified{Verdict: found.Verdict}, found.Blobs)
	}
	if err != nil {
		return verdict.Verdict{}, e.lost("verify", err)
	}
	return found.Verdict, nil
}

// answersAll reports whether a verdict has a result for each check, or a reason to have none.
func answersAll(s loop.State, v verdict.Verdict) bool {
	if v.Unjudged && (s.Baseline == nil || !s.Def.Has(spec.KindJudge)) {
		return false
	}
	if s.IsCampaign() {
		return !v.Unjudged && !slices.ContainsFunc(v.Results, func(r verdict.Result) bool { return r.Status == verdict.Pending })
	}
	if len(v.Results) == 0 {
		return !v.GuardAndSetupOK() || s.Unchanged() || len(s.Def.Verify) == 0
	}
	return slices.EqualFunc(v.Results, s.Def.Verify, func(r verdict.Result, c spec.Check) bool {
		return r.Name == c.Name && slices.Contains([]verdict.Status{verdict.Passed, verdict.Failed, verdict.Skipped, verdict.Asked}, r.Status)
	})
}

func sameTicket(given string, want loop.Address) error {
	if given != want.String() {
		return errors.New("it is for another tick")
	}
	return nil
}

// checkSpend refuses a spend that would refill a budget or overflow a sum.
func checkSpend(spend verdict.Spend) error {
	for _, amount := range []float64{
		float64(spend.Reported), float64(spend.Estimated), float64(spend.Assumed), float64(spend.Tokens), float64(spend.Unknown),
		float64(spend.Unmetered.ByProgram), float64(spend.Unmetered.ByTime),
	} {
		if math.IsNaN(amount) || amount < 0 || amount > math.MaxInt32 {
			return errors.New("its spend is out of range")
		}
	}
	return nil
}

func logsOf(p loop.Payload) []string {
	verified, _ := p.(loop.Verified)
	return verified.Verdict.Logs()
}

func (e *Engine) readBlobs(p loop.Payload) (_ Blobs, err error) {
	blobs := Blobs{}
	for _, blob := range loop.Blobs(p) {
		if blobs[blob.ID], err = e.Repo.ReadBlob(blob.ID, math.MaxInt64); err != nil {
			return nil, err
		}
	}
	for _, id := range logsOf(p) {
		// A verdict that an earlier tick began names logs that are stored already.
		if data, err := e.Repo.ReadBlob(id, math.MaxInt64); err == nil {
			blobs[id] = data
		}
	}
	return blobs, nil
}

func (e *Engine) storeBlobs(ctx context.Context, p loop.Payload, blobs Blobs) error {
	for _, id := range logsOf(p) {
		if !objectID.MatchString(id) {
			return errors.New("it names a log by something other than an id")
		}
		if data := blobs[id]; len(data) > 0 && len(data) <= check.MaxLog {
			if _, err := e.Repo.WriteBlob(ctx, data); err != nil {
				return err
			}
		}
	}
	for _, blob := range loop.Blobs(p) {
		if id, err := e.Repo.WriteBlob(ctx, blobs[blob.ID]); err != nil {
			return err
		} else if id != blob.ID {
			return errors.New("a file that it refers to is missing or changed")
		}
	}
	return nil
}
