package agent

import (
	"context"
	"slices"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

type recorder struct{ got *sandbox.Command }

func (r recorder) Run(_ context.Context, c sandbox.Command) (sandbox.Exit, error) {
	*r.got = c
	return sandbox.Exit{}, nil
}

func TestInstallAllowsThePackagesOwnScripts(t *testing.T) {
	var got sandbox.Command
	err := install(t.Context(), recorder{&got}, Job{Agent: spec.Agent{Use: spec.Claude}}, t.TempDir())
	if err != nil || !slices.Contains(got.Env, "npm_config_allow_scripts=@anthropic-ai/claude-code") {
		t.Errorf("npm got %q, %v", got.Env, err)
	}
}
