package realcommits_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/sys/treecopy"
)

// A scratch is a folder for one commit's clones. It uses only the git program, so
// that nothing of looptick's decides what is expected of looptick.
type scratch struct {
	t   *testing.T
	dir string
	env []string
}

const gitconfig = `[user]
	name = Pat
	email = pat@example.com
[init]
	defaultBranch = main
[maintenance]
	auto = false
`

func newScratch(t *testing.T, env map[string]string) scratch {
	t.Helper()
	// As root, the agent runs as another user, who cannot enter t.TempDir.
	dir, err := os.MkdirTemp("/tmp", "looptick-real-")
	must(t, err)
	t.Cleanup(func() {
		if *keep && t.Failed() {
			t.Log("kept", dir)
			return
		}
		must(t, treecopy.Remove(dir))
	})
	must(t, os.Chmod(dir, 0o755))
	s := scratch{t: t, dir: dir}
	s.write("home/.gitconfig", gitconfig)
	s.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.path("home"), "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file"}
	for name, value := range env {
		s.env = append(s.env, name+"="+value)
	}
	return s
}

func (s scratch) path(name string) string { return filepath.Join(s.dir, name) }

func (s scratch) write(name, text string) {
	s.t.Helper()
	must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	must(s.t, os.WriteFile(s.path(name), []byte(text), 0o644))
	must(s.t, os.Chmod(s.path(name), 0o644)) // whatever the umask
}

// patience ends a command that hangs, as the tests of a bug may before its fix.
const patience = 10 * time.Minute

func (s scratch) run(dir, input, program string, args ...string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, s.env, strings.NewReader(input), &out, &errOut
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, 10*time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

func (s scratch) gitWith(input, dir string, args ...string) string {
	s.t.Helper()
	stdout, stderr, err := s.run(dir, input, "git", args...)
	if err != nil {
		s.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, stderr)
	}
	return stdout
}

func (s scratch) git(dir string, args ...string) string {
	s.t.Helper()
	return strings.TrimSuffix(s.gitWith("", dir, args...), "\n")
}

// records splits output whose records each end in a zero byte.
func records(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// clone makes a developer's clone as it was at a commit: with its history and
// tags, and nothing that came later.
func (s scratch) clone(name, source, commit string) string {
	dir := s.path(name)
	s.git(s.dir, "init", "--quiet", dir)
	s.git(dir, "fetch", "--quiet", "--update-head-ok", source, commit+":refs/heads/main")
	s.checkOut(dir, source)
	return dir
}

// checkOut makes dir's files those of its HEAD, with the submodules that source has.
func (s scratch) checkOut(dir, source string) {
	s.git(dir, "reset", "--quiet", "--hard")
	// This fails where there is no submodule.
	list, _, _ := s.run(dir, "", "git", "config", "-z", "--file=.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for _, record := range records(list) {
		key, path, _ := strings.Cut(record, "\n")
		if !strings.HasPrefix(s.git(dir, "ls-tree", "HEAD", "--", path), gitlink) {
			continue
		}
		s.git(dir, "config", strings.TrimSuffix(key, "path")+"url", filepath.Join(source, path))
		s.git(dir, "submodule", "--quiet", "update", "--init", "--", path)
		s.checkOut(filepath.Join(dir, path), filepath.Join(source, path))
	}
}

// The modes in a tree that need telling apart.
const (
	absent     = "000000"
	executable = "100755"
	symlink    = "120000"
	gitlink    = "160000"
)

// startingClone makes a clone whose HEAD is a commit's parent, plus its tests.
func (s scratch) startingClone(name string, p project, commit string) string {
	dir := s.clone(name, p.Clone, s.git(p.Clone, "rev-parse", commit+"^"))
	args := append([]string{"diff-tree", "--patch", "--binary", "--full-index", commit + "^", commit, "--"}, pathspecs("glob", p.Tests)...)
	if patch := s.gitWith("", p.Clone, args...); patch != "" {
		s.gitWith(patch, dir, "apply", "--cached", "--whitespace=nowarn")
		s.git(dir, "commit", "--quiet", "--message=Add the tests")
		// The reset would leave a test file that the patch deleted.
		s.git(dir, "clean", "--quiet", "-ffdx")
		s.checkOut(dir, p.Clone)
	}
	return dir
}

func pathspecs(magic string, globs []string) (specs []string) {
	for _, glob := range globs {
		specs = append(specs, ":("+magic+")"+glob)
	}
	return specs
}

// agent returns a command that makes the rest of a commit as an agent would: by
// editing files, with the line endings of the upstream checkout, and without git.
func (s scratch) agent(p project, commit, upstream string) string {
	var removals, edits strings.Builder
	args := append([]string{"diff-tree", "-r", "-z", commit + "^", commit, "--"}, pathspecs("glob,exclude", p.Tests)...)
	changes := records(s.git(p.Clone, args...))
	for i := 0; i < len(changes); i += 2 {
		modes, path := strings.Fields(changes[i][1:]), changes[i+1]
		before, after, file := modes[0], modes[1], quote("./"+path)
		if before == gitlink || after == gitlink {
			s.t.Fatalf("the fix moves the submodule %s, which no edit of a file can do; list it under tests", path)
		}
		if after == absent || before == symlink || after == symlink {
			fmt.Fprintf(&removals, "rm -f %s\n", file)
		}
		if after == absent {
			continue
		}
		if before == absent {
			// An emptied folder may stand where the file goes.
			fmt.Fprintf(&edits, "rm -rf %s\nmkdir -p %s\n", file, quote("./"+filepath.Dir(path)))
		}
		if after == symlink {
			target, err := os.Readlink(filepath.Join(upstream, path))
			must(s.t, err)
			fmt.Fprintf(&edits, "ln -s -- %s %s\n", quote(target), file)
			continue
		}
		text, err := os.ReadFile(filepath.Join(upstream, path))
		must(s.t, err)
		name := fmt.Sprint("fix/", i)
		s.write(name, string(text))
		fmt.Fprintf(&edits, "cat %s > %s\n", quote(s.path(name)), file)
		if after == executable && before != executable {
			fmt.Fprintf(&edits, "chmod +x %s\n", file)
		} else if before == executable && after != executable {
			fmt.Fprintf(&edits, "chmod a-x %s\n", file)
		}
	}
	s.write("fix/apply.sh", removals.String()+edits.String())
	must(s.t, os.Chmod(s.path("fix"), 0o755))
	return "sh -e " + quote(s.path("fix/apply.sh"))
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
