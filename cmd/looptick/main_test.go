package main

import (
	"testing"

	"github.com/looptick/looptick/internal/lazy"
)

// A bad pattern panics here, and not when a person first meets it.
func TestEveryPatternCompiles(t *testing.T) {
	if lazy.CompileAll() == 0 {
		t.Error("the program declares no pattern")
	}
}
