package mcp_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/looptick/looptick/internal/mcp"
	"github.com/looptick/looptick/internal/mcp/session"
	"github.com/looptick/looptick/internal/testing/program"
)

func TestAHostDrivesALoop(t *testing.T) {
	h := parallel(t).serve(nil)
	id := h.start(wants42)
	h.write("answer", "41")
	h.observe(id, ``).has(`"should_stop":false`, `"stop_reason":null`, `"verifier_passed":false`, `exit 1\ngot 41`)
	h.write("answer", "42")
	h.observe(id, ``).has(`"state":"running"`, `"should_stop":true`, `"stop_reason":"verifier_pass"`)
	h.on(id, "poll").has(`"stop_reason":"verifier_pass"`)
	h.finish(id, "completed").has(`"final_state":"finished"`, `"verified":true`, `"event_count":8`)
	h.logs(id, "started action observation verifier_result action observation verifier_result finished")
	h.call("replay", `"loop_id": %q, "after_seq": 1, "limit": 1`, id).has(`"seq":2`, `"payload":{"did":"work"}`, `"total_count":8`).lacks(`"seq":3`)
	h.observe(id, ``).refused("loop_not_running", "is finished")
	h.on(id, "recover").refused("already_terminal")
	h.on(id, "poll").has(`"state":"finished"`, `"should_stop":true`)
}

func TestCompletedIsNotVerified(t *testing.T) {
	h := parallel(t).serve(nil)
	h.finish(h.start(plain), "completed").has(`"verified":false`, "has no verifier")
	h.finish(h.start(wants42), "aborted").has(`"final_state":"stopped"`, "has given no answer")

	id := h.start(wants42)
	h.write("answer", "42")
	h.observe(id, ``).has(`"should_stop":true`)
	h.write("answer", "43")
	h.observe(id, ``).has(`"should_stop":false`)
	h.finish(id, "completed").has(`"final_state":"finished"`, `"verified":false`, "failed after action 2")

	id = h.start(untilPass + `, "verifier": {"type": "shell", "command": "exit 3", "pass_exit": [3], "every": 2}`)
	h.observe(id, ``).has(`"verifier_feedback":null`)
	h.observe(id, ``).has(`"verifier_passed":true`)
	h.observe(id, ``)
	h.finish(id, "completed").has(`"verified":false`, "has not seen action 3")
}

func TestLimits(t *testing.T) {
	h := parallel(t).serve(nil)
	for reason, value := range map[string]string{"max_iter": "3", "max_cost": "0.3"} {
		id := h.start(fmt.Sprintf(`"stop": {"any": [{"type": %q, "value": %s}]}`, reason, value))
		h.observe(id, `"cost_usd": 0.1`)
		h.observe(id, `"cost_usd": 0.1, "nested": {"cost_usd": 9}`).has(`"should_stop":false`)
		h.observe(id, `"cost_usd": 0.1`).has(`"state":"running"`, `"stop_reason":"`+reason+`"`)
	}
	id := h.start(`"stop": {"any": [{"type": "max_time", "value": "20ms"}]}`)
	h.await("the time is up", func() bool { return h.on(id, "poll").field("stop_reason") == `"max_time"` })

	id = h.start(untilPass + `, "verifier": {"type": "shell", "command": "sleep 60"}, "metadata": {"verifier_timeout_ms": 50, "verifier_timeout_s": 60}`)
	h.observe(id, ``).has("timed out after 50ms")
}

