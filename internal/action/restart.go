package action

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
)

// Restart replaces this process with `looptick action`, whose environment it reads as `env -0` prints it. That is how
// the host action gets its variables through sudo, which may drop them, and whose arguments any user can read.
// It returns only on an error.
func Restart(environment io.Reader) error {
	data, err := io.ReadAll(environment)
	if err != nil {
		return fmt.Errorf("reading the step's variables from standard input: %w", err)
	}
	self, err := os.Executable()
	if err == nil {
		err = syscall.Exec(self, []string{self, "action"}, strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00"))
	}
	return fmt.Errorf("restarting with the step's variables: %w", err)
}
