//go:build full && linux

package cli_test

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/looptick/looptick/internal/testing/farnet"
	"github.com/looptick/looptick/internal/testing/tools"
)

// TestFenceScenarios runs testdata/fence/*.txtar, beside a far network.
func TestFenceScenarios(t *testing.T) {
	heard := os.Getenv(farnet.Variable)
	if heard == "" {
		farnet.Rerun(t, "-test.run=^TestFenceScenarios$")
		return
	}
	params := scenarios(t, "testdata/fence")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		err := setup(env)
		env.Setenv(farnet.Variable, heard)
		env.Setenv("PATH", env.Getenv("PATH")+":"+tools.Dir(t)+"/go/bin:"+tools.Dir(t)+"/runners/bin:/usr/bin:/bin")
		return err
	}
	testscript.Run(t, params)
}
