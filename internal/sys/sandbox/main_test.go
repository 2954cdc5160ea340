package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/sys/treecopy"
)

// scriptVariable makes the test binary stand in for looptick: it prints its
// site's root and runs the script in a box.
const scriptVariable = "SANDBOX_TEST_SCRIPT"

// sharedVariable lists the folders in which a test lets commands write.
const sharedVariable = "SANDBOX_TEST_SHARED"

func TestMain(m *testing.M) {
	WritableVariable = sharedVariable
	if len(os.Args) > 1 && os.Args[1] == tryCommand {
		if err := try(os.Args[2], os.Args[3], os.Args[4]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	if script := os.Getenv(scriptVariable); script != "" {
		if err := standIn(script); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func standIn(script string) error {
	s, err := Open(Options{})
	if err != nil {
		return err
	}
	fmt.Println(s.Root())
	b, err := s.Box("agent")
	if err != nil {
		return err
	}
	if _, err := b.Run(context.Background(), Command{Args: Shell(script), Stdout: os.Stdout}); err != nil {
		return err
	}
	return s.Close()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, o Options) (*Site, *Box) {
	t.Helper()
	s, err := Open(o)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	check(t, s.Check())
	b, err := s.Box("agent")
	check(t, err)
	return s, b
}

func run(t *testing.T, b *Box, c Command) (Exit, string) {
	t.Helper()
	var out strings.Builder
	c.Stdout, c.Stderr = &out, &out
	if c.Timeout == 0 {
		c.Timeout = time.Minute
	}
	exit, err := b.Run(t.Context(), c)
	check(t, err)
	return exit, out.String()
}

// sh runs a script, whatever its exit code, and returns its output.
func sh(t *testing.T, b *Box, script string, env ...string) string {
	t.Helper()
	_, out := run(t, b, Command{Args: Shell(script), Env: env})
	return out
}

// publicDir returns a folder that permissions do not protect from anyone.
func publicDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "sandbox-test")
	check(t, err)
	t.Cleanup(func() { check(t, treecopy.Remove(dir)) })
	check(t, os.Chmod(dir, 0o777))
	dir, err = filepath.EvalSymlinks(dir)
	check(t, err)
	return dir
}

func write(t *testing.T, path, text string, mode os.FileMode) string {
	t.Helper()
	check(t, os.WriteFile(path, []byte(text), mode))
	check(t, os.Chmod(path, mode))
	return path
}
