package agent

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

// A standIn is a Runner that plays a program and its shell. ask sends the proxy a request, and returns the reply.
type standIn func(ask func(route, body string) string, stdout io.Writer)

func (s standIn) Run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error) {
	job := Job{Env: c.Env}
	base := job.passed(openai.baseURL) + job.passed(anthropic.baseURL)
	s(func(route, body string) string {
		r, _ := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodPost, base+route, strings.NewReader(body))
		r.Header.Set("X-Api-Key", job.passed("OPENAI_API_KEY")+job.passed("ANTHROPIC_API_KEY"))
		reply, err := http.DefaultClient.Do(r)
		if err != nil {
			return err.Error()
		}
		defer func() { _ = reply.Body.Close() }()
		text, _ := io.ReadAll(reply.Body)
		return string(text)
	}, c.Stdout)
	return sandbox.Exit{}, ctx.Err()
}

// callWith runs a stand-in under a cap of $4, with a provider behind the proxy.
func callWith(t *testing.T, a spec.Agent, provider http.HandlerFunc, program standIn) (Report, verdict.Spend) {
	t.Helper()
	upstream := httptest.NewServer(provider)
	defer upstream.Close()
	job := Job{Agent: a, Dir: t.TempDir(), Cost: 4, Getenv: func(name string) string {
		switch {
		case provider == nil:
			return ""
		case strings.HasSuffix(name, "_BASE_URL"):
			return upstream.URL
		case name == Keys(a)[0]:
			return "made-up-key"
		default:
			return ""
		}
	}}
	r, err := Execute(t.Context(), program, job)
	if err != nil {
		t.Fatal(err)
	}
	return r, r.Spend(a, 4)
}

func uses(in int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"usage":{"input_tokens":%d}}`, in)
	}
}

func TestParallelRequestsPassTheCapByOneResponse(t *testing.T) {
	for _, c := range []struct {
		price spec.Price
		want  verdict.Spend
	}{
		{spec.Price{}, verdict.Spend{Estimated: 6, Tokens: 600_000}},
		{spec.Price{In: 5, Out: 5}, verdict.Spend{Reported: 4.5, Tokens: 900_000}},
	} {
		var served atomic.Int64
		r, spend := callWith(t, spec.Agent{Use: spec.Codex, Price: c.price}, func(w http.ResponseWriter, r *http.Request) {
			served.Add(300_000)
			uses(300_000)(w, r)
		}, func(ask func(string, string) string, _ io.Writer) {
			var all sync.WaitGroup
			for range 20 {
				all.Go(func() { ask("/responses", "{}") })
			}
			all.Wait()
		})
		if spend != c.want || int(served.Load()) != c.want.Tokens || !r.Capped || r.Fault != nil || !strings.Contains(r.Summary, "$4.00") {
			t.Errorf("%d tokens were served: %+v, %+v", served.Load(), spend, r)
		}
	}
}

func TestClaudeIsChargedItsOwnCostAndItsShell(t *testing.T) {
	const result = `{"type":"result","subtype":"success","total_cost_usd":0.5,"modelUsage":{"a":{"inputTokens":%d}}}` + "\n"
	for _, c := range []struct {
		name             string
		requests, claims int
		want             verdict.Spend
	}{
		{"all its own, and more than the high rate allows", 10, 10, verdict.Spend{Reported: 0.5, Tokens: 1_000_000}},
		{"one from its shell", 10, 9, verdict.Spend{Reported: 0.5, Estimated: 1, Tokens: 1_000_000}},
		{"a shell that goes on", 50, 0, verdict.Spend{Reported: 0.5, Estimated: 4.2, Tokens: 1_400_000}},
	} {
		_, spend := callWith(t, spec.Agent{Use: spec.Claude}, uses(100_000), func(ask func(string, string) string, stdout io.Writer) {
			for range c.requests {
				ask("/v1/messages", `{"model":"claude-sonnet-5"}`)
			}
			_, _ = fmt.Fprintf(stdout, result, c.claims*100_000)
		})
		if spend != c.want {
			t.Errorf("%s: got %+v", c.name, spend)
		}
	}
}

func TestAForgedCostDoesNotLiftTheCap(t *testing.T) {
	callWith(t, spec.Agent{Use: spec.Claude}, uses(500_000), func(ask func(string, string) string, stdout io.Writer) {
		_, _ = io.WriteString(stdout, `{"type":"result","total_cost_usd":0,"modelUsage":{"a":{"inputTokens":999999999}}}`+"\n")
		ask("/v1/messages", "{}")
		if reply := ask("/v1/messages", "{}"); !strings.Contains(reply, "cost cap of $4.00") {
			t.Errorf("got %s", reply)
		}
	})
}

func TestAStreamThatIsCutOffIsCharged(t *testing.T) {
	_, spend := callWith(t, spec.Agent{Use: spec.Codex}, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), `"include_usage":true`) {
			t.Errorf("usage was not asked for in %.100s", body)
		}
		_, _ = io.WriteString(w, events(`{"choices":[{"delta":{"content":"a"}}]}`))
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}, func(ask func(string, string) string, _ io.Writer) {
		ask("/chat/completions", `{"stream":true,"messages":["`+strings.Repeat("abc", 100_000)+`"]}`)
	})
	if spend.Estimated < 1 || spend.Estimated > 1.5 || spend.Unknown != 0 {
		t.Errorf("got %+v", spend)
	}
}

func TestALoginThatBypassesTheProxy(t *testing.T) {
	const step = `{"type":"step_start"}` + "\n" + `{"type":"step_finish","part":{"reason":"tool-calls","cost":2.5,"tokens":{"input":10}}}` + "\n"
	for _, c := range []struct {
		use, prints string
		capped      bool
		want        verdict.Spend
	}{
		{spec.OpenCode, step + step, true, verdict.Spend{Reported: 5, Tokens: 20, Unmetered: verdict.Unmetered{ByProgram: 1}}},
		{
			spec.Codex, `{"type":"turn.completed","usage":{"input_tokens":2000000,"cached_input_tokens":1000000}}`, false,
			verdict.Spend{Estimated: 11, Tokens: 2_000_000, Unmetered: verdict.Unmetered{ByTime: 1}},
		},
	} {
		r, spend := callWith(t, spec.Agent{Use: c.use, Env: []string{"LOGIN"}}, nil, func(_ func(string, string) string, stdout io.Writer) {
			_, _ = io.WriteString(stdout, c.prints)
		})
		if spend != c.want || r.Capped != c.capped || r.Fault != nil {
			t.Errorf("%s: got %+v, %+v", c.use, spend, r)
		}
	}
}
