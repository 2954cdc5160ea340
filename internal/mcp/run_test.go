package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/looptick/looptick/internal/testing/program"
)

// driver gives the desk's servers the driver "mine", which keeps its prompts and runs a script.
func (d *desk) driver(script string) *desk {
	d.write("it's mine.sh", "cat >prompt$LOOPTICK_ATTEMPT\n"+script)
	d.env = append(d.env, `LOOP_HOST_DRIVERS=[{"name": "mine", "command": "sh", "args": ["it's mine.sh"]}]`)
	return d
}

// counts reaches 42 in its third step.
const counts = `echo $((39 + LOOPTICK_ATTEMPT)) >answer; echo '{"summary": "Counted.", "cost_usd": 0.25}' >"$LOOPTICK_RESULT"`

func runParams(config string) *sdk.CallToolParams {
	return &sdk.CallToolParams{Name: "loop.run", Arguments: json.RawMessage(`{"host_driver": "mine", "config": {` + config + `}}`)}
}

func TestRun(t *testing.T) {
	d := parallel(t).driver(counts)
	news := make(chan string, 100)
	h := d.serve(&sdk.ClientOptions{ProgressNotificationHandler: func(_ context.Context, req *sdk.ProgressNotificationClientRequest) {
		news <- fmt.Sprintln(req.Params.Progress, req.Params.Message)
	}})
	params := runParams(wants42 + `, "metadata": {"task": "Find the answer."}`)
	params.SetProgressToken("t")
	r, err := h.CallTool(t.Context(), params)
	d.must(err)
	d.holds(r.Content[0].(*sdk.TextContent).Text, `"final_state":"finished"`, `"reason":"verifier_pass"`, `"steps":3`, `"verified":true`)
	d.holds(d.read("prompt3"), "Find the answer.", "Counted.", "got 41", "Steps left, with this one: 8")
	d.holds(<-news+<-news+<-news+<-news, "has started", "2 step 1: mine is working", "4 step 1: The verifier failed")

	h.call("run", `"host_driver": "mine", "max_steps": 2, "config": {%s}`, wants42).has(`"final_state":"stopped"`, `"reason":"max_steps"`, `"verified":false`)
	h.call("run", `"host_driver": "mine", "config": {"stop": {"any": [{"type": "max_cost", "value": 0.5}]}, "metadata": {"task": "Count."}}`).
		has(`"final_state":"stopped"`, `"reason":"max_cost"`, `"steps":2`)
}

func TestRunEndsWhenTheAgentCannotGoOn(t *testing.T) {
	d := parallel(t).driver(`. ./then.sh`)
	h := d.serve(nil)
	d.write("then.sh", `echo '{"blocked": "No database."}' >"$LOOPTICK_RESULT"`)
	h.call("run", `"host_driver": "mine", "config": {%s}`, wants42).has(`"reason":"blocked"`, "No database.", `"steps":1`)
	d.write("then.sh", `no-such-program`)
	h.call("run", `"host_driver": "mine", "config": {%s}`, wants42).has(`"final_state":"errored"`, `"reason":"driver_failed"`, `"steps":0`)
	for _, script := range []string{`sleep 60`, `exit 75`} {
		d.write("then.sh", script)
		h.call("run", `"host_driver": "mine", "config": {"stop": {"any": [{"type": "max_time", "value": "200ms"}]}, "metadata": {"task": "Wait."}}`).has(`"reason":"max_time"`)
	}

	d.env = append(d.env, `LOOP_HOST_DRIVERS={"name": "mine"}`)
	d.serve(nil).call("run", `"host_driver": "mine", "config": {%s}`, wants42).refused("host_driver_not_found", "must be a JSON list")
}

