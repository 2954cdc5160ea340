package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
)

// A federation stands in for the runner's token service, and for a provider that trusts it.
type federation struct {
	env     map[string]string
	seconds int // how long an access token lasts
	status  int // of an exchange, if it is to fail
	revoked string

	identities int
	exchanges  []map[string]string
}

func newFederation(t *testing.T) *federation {
	f := &federation{seconds: 600}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	f.env = map[string]string{
		"GITHUB_ACTIONS": "true", "ACTIONS_ID_TOKEN_REQUEST_URL": server.URL + "/identity?v=2", requestToken: "made-up-request-token",
		"ANTHROPIC_BASE_URL": server.URL, "ANTHROPIC_FEDERATION_RULE_ID": "rule", "ANTHROPIC_ORGANIZATION_ID": "org",
		"OPENAI_BASE_URL": server.URL, "OPENAI_IDENTITY_PROVIDER_ID": "idp", "OPENAI_SERVICE_ACCOUNT_ID": "account",
	}
	return f
}

func (f *federation) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch key := r.Header.Get("Authorization") + r.Header.Get("X-Api-Key"); {
	case r.URL.Path == "/identity" && key == "Bearer made-up-request-token":
		f.identities++
		_, _ = fmt.Fprintf(w, `{"value": "identity-%d-%s"}`, f.identities, r.URL.Query().Get("audience"))
	case r.URL.Path == "/v1/oauth/token":
		fields := map[string]string{"betas": r.Header.Get(betaHeader)}
		_ = json.NewDecoder(r.Body).Decode(&fields)
		if f.exchanges = append(f.exchanges, fields); f.status != 0 {
			http.Error(w, "no rule for "+fields["assertion"], f.status)
			return
		}
		_, _ = fmt.Fprintf(w, `{"access_token": "access-token-%d", "expires_in": %d}`, len(f.exchanges), f.seconds)
	case key == "Bearer "+f.revoked:
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.RawQuery == "fail":
		http.Error(w, "busy with "+key, http.StatusServiceUnavailable)
	default:
		_, _ = io.WriteString(w, key+" "+r.Header.Get(betaHeader))
	}
}

func (f *federation) job(use string) Job {
	return Job{Agent: spec.Agent{Use: use}, Cost: 4, Getenv: func(name string) string { return f.env[name] }}
}

func TestTheProxySignsInAndRenews(t *testing.T) {
	f := newFederation(t)
	_, err := Execute(t.Context(), standIn(func(ask func(route, body string) string, _ io.Writer) {
		expect := func(route, want string) {
			t.Helper()
			if got := strings.TrimSpace(ask(route, "{}")); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		expect("/v1/messages", "Bearer access-token-1 "+oauthBeta)
		expect("/v1/messages?fail", "busy with Bearer [redacted]")
		expect("/v1/oauth/token", "404 page not found")
		// A token that is refused is replaced at once, and one that is old before it is used.
		f.revoked, f.seconds = "access-token-1", 0
		expect("/v1/messages", "Bearer access-token-2 "+oauthBeta)
		expect("/v1/messages", "Bearer access-token-3 "+oauthBeta)
	}), f.job(spec.Claude))
	want := map[string]string{
		"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": "identity-3-https://api.anthropic.com",
		"federation_rule_id": "rule", "organization_id": "org", "betas": "oauth-2025-04-20,oidc-federation-2026-04-01",
	}
	if err != nil || len(f.exchanges) != 3 || !maps.Equal(f.exchanges[2], want) {
		t.Errorf("got %v after %v", err, f.exchanges)
	}
}

func TestTheProxySignsInToOpenAI(t *testing.T) {
	f, p := newFederation(t), codex
	p.provider = func(spec.Agent) provider {
		api := openai
		api.signIn = openaiOIDCAt(f.env["OPENAI_BASE_URL"] + "/v1/oauth/token")
		return api
	}
	var got string
	_, err := p.execute(t.Context(), standIn(func(ask func(route, body string) string, _ io.Writer) { got = ask("/responses", "{}") }), f.job(spec.Codex))
	want := map[string]string{
		"grant_type": "urn:ietf:params:oauth:grant-type:token-exchange", "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
		"subject_token": "identity-1-https://api.openai.com/v1", "identity_provider_id": "idp", "service_account_id": "account", "betas": "",
	}
	if err != nil || got != "Bearer access-token-1 " || !maps.Equal(f.exchanges[0], want) {
		t.Errorf("got %q, %v after %v", got, err, f.exchanges)
	}
}

func TestAStoredKeyWins(t *testing.T) {
	f := newFederation(t)
	f.env["ANTHROPIC_API_KEY"] = "stored"
	var got string
	_, err := Execute(t.Context(), standIn(func(ask func(route, body string) string, _ io.Writer) { got = ask("/v1/messages", "{}") }), f.job(spec.Claude))
	if err != nil || got != "stored " || f.identities != 0 {
		t.Errorf("got %q, %v, with %d identity tokens", got, err, f.identities)
	}
}

func TestAFailedSignInNamesTheFix(t *testing.T) {
	for _, tt := range []struct {
		unset         string
		status        int
		want, outcome string
	}{
		{unset: requestToken, want: "add `id-token: write`"},
		{unset: requestToken + " GITHUB_ACTIONS", want: "set ANTHROPIC_API_KEY"},
		{unset: "ANTHROPIC_ORGANIZATION_ID", want: "also set ANTHROPIC_ORGANIZATION_ID"},
		{status: 401, want: "no rule for [redacted]\nCheck ANTHROPIC_FEDERATION_RULE_ID"},
		{status: 503, want: "HTTP 503", outcome: "$0.00 passing"},
	} {
		f := newFederation(t)
		f.status = tt.status
		for name := range strings.FieldsSeq(tt.unset) {
			delete(f.env, name)
		}
		r, err := Execute(t.Context(), standIn(func(func(string, string) string, io.Writer) { t.Error("the program was started") }), f.job(spec.Claude))
		if err != nil || outcome(r) != cmp.Or(tt.outcome, "$0.00 permanent") || !strings.Contains(r.Fault.Message, tt.want) {
			t.Errorf("%+v: got %+v, %v", tt, r.Fault, err)
		}
		// Preflight signs in nowhere, so it finds only what is unset.
		problem, err := Probe(t.Context(), replay{}, f.job(spec.Claude))
		if err != nil || (tt.unset == "") != (problem == "") || problem != "" && !strings.Contains(problem, tt.want) {
			t.Errorf("%+v: preflight gave %q, %v", tt, problem, err)
		}
	}
}
