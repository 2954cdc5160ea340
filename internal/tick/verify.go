package tick

import (
	"context"
	"slices"

	"github.com/looptick/looptick/internal/guard"
	"github.com/looptick/looptick/internal/loop"
)

// Verify returns the verdict on the starting commit or, once that has one, on
// the open trial.
func (b *Bench) Verify(ctx context.Context, s loop.State) (loop.Verdict, error) {
	if s.Baseline == nil {
		return b.pass(ctx, s, s.Base.SHA)
	}
	if s.Unchanged() {
		return loop.Verdict{}, nil
	}
	commit := s.Open().Commit.SHA
	// An interrupted trial is stored for later, so the guard, which keeps secrets
	// out of the store, always gets to finish.
	changes, err := b.Repo.Diff(context.WithoutCancel(ctx), s.Base.SHA, commit)
	if err != nil {
		return loop.Verdict{}, err
	}
	breaches, err := guard.Inspect(b.Repo, changes, b.Secrets)
	if len(breaches) > 0 || err != nil {
		return loop.Verdict{Breaches: breaches}, err
	}
	verdict, err := b.pass(ctx, s, commit)
	if err != nil {
		return verdict, err
	}
	return b.confirm(ctx, s, commit, verdict)
}

// confirm runs the checks again if one has turned red, since a flaky check must
// not cost a good attempt. The checkout is new, so that a first run cannot leave
// behind what makes the second pass.
func (b *Bench) confirm(ctx context.Context, s loop.State, commit string, first loop.Verdict) (loop.Verdict, error) {
	worse := func(r loop.Result) bool { return r.WorseThan(s.Standing().Result(r.Name)) }
	if !slices.ContainsFunc(first.Results, worse) {
		return first, nil
	}
	second, err := b.pass(ctx, s, commit)
	for i, r := range first.Results {
		if again := second.Result(r.Name); worse(r) && again.Status == loop.Passed {
			again.Flaky = true
			first.Results[i] = again
		}
	}
	return first, err
}

// pass runs every check, in order, in one new checkout of a commit.
func (b *Bench) pass(ctx context.Context, s loop.State, commit string) (v loop.Verdict, err error) {
	box, err := b.Site.Box(checkBox)
	if err != nil {
		return v, err
	}
	if v.Setup, err = b.checkout(ctx, s, commit, box); v.Setup != nil || err != nil {
		return v, err
	}
	checkout := b.checks(s, box)
	for _, c := range s.Def.Verify {
		b.Observer.Stage(s, "checking: "+c.Name)
		result, err := checkout.Run(ctx, c)
		if err != nil {
			return v, err
		}
		v.Results = append(v.Results, result)
	}
	return v, nil
}
