// Command looptick keeps a coding agent working on a goal until checks that the
// agent cannot touch say the goal is met.
package main

import (
	"os"

	"github.com/looptick/looptick/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
