//go:build full

package agent

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/testing/model"
)

func TestCloudCredentialsStayInTheProxy(t *testing.T) {
	google := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"access_token": "made-up-access", "expires_in": 3600}`)
	}))
	t.Cleanup(google.Close)
	file := filepath.Join(t.TempDir(), "made-up.json")
	if err := os.WriteFile(file, fmt.Appendf(nil, `{"type": "authorized_user", "refresh_token": "made-up-refresh", "token_uri": %q}`, google.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, tt := range map[string]struct {
		env map[string]string
		key string
	}{
		"bedrock": {map[string]string{useBedrock: "1", "AWS_REGION": "eu-west-1", awsKeyID: "made-up-id", "AWS_SECRET_ACCESS_KEY": "made-up-secret"},
			"AWS4-HMAC-SHA256 Credential=made-up-id/"},
		"bedrock-key": {map[string]string{useBedrock: "1", bedrockKey: "made-up-key"}, "Bearer made-up-key"},
		"vertex":      {map[string]string{useVertex: "1", "ANTHROPIC_VERTEX_PROJECT_ID": "acme", googleFile: file}, "Bearer made-up-access"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newRig(t, spec.Claude, "bash env >seen\nbash true\nsay Done.", nil)
			c.env = map[string]string{"CLAUDE_CODE_MAX_RETRIES": "0", "ANTHROPIC_BEDROCK_BASE_URL": c.model.URL, "ANTHROPIC_VERTEX_BASE_URL": c.model.URL + "/v1"}
			maps.Copy(c.env, tt.env)
			c.job.Agent.Model = "claude-sonnet-4-6"
			r := c.execute()
			if r.Summary != "Done." || r.Tokens != 3*model.Tokens || r.unmetered.ByProgram != 0 {
				t.Fatalf("got %+v, %+v", r, r.Fault)
			}
			if key, seen := c.model.Requests()[0].Key, c.file("seen"); !strings.HasPrefix(key, tt.key) || seen == "" || strings.Contains(seen, "made-up") {
				t.Errorf("the cloud got %q, and the shell saw %q", key, seen)
			}
		})
	}
}

func TestCopilotAsksNewerGPTsByResponses(t *testing.T) {
	t.Parallel()
	c := newRig(t, spec.Copilot, "bash echo hello >mark\nsay Done.", nil)
	c.job.Agent.Model = "gpt-5.5"
	if r := c.execute(); r.Summary != "Done." || c.file("mark") != "hello\n" || c.model.Requests()[0].Path != "/v1/responses" {
		t.Errorf("got %+v, %+v", r, r.Fault)
	}
}
