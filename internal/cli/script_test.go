package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"github.com/looptick/looptick/internal/sys/treecopy"
	"github.com/looptick/looptick/internal/testing/program"
)

func TestMain(m *testing.M) { program.Run(m) }

// TestScenarios runs testdata/*.txtar. testdata/README.md says how to write one.
func TestScenarios(t *testing.T) {
	testscript.Run(t, scenarios(t, "testdata"))
}

// programs are all that a scenario finds on PATH, so none can start a real agent.
var programs = strings.Fields(`looptick git sh cat chmod cp dd dirname find grep head id ln ls
	mkdir mkfifo mv rm sed sleep tail touch tr uname wc yes`)

func scenarios(t *testing.T, dir string) testscript.Params {
	t.Helper()
	// As root, agents and checks run as other users, who cannot enter t.TempDir.
	public, err := os.MkdirTemp("/tmp", "looptick-scenarios-")
	must(t, err)
	t.Cleanup(func() { must(t, treecopy.Remove(public)) })
	bin := filepath.Join(public, "bin")
	must(t, os.CopyFS(bin, os.DirFS("testdata/bin")))
	helpers, err := filepath.Glob(filepath.Join(bin, "*"))
	must(t, err)
	for _, path := range append(helpers, public, bin) {
		must(t, os.Chmod(path, 0o755))
	}
	for _, name := range programs {
		path, err := exec.LookPath(name)
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(bin, name)))
	}
	makePath, noMake := exec.LookPath("make")
	if noMake == nil {
		must(t, os.Symlink(makePath, filepath.Join(bin, "make")))
	}
	project, err := filepath.Abs("testdata/project")
	must(t, err)

	return testscript.Params{
		Dir: dir, Cmds: commands, RequireExplicitExec: true, RequireUniqueNames: true,
		Condition: func(name string) (bool, error) {
			switch name {
			case "atime":
				return keepsAccessTimes(public)
			case "root":
				return os.Geteuid() == 0, nil
			case "make":
				return noMake == nil, nil
			default:
				return false, errors.New("unknown condition " + name)
			}
		},
		Setup: func(env *testscript.Env) error {
			shared, err := os.MkdirTemp(public, "")
			if err != nil {
				return err
			}
			for _, name := range []string{"", "bin", "home", "tmp"} {
				path := filepath.Join(shared, name)
				err = errors.Join(err, os.MkdirAll(path, 0o777), os.Chmod(path, 0o777))
			}
			// A helper finds the shared folder by the path that it was called by.
			for _, path := range helpers {
				err = errors.Join(err, os.Symlink(path, filepath.Join(shared, "bin", filepath.Base(path))))
			}
			env.Values[scenarioKey{}] = &scenario{project: project}
			env.Vars = append(env.Vars,
				"SHARED="+shared, "HOME="+shared+"/home", "TMPDIR="+shared+"/tmp", "PATH="+shared+"/bin:"+bin,
				"STORED="+filepath.Join(project, "..", "stored"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(env.WorkDir))
			return errors.Join(err, os.WriteFile(shared+"/home/.gitconfig", []byte(gitconfig), 0o644))
		},
	}
}

func keepsAccessTimes(dir string) (bool, error) {
	f, err := os.CreateTemp(dir, "")
	if err != nil {
		return false, err
	}
	longAgo := time.Unix(86400, 0)
	_, writeErr := f.WriteString("x")
	err = errors.Join(writeErr, f.Close(), os.Chtimes(f.Name(), longAgo, time.Time{}))
	_, readErr := os.ReadFile(f.Name())
	var stat unix.Stat_t
	err = errors.Join(err, readErr, unix.Stat(f.Name(), &stat))
	return time.Unix(stat.Atim.Unix()).After(longAgo), err
}

const gitconfig = `[user]
	name = Pat
	email = pat@example.com
[init]
	defaultBranch = main
[maintenance]
	auto = false
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
