// Package replica runs `looptick serve` as a process against the test forge, for tests only.
package replica

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/testing/forge"
)

// patience is how long anything may take on a machine that is busy with other tests.
const patience = 5 * time.Minute

// A Replica is one server, which may be started again at the same address.
type Replica struct {
	t       testing.TB
	secret  string
	command []string
	env     []string
	addr    string
	logFile string

	mu     sync.Mutex
	cmd    *exec.Cmd
	exited chan struct{}
}

// New prepares a server for an App. command is the program looptick, and env adds to its variables.
func New(t testing.TB, f *forge.Forge, app *forge.App, command []string, env ...string) *Replica {
	dir := t.TempDir()
	r := &Replica{t: t, secret: app.Secret, command: append(slices.Clip(command), "serve"), addr: freeAddress(t), logFile: filepath.Join(dir, "log")}
	r.env = append([]string{
		"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir, "GITHUB_SERVER_URL=" + f.ServerURL, "GITHUB_API_URL=" + f.APIURL, "LOOPTICK_ADDR=" + r.addr,
		fmt.Sprint("LOOPTICK_APP_ID=", app.ID), "LOOPTICK_PRIVATE_KEY=" + string(app.PEM), "LOOPTICK_WEBHOOK_SECRET=" + app.Secret,
	}, env...)
	t.Cleanup(func() { r.Signal(syscall.SIGKILL) })
	return r
}

// freeAddress picks a port below those that the system hands out, so that
// nothing takes it while the server is down.
func freeAddress(t testing.TB) string {
	for range 100 {
		addr := fmt.Sprintf("127.0.0.1:%d", 10_000+rand.N(20_000))
		if l, err := net.Listen("tcp", addr); err == nil && l.Close() == nil {
			return addr
		}
	}
	t.Fatal("replica: no free port")
	return ""
}

// URL returns the server's address.
func (r *Replica) URL() string { return "http://" + r.addr }

// Start starts the server, unless it is running, and returns once it has reconciled.
func (r *Replica) Start() {
	r.t.Helper()
	if r.running() {
		return
	}
	rounds := r.rounds()
	log, err := os.OpenFile(r.logFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	r.must(err)
	cmd, exited := exec.Command(r.command[0], r.command[1:]...), make(chan struct{})
	cmd.Env, cmd.Stdout, cmd.Stderr = r.env, log, log
	r.must(errors.Join(cmd.Start(), log.Close()))
	go func() {
		_ = cmd.Wait() // the exit code tells
		close(exited)
	}()
	r.mu.Lock()
	r.cmd, r.exited = cmd, exited
	r.mu.Unlock()
	r.until("reconcile", func() bool { return r.rounds() > rounds || !r.running() })
}

func (r *Replica) process() (*exec.Cmd, chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cmd, r.exited
}

func (r *Replica) running() bool {
	cmd, exited := r.process()
	select {
	case <-exited:
		return false
	default:
		return cmd != nil
	}
}

// Signal ends the server with a signal, and returns its exit code.
func (r *Replica) Signal(signal syscall.Signal) int {
	cmd, exited := r.process()
	if cmd == nil {
		return 0
	}
	_ = cmd.Process.Signal(signal) // it may have ended already
	<-exited
	return cmd.ProcessState.ExitCode()
}

// Log returns what the server has printed, in all its lives.
func (r *Replica) Log() string {
	data, _ := os.ReadFile(r.logFile) // there is none before the first start
	return string(data)
}

func (r *Replica) rounds() int { return strings.Count(r.Log(), `"msg":"reconcil`) }

// Reconcile has a running server make a round that begins after this call.
func (r *Replica) Reconcile() {
	r.t.Helper()
	// The first round to end may have begun before.
	for range 2 {
		if rounds := r.rounds(); r.running() {
			r.Post("installation", []byte("{}"))
			r.until("reconcile", func() bool { return r.rounds() > rounds || !r.running() })
		}
	}
}

// Sign returns a body's X-Hub-Signature-256.
func Sign(secret string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

// Post sends a signed webhook, and returns the answer's status.
func (r *Replica) Post(event string, body []byte) int {
	r.t.Helper()
	req, err := http.NewRequest(http.MethodPost, r.URL()+"/webhook", bytes.NewReader(body))
	r.must(err)
	req.Header.Set("X-GitHub-Event", event)
	req.Header.Set("X-Hub-Signature-256", Sign(r.secret, body))
	resp, err := http.DefaultClient.Do(req)
	r.must(err)
	r.must(resp.Body.Close())
	return resp.StatusCode
}

// Metric returns the sum of the series that start with a name, or 0 if the server is down.
func (r *Replica) Metric(name string) (sum float64) {
	resp, err := http.Get(r.URL() + "/metrics")
	if err != nil {
		return 0
	}
	defer func() { _ = resp.Body.Close() }()
	text, _ := io.ReadAll(resp.Body) // the server may be killed meanwhile
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); strings.HasPrefix(line, name) {
			value, _ := strconv.ParseFloat(fields[len(fields)-1], 64)
			sum += value
		}
	}
	return sum
}

// PeakMemory returns the most bytes that the server's process has had resident. It needs Linux.
func (r *Replica) PeakMemory() (bytes float64) {
	cmd, _ := r.process()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	r.must(err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &bytes)
	r.must(err)
	return bytes * 1024
}

// Busy reports whether the server has a visit queued or under way.
func (r *Replica) Busy() bool { return r.Metric("looptick_queue_length") > 0 }

// Settle returns once the App has no webhook to send, and no server has work.
func Settle(app *forge.App, replicas ...*Replica) {
	sent := -1
	replicas[0].until("come to rest", func() bool {
		app.Flush()
		before := sent
		if sent = len(app.Deliveries()); slices.ContainsFunc(replicas, (*Replica).Busy) {
			sent = -1
		}
		return sent == before && sent >= 0
	})
}

func (r *Replica) until(what string, done func() bool) {
	r.t.Helper()
	for began := time.Now(); !done(); time.Sleep(min(time.Since(began)/4+time.Millisecond, 100*time.Millisecond)) {
		if time.Since(began) > patience {
			r.t.Fatalf("replica: the server does not %s:\n%s", what, r.Log())
		}
	}
}

func (r *Replica) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("replica: %v", err)
	}
}
