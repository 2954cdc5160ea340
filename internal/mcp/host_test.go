package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/looptick/looptick/internal/testing/program"
)

// The tests start the real program, and speak to it with the SDK's client.

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == asBareServer {
		bareServer(os.Args[2], os.Args[3])
		return
	}
	program.Run(m)
}

// A desk is a person's folder, and the storage that their servers share.
type desk struct {
	testing.TB
	dir, storage string
	env          []string
}

// programs are all that a server finds on PATH, so none can start a real agent.
const programs = "git sh cat cp grep rm sleep"

func newDesk(t testing.TB) *desk {
	root := t.TempDir()
	d := &desk{TB: t, dir: filepath.Join(root, "app"), storage: filepath.Join(root, "storage")}
	bin := filepath.Join(root, "bin")
	d.must(os.Mkdir(d.dir, 0o755))
	d.must(os.Mkdir(bin, 0o755))
	for name := range strings.FieldsSeq(programs) {
		path, err := exec.LookPath(name)
		d.must(err)
		d.must(os.Symlink(path, filepath.Join(bin, name)))
	}
	d.env = []string{"PATH=" + bin, "HOME=" + root, "LOOP_STORAGE_DIR=" + d.storage}
	return d
}

// parallel is newDesk for a test that runs beside the others.
func parallel(t *testing.T) *desk {
	t.Parallel()
	return newDesk(t)
}

func (d *desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) write(name, text string) {
	d.must(os.MkdirAll(filepath.Dir(filepath.Join(d.dir, name)), 0o755))
	d.must(os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o644))
}

func (d *desk) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(d.dir, name))
	return string(data)
}

func (d *desk) chunk(id string, n int) string {
	return filepath.Join(d.storage, "loops", id, "1", "events", fmt.Sprintf("%04d.jsonl", n))
}

func (d *desk) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = d.dir, d.env
	return cmd
}

func (d *desk) git(args ...string) string {
	d.Helper()
	out, err := d.command("git", append([]string{"-c", "user.name=Ann", "-c", "user.email=ann@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		d.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (d *desk) await(what string, done func() bool) {
	d.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (d *desk) holds(text string, wanted ...string) {
	d.Helper()
	for _, w := range wanted {
		if !strings.Contains(text, w) {
			d.Fatalf("want %q in:\n%s", w, text)
		}
	}
}

// A host is a client, and the server that it started.
type host struct {
	*desk
	*sdk.ClientSession
	server *exec.Cmd
}

func (d *desk) serve(options *sdk.ClientOptions, flags ...string) host {
	return d.connect(options, d.command(program.Path(), append([]string{"mcp"}, flags...)...))
}

func (d *desk) connect(options *sdk.ClientOptions, server *exec.Cmd) host {
	server.Stderr = os.Stderr
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, options).Connect(context.Background(), &sdk.CommandTransport{Command: server}, nil)
	d.must(err)
	d.Cleanup(func() { _ = session.Close() })
	return host{d, session, server}
}

// sampling is a host whose model is a function.
//
//nolint:staticcheck // sampling is deprecated only in versions of the protocol that the server does not offer
func sampling(model func(ctx context.Context, prompt string) string) *sdk.ClientOptions {
	return &sdk.ClientOptions{CreateMessageHandler: func(ctx context.Context, req *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) {
		answer := model(ctx, req.Params.Messages[0].Content.(*sdk.TextContent).Text)
		return &sdk.CreateMessageResult{Role: "assistant", Model: "scripted", Content: &sdk.TextContent{Text: answer}}, nil
	}}
}

// scripted is a host whose model gives answers in turn, and sends its prompts to a channel.
func scripted(answers ...string) (*sdk.ClientOptions, chan string) {
	prompts, left := make(chan string, 100), make(chan string, len(answers))
	for _, a := range answers {
		left <- a
	}
	close(left)
	return sampling(func(_ context.Context, prompt string) string { prompts <- prompt; return <-left }), prompts
}

// A result is a tool's answer, as JSON.
type result struct {
	*desk
	json string
}

// call calls loop.TOOL, with the keys of a JSON object.
func (h host) call(tool, format string, args ...any) result {
	h.Helper()
	r, err := h.CallTool(context.Background(), &sdk.CallToolParams{Name: "loop." + tool, Arguments: json.RawMessage("{" + fmt.Sprintf(format, args...) + "}")})
	h.must(err)
	text := r.Content[0].(*sdk.TextContent).Text
	if structured, _ := r.StructuredContent.(map[string]any); structured == nil || r.IsError != (structured["code"] != nil) {
		h.Fatalf("isError is %v, with the structured content %v", r.IsError, r.StructuredContent)
	}
	return result{h.desk, text}
}

func (h host) start(config string) string {
	h.Helper()
	return h.call("start", `"config": {%s}`, config).has(`"state":"running"`).text("loop_id")
}

func (h host) on(id, tool string) result {
	h.Helper()
	return h.call(tool, `"loop_id": %q`, id)
}

func (h host) observe(id, observation string) result {
	h.Helper()
	return h.call("observe", `"loop_id": %q, "action": {"did": "work"}, "observation": {%s}`, id, observation)
}

func (h host) finish(id, outcome string) result {
	h.Helper()
	return h.call("finish", `"loop_id": %q, "outcome": %q`, id, outcome)
}

// settled polls until no verifier is pending.
func (h host) settled(id string) (r result) {
	h.Helper()
	h.await("the verifier answers", func() bool {
		r = h.on(id, "poll")
		return strings.Contains(r.json, `"verifier_pending":false`)
	})
	return r
}

var eventType = regexp.MustCompile(`Z","type":"(\w+)"`)

// logs asserts the types of all of a loop's events.
func (h host) logs(id, want string) {
	h.Helper()
	var types []string
	for _, m := range eventType.FindAllStringSubmatch(h.on(id, "replay").json, -1) {
		types = append(types, m[1])
	}
	if got := strings.Join(types, " "); got != want {
		h.Fatalf("the events are\n%s, want\n%s", got, want)
	}
}

func (h host) kill() {
	h.must(h.server.Process.Kill())
	_ = h.Close() // it waits for the process, and says that it was killed
}

func (r result) has(wanted ...string) result {
	r.Helper()
	r.holds(r.json, wanted...)
	return r
}

func (r result) lacks(unwanted string) result {
	r.Helper()
	if strings.Contains(r.json, unwanted) {
		r.Fatalf("do not want %q in:\n%s", unwanted, r.json)
	}
	return r
}

func (r result) refused(code string, wanted ...string) {
	r.Helper()
	r.has(`"code":"` + code + `"`)
	r.holds(r.text("message"), wanted...)
}

func (r result) field(name string) string {
	var fields map[string]json.RawMessage
	r.must(json.Unmarshal([]byte(r.json), &fields))
	return string(fields[name])
}

func (r result) text(name string) (text string) {
	r.Helper()
	if json.Unmarshal([]byte(r.field(name)), &text) != nil {
		r.Fatalf("there is no %s in:\n%s", name, r.json)
	}
	return text
}

// Parts of a config.
const (
	untilPass = `"stop": {"any": [{"type": "verifier_pass"}, {"type": "max_iter", "value": 10}]}`
	wants42   = untilPass + `, "verifier": {"type": "shell", "command": "grep -q 42 answer || { echo got $(cat answer); exit 1; }"}`
	judged    = untilPass + `, "verifier": {"type": "llm_judge", "prompt": "It reads well."}`
	plain     = `"stop": {"any": [{"type": "max_iter", "value": 1000000}]}`
)
