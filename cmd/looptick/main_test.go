package main

import (
	"testing"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A bad pattern panics here, and not when a person first meets it.
func TestEveryPatternCompiles(t *testing.T) {
	if lazyregexp.CompileAll() == 0 {
		t.Error("the program declares no pattern")
	}
}
