package loop

import (
	"slices"

	"github.com/looptick/looptick/internal/core/verdict"
)

// wholeOutputs is how many of the latest trials keep the whole output of their checks.
const wholeOutputs = 10

// AgentFiles returns the blobs that a later agent may be given beside its prompt, in order: every attempt's diff, and
// the checks' output on the starting commit, the best one and the latest ones. A run that is over needs none.
func (s State) AgentFiles() (ids []string) {
	if !s.Live() {
		return nil
	}
	verdicts := []*verdict.Verdict{s.Baseline, new(s.BestVerdict())}
	if s.Partial != nil {
		verdicts = append(verdicts, &s.Partial.Verdict)
	}
	for i, t := range s.Trials {
		if t.Diff != "" {
			ids = append(ids, t.Diff)
		}
		if i >= len(s.Trials)-wholeOutputs {
			verdicts = append(verdicts, t.Verdict)
		}
	}
	for _, v := range verdicts {
		if v != nil {
			ids = append(ids, v.Logs()...)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
