package tools

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// A Browser is one tab of a headless Chromium, driven through its DevTools pipe.
type Browser struct {
	t       testing.TB
	to      *os.File
	from    *bufio.Reader
	session string
	calls   int
	loads   int // of pages, so far
}

type devtoolsParams struct {
	URL        string `json:"url,omitempty"`
	TargetID   string `json:"targetId,omitempty"`
	Flatten    bool   `json:"flatten,omitempty"`
	Expression string `json:"expression,omitempty"`
}

type devtoolsMessage struct {
	ID     int
	Method string
	Error  json.RawMessage
	Result struct {
		TargetID, SessionID string
		Result              struct{ Value string }
		ExceptionDetails    json.RawMessage
	}
}

// Chromium starts the system's Chromium, which stops when the test ends.
func Chromium(t testing.TB) *Browser {
	t.Helper()
	requireLoopbackOnly(t)
	commands, to, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	from, replies, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	cmd := exec.Command("chromium", "--headless", "--remote-debugging-pipe", "--user-data-dir="+home, "--disable-gpu", "--disable-quic",
		"--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it will not start as root otherwise
	}
	cmd.Env, cmd.ExtraFiles = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}, []*os.File{commands, replies}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatalf("a tool is missing, so run .ci/tools: %v", err)
	}
	_, _ = commands.Close(), replies.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_, _, _ = cmd.Wait(), to.Close(), from.Close()
	})
	if err := from.SetReadDeadline(time.Now().Add(2 * time.Minute)); err != nil {
		t.Fatal(err)
	}
	b := &Browser{t: t, to: to, from: bufio.NewReader(from)}
	tab := b.call("Target.createTarget", devtoolsParams{URL: "about:blank"}).Result.TargetID
	b.session = b.call("Target.attachToTarget", devtoolsParams{TargetID: tab, Flatten: true}).Result.SessionID
	b.call("Page.enable", devtoolsParams{})
	return b
}

// Open goes to an address, and waits for its page.
func (b *Browser) Open(address string) {
	b.t.Helper()
	b.call("Page.navigate", devtoolsParams{URL: address})
	for b.Eval("document.readyState") != "complete" {
		time.Sleep(20 * time.Millisecond)
	}
}

// Click clicks the first element that matches, and waits for the page that follows.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	before := b.loads
	b.Eval(fmt.Sprintf("document.querySelector(%q).click()", selector))
	for b.loads == before {
		b.next()
	}
}

// Eval returns the value of a JavaScript expression that gives a string.
func (b *Browser) Eval(expression string) string {
	b.t.Helper()
	return b.call("Runtime.evaluate", devtoolsParams{Expression: expression}).Result.Result.Value
}

func (b *Browser) call(method string, params devtoolsParams) devtoolsMessage {
	b.t.Helper()
	b.calls++
	text, err := json.Marshal(struct {
		ID      int            `json:"id"`
		Session string         `json:"sessionId,omitempty"`
		Method  string         `json:"method"`
		Params  devtoolsParams `json:"params"`
	}{b.calls, b.session, method, params})
	if err == nil {
		_, err = b.to.Write(append(text, 0))
	}
	if err != nil {
		b.t.Fatalf("Chromium: %s: %v", method, err)
	}
	for {
		if m := b.next(); m.Error != nil || m.Result.ExceptionDetails != nil {
			b.t.Fatalf("Chromium: %s: %s%s", text, m.Error, m.Result.ExceptionDetails)
		} else if m.ID == b.calls {
			return m
		}
	}
}

func (b *Browser) next() (m devtoolsMessage) {
	b.t.Helper()
	text, err := b.from.ReadBytes(0)
	if err == nil {
		err = json.Unmarshal(text[:len(text)-1], &m)
	}
	if err != nil {
		b.t.Fatalf("Chromium: %v", err)
	}
	if m.Method == "Page.loadEventFired" {
		b.loads++
	}
	return m
}
