package agent

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

// replay is a Runner whose command prints a given stream, a byte at a time.
type replay struct {
	stdout string
	exit   sandbox.Exit
}

func (r replay) Run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error) {
	_, err := io.Copy(c.Stdout, iotest.OneByteReader(strings.NewReader(r.stdout)))
	return r.exit, errors.Join(err, ctx.Err())
}

const (
	claudeAnswer = `{"type":"assistant","message":{"id":"m1","usage":{"input_tokens":7,"cache_read_input_tokens":3}}}` + "\n"
	claudeDone   = `{"total_cost_usd":0.25,"modelUsage":{"a":{"inputTokens":10,"outputTokens":2},"b":{"cacheReadInputTokens":30}},` +
		`"subtype":"success","result":"Done.","type":"result"}`
)

func claudeFailed(status, kind string) string {
	return `{"type":"assistant","error":"` + kind + `"}` + "\n" +
		`{"type":"result","subtype":"success","is_error":true,"total_cost_usd":0,"result":"rate limit 401","api_error_status":` + status + "}\n"
}

// outcome puts the parts of a report that decide something in one line.
func outcome(r Report) string {
	words := []string{"unknown"}
	if r.Cost != nil {
		words[0] = r.Cost.String()
	}
	switch {
	case r.Fault != nil && r.Fault.Permanent:
		words = append(words, "permanent")
	case r.Fault != nil:
		words = append(words, "passing")
	}
	if r.TimedOut {
		words = append(words, "timed out")
	}
	if r.Blocked != "" {
		words = append(words, "blocked: "+r.Blocked)
	}
	return strings.Join(words, " ")
}

func TestClaudeStream(t *testing.T) {
	retry := func(status string) string {
		return `{"type":"system","subtype":"api_retry","error_status":` + status + "}\n"
	}
	saying := func(text string) string { return strings.Replace(claudeDone, "Done.", text, 1) }
	job := Job{Agent: spec.Agent{Use: spec.Claude}, Getenv: func(string) string { return "" }}
	for name, c := range map[string]struct {
		run    replay
		want   string
		tokens int
	}{
		"success among noise":    {replay{stdout: "warning\n[1]\n" + claudeAnswer + claudeDone}, "$0.25", 42},
		"a retry that works":     {replay{stdout: retry("529") + claudeDone}, "$0.25", 42},
		"errors in prose":        {replay{stdout: saying("API Error: 429 rate limit")}, "$0.25", 42},
		"blocked":                {replay{stdout: saying(`I tried.\nBLOCKED: no database`)}, "$0.25 blocked: no database", 42},
		"blocked within a line":  {replay{stdout: saying("I am not BLOCKED: all is well")}, "$0.25", 42},
		"a negative cost":        {replay{stdout: strings.Replace(claudeDone, "0.25", "-9", 1)}, "unknown", 42},
		"the turn cap":           {replay{stdout: `{"type":"result","subtype":"error_max_turns","is_error":true,"total_cost_usd":1}`}, "$1.00", 0},
		"an internal error":      {replay{stdout: `{"type":"result","subtype":"error_during_execution","is_error":true}`}, "$0.00 passing", 0},
		"no login":               {replay{stdout: claudeFailed("null", "authentication_failed")}, "$0.00 permanent", 0},
		"403":                    {replay{stdout: claudeFailed("403", "unknown")}, "$0.00 permanent", 0},
		"413":                    {replay{stdout: claudeFailed("413", "unknown")}, "$0.00 permanent", 0},
		"408":                    {replay{stdout: claudeFailed("408", "unknown")}, "$0.00 passing", 0},
		"529":                    {replay{stdout: claudeFailed("529", "server_error")}, "$0.00 passing", 0},
		"a usage limit":          {replay{stdout: claudeFailed("null", "rate_limit")}, "$0.00 passing", 0},
		"401 at once":            {replay{stdout: retry("401")}, "$0.00 permanent", 0},
		"401 after an answer":    {replay{stdout: claudeAnswer + retry("401")}, "unknown permanent", 10},
		"a crash at once":        {replay{exit: sandbox.Exit{Code: 1}}, "$0.00 passing", 0},
		"a crash after answers":  {replay{stdout: claudeAnswer + claudeAnswer + `{"type":"resu`}, "unknown passing", 10},
		"not installed":          {replay{exit: sandbox.Exit{Code: 127}}, "$0.00 permanent", 0},
		"a time-out, unanswered": {replay{exit: sandbox.Exit{TimedOut: true}}, "unknown timed out", 0},
	} {
		r, err := Execute(t.Context(), c.run, job)
		if got := outcome(r); err != nil || got != c.want || r.Tokens != c.tokens {
			t.Errorf("%s: got %q, %d tokens, %v; want %q, %d tokens", name, got, r.Tokens, err, c.want, c.tokens)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r, err := Execute(ctx, replay{stdout: claudeDone}, job); !errors.Is(err, context.Canceled) || outcome(r) != "$0.25" {
		t.Errorf("cancelled: got %q, %v; want the cost and the error", outcome(r), err)
	}
}

func TestClaudeStreamSkipsAHugeLineInFlatMemory(t *testing.T) {
	var before, after runtime.MemStats
	chunk := []byte(strings.Repeat("x", 1<<20))
	var stream claudeStream
	s := lines{read: stream.read}
	runtime.ReadMemStats(&before)
	for range 200 {
		_, _ = s.Write(chunk)
	}
	runtime.ReadMemStats(&after)
	_, _ = s.Write([]byte("\n" + claudeDone))
	s.end()
	if r := stream.t; r.summary != "Done." {
		t.Errorf("the result after the line was lost: %+v", r)
	}
	if used := (after.TotalAlloc - before.TotalAlloc) >> 20; used > 50 {
		t.Errorf("a line of 200 MB allocated %d MB", used)
	}
}

func TestClaudeEnvHasOnlyItsOwnVariables(t *testing.T) {
	ours := map[string]string{"ANTHROPIC_MODEL": "m", "GITHUB_TOKEN": "t", "CLAUDE_CODE_MAX_RETRIES": "9"}
	got := claudeEnv(Job{Env: []string{"DISABLE_AUTOUPDATER=true"}, Getenv: func(name string) string { return ours[name] }})
	want := []string{
		"ANTHROPIC_MODEL=m", "CLAUDE_CODE_MAX_RETRIES=9", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_CLAUDE_MDS=1", "DISABLE_AUTOUPDATER=true",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFailureAtBedrockNamesBedrocksVariables(t *testing.T) {
	env := map[string]string{useBedrock: "1", bedrockKey: "made-up", "ANTHROPIC_BEDROCK_BASE_URL": "http://127.0.0.1:1"}
	job := Job{Agent: spec.Agent{Use: spec.Claude}, Getenv: func(name string) string { return env[name] }}
	for status, want := range map[string]string{"403": "working " + bedrockKey, "404": "ANTHROPIC_BEDROCK_BASE_URL"} {
		r, err := Execute(t.Context(), replay{stdout: claudeFailed(status, "unknown")}, job)
		if err != nil || r.Fault == nil || !strings.Contains(r.Fault.Message, want) {
			t.Errorf("%s: got %+v, %v; want %q", status, r.Fault, err, want)
		}
	}
}