func TestRunStopsItsAgent(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		stop func(h host, cancel func())
		ends string
	}{
		"cancel":  {func(_ host, cancel func()) { cancel() }, `"state":"stopped"`},
		"SIGTERM": {func(h host, _ func()) { h.must(h.server.Process.Signal(syscall.SIGTERM)) }, `"state":"stopped"`},
		"SIGKILL": {func(h host, _ func()) { h.must(h.server.Process.Kill()) }, "it can be recovered"},
	} {
		t.Run(name, func(t *testing.T) {
			d := parallel(t).driver(`sleep 60 & echo $! >pid; wait`)
			h := d.serve(nil)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() { _, _ = h.CallTool(ctx, runParams(wants42)) }()
			pid := d.agentAtWork()
			test.stop(h, cancel)
			d.await("the agent's child has ended", func() bool { return syscall.Kill(pid, 0) != nil })
			other := d.serve(nil)
			d.await("the loop is "+test.ends, func() bool { return strings.Contains(other.call("status", ``).json, test.ends) })
		})
	}
}

func TestRunStopsWhenTheHostHangsUp(t *testing.T) {
	d := parallel(t).driver(`echo $$ >pid; sleep 60`)
	server := d.command(program.Path(), "mcp")
	in, err := server.StdinPipe()
	d.must(err)
	d.must(server.Start())
	params, _ := json.Marshal(runParams(wants42))
	_, err = fmt.Fprintf(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":%s}
`, params)
	d.must(err)
	pid := d.agentAtWork()
	d.must(in.Close())
	d.await("the agent has ended", func() bool { return syscall.Kill(pid, 0) != nil })
	d.must(server.Wait())
	d.serve(nil).call("status", ``).has(`"state":"stopped"`)
}

func (d *desk) agentAtWork() (pid int) {
	d.await("the agent is at work", func() bool { pid, _ = strconv.Atoi(strings.TrimSpace(d.read("pid"))); return pid > 0 })
	return pid
}

func bilevel(d *desk, config string, decisions ...string) (host, result, chan string) {
	model, prompts := scripted(decisions...)
	h := d.serve(model)
	return h, h.call("run_bilevel", `"host_driver": "mine", "config": {%s}`, config), prompts
}

func TestBilevel(t *testing.T) {
	d := parallel(t).driver(`grep -q 'other parser' prompt$LOOPTICK_ATTEMPT && echo 42 >answer; echo step $LOOPTICK_ATTEMPT`)
	h, r, prompts := bilevel(d, wants42,
		`{"action": "spawn", "guidance": "Try the lexer.", "share": 0.1}`,
		`{"action": "kill", "child": 1, "reason": "No use."}`,
		`{"action": "resume", "child": 1}`, // which is asked for once more
		`{"action": "spawn", "share": 0.1}`,
		`{"action": "resume", "child": 2, "share": 0.1}`,
		`{"action": "update", "child": 2, "guidance": "Try the other parser."}`)
	r.has(`"final_state":"finished","reason":"verifier_pass","verified":true`, `"steps":4`,
		`"final_state":"stopped","reason":"killed"`, `"steps":3,"guidance":"Try the other parser."`)
	d.holds(<-prompts+<-prompts+<-prompts+<-prompts, "Inner loop 1 is running, after 1 step", "inner loop 1 has ended")
	if p := d.read("prompt2"); strings.Contains(p, "lexer") || !strings.Contains(p, "The verifier failed") {
		t.Errorf("a new inner loop is to have the verifier's word, and no other's guidance:\n%s", p)
	}
	h.call("status", ``).has(`"parent":"` + r.text("loop_id")).lacks(`"running"`)
}

func TestTheOuterJudgeMovesNoLimitAndPassesNothing(t *testing.T) {
	d := parallel(t).driver(counts)
	const spawn = `{"action": "spawn", "share": 0.1}`
	_, r, _ := bilevel(d, wants42, spawn, `{"action": "finish", "reason": "All done!"}`)
	r.has(`"final_state":"stopped","reason":"outer_finished","verified":false`, "Not verified: the verifier failed")
	_, r, _ = bilevel(d, strings.Replace(wants42, `"max_iter", "value": 10`, `"max_cost", "value": 0.5`, 1), `{"action": "spawn", "share": 0.01}`, spawn, spawn)
	r.has(`"reason":"max_cost"`, `"steps":2,"inner_loops"`)
	_, r, _ = bilevel(d, wants42, "Go on.", `{"action": "spawn", "share": 2}`)
	r.has(`"final_state":"errored","reason":"outer_judge_failed"`, `"inner_loops":[]`)
}
