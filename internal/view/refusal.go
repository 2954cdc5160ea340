package view

import "github.com/looptick/looptick/internal/core/verdict"

// Refusal says in plain text why the guard refuses a commit that broke a rule, or passes only with changed tests.
func Refusal(v verdict.Verdict) string {
	return style(plain).verdict(v)
}
