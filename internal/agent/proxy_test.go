package agent

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func TestProxy(t *testing.T) {
	const key = "made-up-real-key"
	seen := make(chan string, 20)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.URL.Path + " " + r.Header.Get("Authorization") + " " + r.Header.Get("X-Team")
		if r.URL.Query().Has("fail") {
			http.Error(w, "busy with "+key, http.StatusServiceUnavailable)
		}
	}))
	defer upstream.Close()
	ours := map[string]string{"ANTHROPIC_BASE_URL": upstream.URL + "/gateway", "ANTHROPIC_CUSTOM_HEADERS": "X-Team: blue"}
	stopped := make(chan failure, 20)
	x := &proxy{bill: &account{limit: 1}, permanent: func(f failure) { stopped <- f }}
	job, err := x.open(t.Context(), Job{Env: []string{"CLAUDE_CODE_OAUTH_TOKEN=" + key}, Getenv: func(name string) string { return ours[name] }}, anthropic)
	if err != nil {
		t.Fatal(err)
	}
	defer x.close()
	if slices.ContainsFunc(job.Env, func(pair string) bool { return strings.Contains(pair, key) || strings.Contains(pair, "blue") }) {
		t.Errorf("the program would get %q", job.Env)
	}
	post := func(path, token string) (int, string) {
		r, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, job.passed(anthropic.baseURL)+path, nil)
		r.Header.Set("Authorization", "Bearer "+token)
		reply, err := http.DefaultClient.Do(r)
		if err != nil {
			return 0, err.Error()
		}
		defer func() { _ = reply.Body.Close() }()
		body, _ := io.ReadAll(reply.Body)
		return reply.StatusCode, string(body)
	}
	throwaway := job.passed("CLAUDE_CODE_OAUTH_TOKEN")
	for _, c := range []struct {
		path, token string
		want        int
	}{{"/v1/messages", "another", 401}, {"/v1/keys", throwaway, 404}, {"/v1/messages", throwaway, 200}} {
		if got, body := post(c.path, c.token); got != c.want {
			t.Fatalf("%s: got %d, %s", c.path, got, body)
		}
	}
	if got := <-seen; got != "/gateway/v1/messages Bearer "+key+" blue" || len(seen) != 0 {
		t.Errorf("the gateway got %q, and %d more", got, len(seen))
	}
	for i := range maxFailures {
		if len(stopped) != 0 {
			t.Fatalf("the call was stopped after %d failures", i)
		}
		if status, body := post("/v1/messages?fail", throwaway); status != http.StatusServiceUnavailable || strings.Contains(body, key) {
			t.Errorf("got %d, %s", status, body)
		}
	}
	if len(stopped) != 1 {
		t.Errorf("the call was stopped %d times", len(stopped))
	}
	x.close()
	if status, _ := post("/v1/messages", throwaway); status != 0 {
		t.Errorf("after the call it answers %d", status)
	}
}
