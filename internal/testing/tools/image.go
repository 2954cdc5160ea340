package tools

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// dockerCapabilities are the ones that Docker grants a container by default.
const dockerCapabilities = "CAP_AUDIT_WRITE,CAP_CHOWN,CAP_DAC_OVERRIDE,CAP_FOWNER,CAP_FSETID,CAP_KILL,CAP_MKNOD," +
	"CAP_NET_BIND_SERVICE,CAP_NET_RAW,CAP_SETFCAP,CAP_SETGID,CAP_SETPCAP,CAP_SETUID,CAP_SYS_CHROOT"

// An Image is a target of the repository's Dockerfile, built on stand-in base images.
type Image struct {
	id         string
	root       string // the repository
	entrypoint []string
}

// A Mount shows the host's file or folder Source at Target in a container.
type Mount struct {
	Source, Target string
	ReadOnly       bool
}

// A Container is one run of an image, as the image's user. It shares the test's
// network, and so reaches servers on loopback. Unlike Docker's, it shares the
// test's process ids too: its first process is not PID 1.
type Container struct {
	Env    []string // NAME=value
	Mounts []Mount
}

var (
	buildAction = sync.OnceValues(func() (Image, error) { return build("--tag", "looptick", "--target", "released") })
	buildSource = sync.OnceValues(func() (Image, error) { return build("--tag", "looptick-source") })
	buildServer = sync.OnceValues(func() (Image, error) { return build("--tag", "looptick-server", "--target", "server") })
)

// Build builds the action's image as a release does, once for each test process.
func Build(t testing.TB) Image {
	t.Helper()
	return built(t, buildAction)
}

// BuildUnreleased builds the action's image as a runner does, once for each test process.
// Its containers compile looptick, for which they need what is returned with it.
func BuildUnreleased(t testing.TB) (Image, Container) {
	t.Helper()
	return built(t, buildSource), Container{
		Env: []string{"GOPROXY=file:///mnt/modules"},
		Mounts: []Mount{
			{Source: os.Getenv("GOMODCACHE") + "/cache/download", Target: "/mnt/modules", ReadOnly: true},
			{Source: os.Getenv("GOCACHE"), Target: "/root/.cache/go-build"},
		},
	}
}

// BuildServer builds the server's image, once for each test process.
func BuildServer(t testing.TB) Image {
	t.Helper()
	return built(t, buildServer)
}

func built(t testing.TB, buildOnce func() (Image, error)) Image {
	t.Helper()
	requireLoopbackOnly(t)
	installed(t, "stamps/bases")
	image, err := buildOnce()
	if err != nil {
		t.Fatal(err)
	}
	return image
}

func build(flags ...string) (Image, error) {
	paths, err := output(exec.Command("go", "env", "GOMOD", "GOMODCACHE", "GOCACHE"))
	if err != nil {
		return Image{}, err
	}
	goMod, caches, _ := strings.Cut(paths, "\n")
	modules, compiled, _ := strings.Cut(caches, "\n")
	image := Image{root: filepath.Dir(goMod)}
	log, err := output(buildah(slices.Concat([]string{"build", "--pull-never", "--layers"}, flags, []string{
		"--volume", modules + "/cache/download:/mnt/modules:ro", "--build-arg", "GOPROXY=file:///mnt/modules",
		"--volume", compiled + ":/root/.cache/go-build", image.root})...))
	if err != nil {
		return Image{}, err
	}
	// The log ends with the id. The tag will not do: another process may move it.
	image.id = log[strings.LastIndexByte(log, '\n')+1:]
	description, err := output(buildah("inspect", "--type", "image", image.id))
	if err != nil {
		return Image{}, err
	}
	var inspected struct {
		OCIv1 struct{ Config struct{ Entrypoint []string } }
	}
	err = json.Unmarshal([]byte(description), &inspected)
	image.entrypoint = inspected.OCIv1.Config.Entrypoint
	return image, err
}

// Run runs a command in a new container, and returns its exit code and all
// that it printed.
func (i Image) Run(t testing.TB, c Container, command ...string) (int, string) {
	t.Helper()
	return i.run(t, c, "/", command)
}

// Start runs the image's entry point in the background. The function that it
// returns sends SIGTERM, waits, and gives the exit code and all that was printed.
func (i Image) Start(t testing.TB, c Container) (stop func() (int, string)) {
	t.Helper()
	cmd, remove := i.command(t, c, "/", i.entrypoint)
	t.Cleanup(remove)
	var log strings.Builder
	cmd.Stdout, cmd.Stderr = &log, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stop = sync.OnceValues(func() (int, string) {
		// Sent to buildah, the signal would reach the container as SIGKILL.
		_ = syscall.Kill(cmp.Or(descendant(cmd.Process.Pid, i.entrypoint[0]), cmd.Process.Pid), syscall.SIGTERM)
		_ = cmd.Wait() // the exit code tells
		return cmd.ProcessState.ExitCode(), log.String()
	})
	t.Cleanup(func() { stop() })
	return stop
}

// descendant finds the process at or below pid that runs program, or else gives 0.
func descendant(pid int, program string) int {
	// A process that has ended has none of these files.
	if line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); strings.HasPrefix(string(line), program+"\x00") {
		return pid
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(children)) {
			child, _ := strconv.Atoi(field)
			if found := descendant(child, program); found != 0 {
				return found
			}
		}
	}
	return 0
}

func (i Image) run(t testing.TB, c Container, dir string, command []string) (int, string) {
	t.Helper()
	cmd, remove := i.command(t, c, dir, command)
	defer remove()
	log, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), string(log)
}

// command makes a container, and returns what runs in it and what removes it.
func (i Image) command(t testing.TB, c Container, dir string, command []string) (*exec.Cmd, func()) {
	t.Helper()
	name, err := output(buildah("from", "--pull-never", i.id))
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"run", "--cap-add", dockerCapabilities, "--workingdir", dir}
	for _, pair := range c.Env {
		args = append(args, "--env", pair)
	}
	for _, m := range c.Mounts {
		volume := m.Source + ":" + m.Target
		if m.ReadOnly {
			volume += ":ro"
		}
		args = append(args, "--volume", volume)
	}
	return buildah(append(append(args, name, "--"), command...)...), func() {
		if _, err := output(buildah("rm", name)); err != nil {
			t.Error(err)
		}
	}
}

func imageDir() string { return filepath.Join(os.Getenv("LOOPTICK_TEST_TOOLS"), "image") }

func buildah(args ...string) *exec.Cmd {
	cmd := exec.Command("buildah", args...)
	cmd.Env = append(os.Environ(), "BUILDAH_ISOLATION=chroot", "CONTAINERS_STORAGE_CONF="+imageDir()+"/storage.conf")
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