func TestWrongArgumentsAreRefusedAndLoseNothing(t *testing.T) {
	h := parallel(t).serve(nil)
	id := h.start(plain)
	for _, test := range []struct{ tool, args, code, says string }{
		{"start", ``, "invalid_argument", "config is missing"},
		{"start", `"config": "{}"`, "invalid_argument", "config must be an object, not a JSON string"},
		{"start", `"config": {}`, "invalid_config", "stop.any needs a condition"},
		{"start", `"config": {` + plain + `, "verifer": {}}`, "invalid_argument", `"verifer" is unknown`},
		{"start", `"config": {` + plain + `, "cwd": "nowhere"}`, "invalid_config", "nowhere is not a folder"},
		{"observe", `"loop_id": ID, "action": {}`, "invalid_argument", "observation is missing"},
		{"observe", `"loop_id": ID, "action": "edit", "observation": null`, "invalid_argument", "must both be objects"},
		{"observe", `"loop_id": ID, "action": {}, "observation": {"cost_usd": -1}`, "invalid_argument", "0 or more"},
		{"observe", `"loop_id": ID, "action": {}, "observation": {"cost_usd": "1"}`, "invalid_argument", "must be a number"},
		{"observe", `"loop_id": "nope", "action": {}, "observation": {}`, "loop_not_found", `"nope"`},
		{"poll", `"loop_id": 7`, "invalid_argument", "loop_id must be a text"},
		{"replay", `"loop_id": "../loops"`, "loop_not_found", "loop.status"},
		{"recover", `"loop_id": "nope"`, "loop_not_found", ""},
		{"recover", `"loop_id": ID`, "already_running", "this server"},
		{"finish", `"loop_id": ID, "outcome": "done"`, "invalid_argument", "completed or aborted"},
		{"update_verifier", `"loop_id": ID`, "invalid_config", "at least one"},
		{"update_verifier", `"loop_id": ID, "cwd": "/", "verifier_timeout_s": 0`, "invalid_config", "nothing was changed"},
		{"diagnose", `"task": " "`, "invalid_argument", "the task is empty"},
		{"suggest", `"task": "Fix it", "hints": {"max_iter": 0}`, "invalid_argument", ""},
		{"plan", `"loop_id": ID, "feedback": "Hurry."`, "sampling_unsupported", "--agent"},
		{"run", `"config": {` + wants42 + `}, "host_driver": "clod"`, "host_driver_not_found", "claude"},
		{"run", `"config": {` + wants42 + `}, "host_driver": "claude", "max_steps": 0`, "invalid_argument", "above 0"},
		{"run", `"config": {` + judged + `}, "host_driver": "claude"`, "sampling_unsupported", ""},
		{"run_bilevel", `"config": {` + wants42 + `}, "host_driver": "claude"`, "sampling_unsupported", ""},
		{"handoff", `"loop_id": ID`, "handoff_failed", "git repository"},
		{"templates", `"all": true`, "invalid_argument", "takes no argument"},
	} {
		h.call(test.tool, "%s", strings.ReplaceAll(test.args, "ID", `"`+id+`"`)).refused(test.code, test.says)
	}
	h.logs(id, "started")

	room := session.MaxObservation - len(`{"did":"work"}{"text":""}`)
	h.observe(id, `"text":"`+strings.Repeat("x", room)+`"`).has(`"iter_count":1`)
	h.observe(id, `"text":"`+strings.Repeat("x", room+1)+`"`).refused("observation_too_large", "262144")
	h.logs(id, "started action observation")
}

