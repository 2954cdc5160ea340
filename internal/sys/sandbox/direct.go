package sandbox

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Direct runs commands unsandboxed, as the current user. The supervisor still enforces the time-out and kills leftover
// processes.
type Direct struct {
	// Env holds NAME=value entries, on top of the allow-listed base.
	Env []string
}

// Run is Box.Run. The command must have a Dir.
func (d Direct) Run(ctx context.Context, c Command) (Exit, error) {
	if err := ctx.Err(); err != nil {
		return Exit{}, err
	}
	p := plan{Args: c.Args, Dir: c.Dir, Inherited: inherited(), Env: slices.Concat(d.Env, c.Env)}
	exit, err := runSupervised(ctx, p, c)
	if err != nil {
		return exit, fmt.Errorf("running %s: %w", c.Args[0], err)
	}
	return exit, ctx.Err()
}

// AsPerson runs commands with a person's environment, except their GitHub tokens.
func AsPerson(environ []string) Direct {
	return Direct{Env: slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GITHUB_TOKEN", "GH_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN"}, name)
	})}
}
