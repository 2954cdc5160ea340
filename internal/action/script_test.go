package action_test

// The scenarios in testdata drive the real program, one process for each
// workflow run, against the test forge. testdata/README.md lists the commands.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/looptick/looptick/internal/testing/forge"
	"github.com/looptick/looptick/internal/testing/model"
	"github.com/looptick/looptick/internal/testing/program"
)

func TestMain(m *testing.M) { program.Run(m) }

func TestScenarios(t *testing.T) { runScripts(t, "testdata", commands()) }

// The stories are told again for the other ways to run, among the full tests.
func TestStories(t *testing.T) { runScripts(t, "testdata/stories", commands()) }

// The App's scenarios add its servers, each a process too.
func TestApp(t *testing.T) { runScripts(t, "testdata/app", commands()) }

// A world is one scenario's GitHub, and what has happened in it.
type world struct {
	t     testing.TB
	forge *forge.Forge
	repo  *forge.Repo
	issue int // the pull request or issue that was opened last

	// dir holds bin, shared and runner. Agents run as other users, so anyone can reach it.
	dir     string
	env     []string // what the runner's machine adds to a step's variables
	launch  launcher
	program string // the looptick that steps run
	model   *model.Server
	service *service // nil with no App

	jobs []*job // those that have ended, in that order
	held *job

	metered struct{ calls, pushes int } // the totals at the last `meter`
}

type (
	command  func(w *world, ts *testscript.TestScript, neg bool, args []string)
	worldKey struct{}
)

func runScripts(t *testing.T, dir string, commands map[string]command) {
	params := testscript.Params{Dir: dir, Setup: setUp, Condition: condition, Cmds: map[string]func(*testscript.TestScript, bool, []string){}}
	for name, do := range commands {
		params.Cmds[name] = func(ts *testscript.TestScript, neg bool, args []string) {
			w := ts.Value(worldKey{}).(*world)
			do(w, ts, neg, args)
			w.settle()
		}
	}
	testscript.Run(t, params)
}

// programs are all that a step finds on PATH. With neither claude nor npm among
// them, no scenario can start or install a real agent by accident.
const programs = "git sh cat cp env grep head id mkdir mv rm sleep tar tr yes"

func setUp(env *testscript.Env) error {
	t := env.T().(testing.TB)
	dir, err := os.MkdirTemp("/tmp", "looptick-scenario-")
	if err != nil {
		return err
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	w := &world{t: t, forge: forge.New(t), dir: dir, launch: asProcess, program: program.Path(), env: []string{"PATH=" + dir + "/bin", program.Shared + "=" + dir + "/shared"}}
	env.Values[worldKey{}] = w
	env.Setenv("SHARED", w.shared(""))
	env.Setenv("RUNNER", dir+"/runner")
	for _, name := range []string{".", "bin", "shared", "runner"} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o777); err != nil {
			return err
		}
		if err := os.Chmod(filepath.Join(dir, name), 0o777); err != nil {
			return err
		}
	}
	if err := w.provide(strings.Fields(programs)...); err != nil {
		return err
	}
	return addProject(env.WorkDir)
}

func (w *world) shared(name string) string { return filepath.Join(w.dir, "shared", name) }

// provide puts programs of this machine on the steps' PATH.
func (w *world) provide(names ...string) error {
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil {
			return err
		}
		if err := os.Symlink(path, filepath.Join(w.dir, "bin", name)); err != nil {
			return err
		}
	}
	return nil
}

// addProject adds those files of the common project that a scenario does not bring itself.
func addProject(work string) error {
	project, err := txtar.ParseFile("testdata/project.archive")
	if err != nil {
		return err
	}
	for _, f := range project.Files {
		path := filepath.Join(work, f.Name)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, f.Data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func condition(name string) (bool, error) {
	if name != "root" {
		return false, fmt.Errorf("unknown condition %q", name)
	}
	return os.Geteuid() == 0, nil
}
