package sandbox

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// A supervisor reads a plan from its standard input. After that, a byte asks it
// to stop the command gently, and the end of the input means that looptick is
// gone. The command's streams are its descriptors 3 to 5. It exits with the
// command's code, and prints only outsideMark, or why it has failed itself.
const (
	supervisorName = "looptick-supervisor"
	firstStream    = 3
	grace          = 2 * time.Second
	outsideMark    = "\x00"
	// lingering is how long a process must outlive its command to count as left running.
	lingering = time.Second
)

var markOutside = sync.OnceFunc(func() { fmt.Print(outsideMark) })

type plan struct {
	Args      []string // empty for a trial run, which only sets up
	Dir       string
	Inherited map[string]string
	Env       []string
	Account   account
	OneOutput bool // the command's standard error is its standard output
	Observe   bool

	Namespaces bool
	UID, GID   int    // looptick's own, which a new user namespace does not know
	Fence      *fence // nil if there is none
}

func (p plan) stderr() uintptr {
	if p.OneOutput {
		return firstStream + 1
	}
	return firstStream + 2
}

// A supervisor starts for every command, so it does not wait for main: most of the
// program's packages have not been initialised at this point, and never will be.
func init() {
	if len(os.Args) == 4 && os.Args[1] == probeName {
		if err := runProbe(os.Args[2], os.Args[3]); err != nil {
			fmt.Print(err)
			syscall.Exit(1)
		}
		syscall.Exit(0)
	}
	if len(os.Args) != 1 || os.Args[0] != supervisorName {
		return
	}
	code, err := runSupervisor()
	if err != nil {
		fmt.Print(err)
	}
	syscall.Exit(code) // os.Exit would run the hooks of coverage and race builds
}

func runSupervisor() (code int, err error) {
	// Catching signals, unlike ignoring them, is not passed on to the command.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	syscall.Umask(0o022)
	closeFilesOnExec()
	control := bufio.NewReader(os.Stdin)
	var p plan
	if err := gob.NewDecoder(control).Decode(&p); err != nil {
		return 1, fmt.Errorf("reading the plan: %w", err)
	}
	pid, err := startConfined(p)
	if pid == 0 && err == nil {
		return 0, nil
	}
	if refused, ok := errors.AsType[*startError](err); ok {
		_, _ = fmt.Fprintln(os.NewFile(p.stderr(), "stderr"), "looptick:", refused)
		return refused.code, nil
	}
	if err != nil {
		return 1, err
	}
	return watch(pid, control, p.Observe), nil
}

// closeFilesOnExec keeps the command from inheriting our open files, including those that looptick inherited.
func closeFilesOnExec() {
	for fd := range 3 {
		syscall.CloseOnExec(firstStream + fd)
	}
	open, _ := os.ReadDir(descriptorDir)
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil {
			syscall.CloseOnExec(fd)
		}
	}
}

// watch waits for the main process or for an order to stop, leaves no process
// behind, and returns the main process's exit code.
func watch(main int, control io.ByteReader, observe bool) int {
	code := 128 + int(syscall.SIGKILL)
	mainEnded, allEnded := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(allEnded)
		for waiting := true; ; {
			var status syscall.WaitStatus
			pid, err := syscall.Wait4(-1, &status, 0, nil)
			if errors.Is(err, syscall.ECHILD) {
				return
			}
			if waiting && pid == main {
				code, waiting = exitCode(status), false
				close(mainEnded)
			}
		}
	}()
	asked, abandoned := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(abandoned)
		if _, err := control.ReadByte(); err == nil {
			close(asked)
			_, _ = control.ReadByte()
		}
	}()

	select {
	case <-mainEnded:
		if observe {
			select {
			case <-allEnded:
			case <-time.After(lingering):
				markOutside()
			}
		}
	case <-abandoned:
	case <-asked:
		signalAll(main, syscall.SIGTERM)
		select {
		case <-allEnded:
		case <-abandoned:
		case <-time.After(grace):
		}
	}
	_ = syscall.Kill(-main, syscall.SIGKILL)
	// A process may fork while it is being killed, so repeat until none is left.
	for {
		select {
		case <-allEnded:
			return code
		case <-time.After(time.Millisecond):
			signalAll(main, syscall.SIGKILL)
		}
	}
}
