package view

import (
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// A Check is the verdict on someone else's change. In it a broken rule, or passing only with changed tests, is a doubt.
type Check struct {
	// Def has all the checks, and the verdicts only the local ones.
	Def               spec.Definition
	Base, Commit      string
	Baseline, Verdict verdict.Verdict
}
