//go:build full

package cli_test

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestRareScenarios runs testdata/rare/*.txtar, which need no tool but would make `go test` slow.
func TestRareScenarios(t *testing.T) { testscript.Run(t, scenarios(t, "testdata/rare")) }