func TestOnlyProtocolReachesStandardOutput(t *testing.T) {
	d := parallel(t)
	server := d.command(program.Path(), "mcp", "--underscores")
	server.Env = append(server.Env, `LOOP_HOST_DRIVERS=[{"name": "loud", "command": "sh", "args": ["-c", "echo noise; echo noise >&2"]}]`)
	in, err := server.StdinPipe()
	d.must(err)
	out, err := server.StdoutPipe()
	d.must(err)
	d.must(server.Start())
	lines := bufio.NewReader(out)
	ask := func(method, params string) string {
		_, err := fmt.Fprintf(in, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params)
		d.must(err)
		line, err := lines.ReadString('\n')
		if err != nil || !json.Valid([]byte(line)) || !strings.HasPrefix(line, `{"jsonrpc":"2.0","id":1,"result"`) {
			d.Fatalf("%s was answered with %.300q, %v", method, line, err)
		}
		return line
	}
	ask("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	listed := ask("tools/list", `{}`)
	for _, name := range mcp.Tools() {
		if d.holds(listed, `"name":"`+strings.Replace(name, ".", "_", 1)+`"`); strings.Contains(listed, name) {
			t.Errorf("a description names %s, which this host does not have", name)
		}
	}
	d.holds(ask("tools/call", `{"name":"loop_poll","arguments":["x"]}`), "invalid_argument")
	// This is more than the SDK would take in a line.
	d.holds(ask("tools/call", `{"name":"loop_observe","arguments":{"loop_id":"x","action":{},"observation":{"a":"`+strings.Repeat("x", sdk.DefaultMaxLineLength)+`"}}}`), "observation_too_large")
	// The verifier reads its standard input, which must not be the server's.
	d.holds(ask("tools/call", `{"name":"loop_run","arguments":{"host_driver":"loud","config":{`+untilPass+`,"verifier":{"type":"shell","command":"cat; echo noise"}}}}`), `"verified":true`)
	d.must(in.Close())
	if rest, _ := io.ReadAll(lines); len(rest) > 0 {
		t.Errorf("it went on to print %q", rest)
	}
	d.must(server.Wait())
}

func TestEveryAcknowledgedEventSurvivesAKill(t *testing.T) {
	d := parallel(t)
	first, second := d.serve(nil), d.serve(nil)
	id := first.start(plain + `, "condense": {"chunk_size": 7}`)
	second.on(id, "recover").refused("already_running", "another server")
	second.observe(id, ``).refused("loop_not_running", "another server")
	second.finish(id, "aborted").refused("loop_not_running")

	var acknowledged sync.Map
	var count atomic.Int64
	var writers sync.WaitGroup
	for w := range 4 {
		writers.Go(func() {
			for n := 0; ; n++ {
				mark := fmt.Sprintf(`{"mark":"%d.%d"}`, w, n)
				args := json.RawMessage(fmt.Sprintf(`{"loop_id": %q, "action": {}, "observation": %s}`, id, mark))
				if r, err := first.CallTool(context.Background(), &sdk.CallToolParams{Name: "loop.observe", Arguments: args}); err != nil || r.IsError {
					return
				}
				acknowledged.Store(mark, true)
				count.Add(1)
			}
		})
	}
	d.await("some are acknowledged", func() bool { return count.Load() >= 30 })
	first.kill()
	writers.Wait()
	replay := second.on(id, "replay")
	acknowledged.Range(func(mark, _ any) bool { replay.has(mark.(string)); return true })
	second.observe(id, ``).refused("loop_not_running", "loop.recover")
	second.call("status", ``).has("it can be recovered")

	// Of those that try at once, one has it.
	rivals, answers := []host{second, d.serve(nil), d.serve(nil)}, make([]string, 3)
	for i, h := range rivals {
		writers.Go(func() { answers[i] = h.on(id, "recover").json })
	}
	writers.Wait()
	if all := strings.Join(answers, "\n"); strings.Count(all, `"recovered":true`) != 1 || strings.Count(all, "already_running") != 2 {
		t.Fatal(all)
	}
	owner := rivals[slices.IndexFunc(answers, func(a string) bool { return strings.Contains(a, `"recovered"`) })]
	owner.observe(id, ``).has(`"state":"running"`)
	owner.finish(id, "completed").has(`"finished"`)
}

func TestATornLineIsSkippedAndDamageIsNamed(t *testing.T) {
	d := parallel(t)
	h := d.serve(nil)
	d.write("answer", "42")
	torn, unended, damaged := h.start(wants42), h.start(plain), h.start(plain)
	for _, id := range []string{torn, unended, damaged} {
		h.observe(id, ``)
	}
	h.kill()
	edit := func(id string, change func(string) string) {
		log, err := os.ReadFile(d.chunk(id, 1))
		d.must(err)
		d.must(os.WriteFile(d.chunk(id, 1), []byte(change(string(log))), 0o600))
	}
	edit(torn, func(log string) string { return log + `{"v":1,"id":"x","lo` })
	edit(unended, func(log string) string {
		return "\ufeff" + strings.TrimSpace(strings.ReplaceAll(log, "\n", "\r\n\r\n"))
	})
	edit(damaged, func(log string) string { return strings.Replace(log, `"action"`, `action`, 1) })

	h = d.serve(nil)
	h.on(torn, "replay").has(`"total_count":4`, `"truncated":true`)
	h.on(torn, "recover").has(`"event_count":5`, `"iter_count":1`, `"verifier_pass_count":1`)
	h.on(torn, "replay").has(`"total_count":5`, `"truncated":false`)
	h.on(torn, "poll").has(`"stop_reason":"verifier_pass"`)
	h.on(unended, "recover").has(`"recovered":true`)
	h.logs(unended, "started action observation resumed")
	h.on(damaged, "recover").refused("recovery_failed", "0001.jsonl:2")
	h.call("status", ``).has(`"loop_id":"`+damaged+`","state":"damaged"`, "0001.jsonl:2", torn, unended)
}

func TestFailedStorageErrsTheLoop(t *testing.T) {
	h := parallel(t).serve(nil)
	id := h.start(plain)
	h.must(os.RemoveAll(h.storage))
	h.observe(id, ``).refused("storage_failed", "errored")
	h.on(id, "poll").has(`"state":"errored"`, `"should_stop":true`)
	h.must(os.WriteFile(h.storage, nil, 0o600))
	h.call("start", `"config": {%s}`, plain).refused("storage_failed", "LOOP_STORAGE_DIR")
}

func TestLoopsAreKeptInTheStateFolderByDefault(t *testing.T) {
	d := parallel(t)
	d.env, d.storage = d.env[:2], filepath.Join(filepath.Dir(d.dir), ".local/state/looptick")
	_, err := os.Stat(d.chunk(d.serve(nil).start(plain), 1))
	d.must(err)
}

func TestUpdateVerifier(t *testing.T) {
	h := parallel(t).serve(nil)
	h.write("sub/answer", "42")
	id := h.start(wants42 + `, "metadata": {"verifier_timeout_ms": 1, "mine": [1]}`)
	h.call("update_verifier", `"loop_id": %q, "cwd": "sub", "verifier_timeout_s": 60`, id).has(`"changed_fields":["verifier_timeout_s","cwd"]`, `"mine":[1]`)
	h.observe(id, ``).has(`"stop_reason":"verifier_pass"`)
	h.call("update_verifier", `"loop_id": %q, "verifier": {"type": "shell", "command": "exit 2", "every": 2}, "reset_every_counter": true`, id).
		has(`"changed_fields":["verifier","reset_every_counter"]`, `"pass_exit":[0]`)
	h.observe(id, ``).has(`"should_stop":false`, `"verifier_feedback":null`)
	h.observe(id, ``).has("exit 2")
	h.on(id, "replay").has(`"type":"config_changed","payload":{"before":{`, `"after":{`)
}

func TestSecretsStayOut(t *testing.T) {
	d := parallel(t)
	d.env = append(d.env, "DEPLOY_TOKEN=s3cr3t-v4lu3-91x", "GITHUB_TOKEN=made-up-4-tests")
	h := d.serve(nil)
	h.call("start", `"config": {%s, "verifier": {"type": "shell", "command": "echo s3cr3t-v4lu3-91x"}}`, untilPass).refused("invalid_config", "name its variable")
	id := h.start(untilPass + `, "verifier": {"type": "shell", "command": "echo $DEPLOY_TOKEN, ${GITHUB_TOKEN:-no token}; exit 1"}, "metadata": {"task": "Use s3cr3t-v4lu3-91x"}`)
	h.observe(id, `"said": ["a \"quoted\" \\", "\u00733cr3t-v4lu3-91x"], "big": 12345678901234567890`).has("[redacted], no token")
	h.on(id, "replay").lacks("v4lu3").has(`{"said":["a \"quoted\" \\","[redacted]"],"big":12345678901234567890}`, "Use [redacted]")
}

func TestCondense(t *testing.T) {
	d := parallel(t)
	h := d.serve(nil)
	id := h.start(plain + `, "condense": {"every": 4, "chunk_size": 4}`)
	for range 4 {
		h.observe(id, ``)
	}
	h.logs(id, "started action observation action observation condensed action observation action observation condensed")
	h.on(id, "replay").has(`"summary":"4 actions so far`, `"by_model":false`)
	for i, want := range []int{4, 4, 3} {
		if log, _ := os.ReadFile(d.chunk(id, i+1)); strings.Count(string(log), "\n") != want {
			t.Errorf("chunk %d has not %d events:\n%s", i+1, want, log)
		}
	}

	model, _ := scripted("It went well.")
	h = d.serve(model)
	id = h.start(plain + `, "condense": {"every": 3}`)
	h.observe(id, ``)
	d.await("there is a summary", func() bool {
		return strings.Contains(h.on(id, "replay").json, `"summary":"It went well.","by_model":true`)
	})
}

func TestJudgesWorkAtOnceAndTheLatestActionCounts(t *testing.T) {
	d := parallel(t)
	slow := make(chan struct{})
	h := d.serve(sampling(func(_ context.Context, prompt string) string {
		if strings.Contains(prompt, "second draft") {
			return `{"passed": false, "reason": "It rambles.", "suggested_fix": "Cut it."}`
		}
		<-slow
		return `{"passed": true, "reason": "Fine."}`
	}))
	id := h.start(judged)
	h.observe(id, `"text": "first draft"`).has(`"verifier_pending":true`, `"verifier_feedback":null`)
	h.observe(id, `"text": "second draft"`).has(`"verifier_pending":true`)
	d.await("the second judge answers", func() bool { return strings.Contains(h.on(id, "poll").json, `It rambles.\nSuggested fix: Cut it.`) })
	close(slow)
	h.settled(id).has(`"should_stop":false`, "It rambles.")
	h.finish(id, "completed").has(`"verified":false`)
}

func TestAJudgeThatDoesNotAnswer(t *testing.T) {
	d := parallel(t)
	h := d.serve(nil)
	id := h.call("start", `"config": {%s}`, judged).has("The judge cannot pass").text("loop_id")
	h.observe(id, ``)
	h.settled(id).has(`"verifier_passed":false`, "sampling_unsupported")

	model, prompts := scripted("Looks good!", "Really!")
	h = d.serve(model)
	id = h.start(judged)
	h.observe(id, ``)
	h.settled(id).has(`"verifier_passed":false`, "malformed twice")
	d.holds(<-prompts+<-prompts, "It reads well.", "could not be used")

	h = d.serve(sampling(func(ctx context.Context, _ string) string { <-ctx.Done(); return "" }))
	id = h.start(judged + `, "metadata": {"verifier_poll_timeout_ms": 30}`)
	h.observe(id, ``)
	h.settled(id).has("timed out after 30ms")
	id = h.start(judged)
	h.observe(id, ``)
	h.finish(id, "completed").has(`"verified":false`)
}

func TestTheServersAgentJudgesWithoutSampling(t *testing.T) {
	d := parallel(t)
	d.write("judge.sh", `echo '{"cost_usd": 0.5}' >"$LOOPTICK_RESULT"; echo '{"passed": false, "reason": "It says '$(cat answer)'."}'`)
	d.write("answer", "41")
	h := d.serve(nil, "--agent-run", "sh judge.sh")
	id := h.start(`"stop": {"any": [{"type": "max_cost", "value": 0.5}]}, "verifier": {"type": "llm_judge", "prompt": "Is it 42?"}`)
	h.observe(id, ``)
	h.settled(id).has("It says 41.", `"stop_reason":"max_cost"`)
	h.logs(id, "started action observation runtime_cost verifier_result")
}
