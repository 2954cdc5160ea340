//go:build full

package agent

import (
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/testing/model"
)

func TestClaudeWorks(t *testing.T) {
	c := newRig(t, spec.Claude, `
		read notes.txt
		read ../history.md
		call Edit {"file_path": "notes.txt", "old_string": "429", "new_string": "200"}
		write new.txt hello
		bash id -u >uid.txt; cat notes.txt
		say Mended the rate limit.`,
		map[string]string{"notes.txt": "API Error: 429 rate limit\n", "../history.md": "Attempt 1 failed.\n"})
	c.job.Agent.Model, c.job.Agent.Effort = "claude-opus-5-5", "low"
	r := c.execute()
	if outcome(r) != "$0.04" || r.Tokens != 6*model.Tokens || r.Summary != "Mended the rate limit." {
		t.Fatalf("got %s: %+v, %+v", outcome(r), r, r.Fault)
	}
	if got := c.file("notes.txt") + c.file("new.txt"); got != "API Error: 200 rate limit\nhello" {
		t.Errorf("the files hold %q", got)
	}
	if uid := c.file("uid.txt"); uid == "" || uid == "0\n" {
		t.Errorf("it ran as uid %q, want an ordinary user", uid)
	}
	last := c.model.Requests()[5]
	if !strings.Contains(last.Prompt, c.job.Prompt) || last.Key != model.Key || last.Effort != "low" {
		t.Errorf("the model got key %q, effort %q and prompt %q", last.Key, last.Effort, last.Prompt)
	}
	if slices.ContainsFunc(last.Results, func(r model.Result) bool { return r.IsError }) || !strings.Contains(last.Results[1].Text, "Attempt 1 failed.") {
		t.Errorf("the tools gave %+v", last.Results)
	}
}

func TestClaudeEndings(t *testing.T) {
	for name, test := range map[string]struct {
		script  string
		prepare func(*rig)
		want    string
		says    string
		tokens  int
	}{
		"blocked":  {script: `say I tried.\nBLOCKED: no database`, want: "$0.006 blocked: no database", tokens: model.Tokens},
		"cost cap": {script: "bash true\nusage 900000 0", want: "$3.60", says: "maximum budget", tokens: 900000},
		"turn cap": {
			script: "bash true\nbash true", prepare: func(c *rig) { c.job.Agent.Turns = 2 },
			want: "$0.01", says: "turns", tokens: 2 * model.Tokens,
		},
		// A second request would be past the script's end.
		"401": {
			script: "status 401\nheader retry-after 20", prepare: func(c *rig) { delete(c.env, "CLAUDE_CODE_MAX_RETRIES") },
			want: "$0.00 permanent", says: "ANTHROPIC_API_KEY",
		},
		"no login": {
			prepare: func(c *rig) { delete(c.env, "ANTHROPIC_API_KEY") },
			want:    "$0.00 permanent", says: "ANTHROPIC_API_KEY",
		},
		"unknown model":  {script: "status 404\nstatus 404", want: "$0.00 permanent", says: "`model`"},
		"no credit":      {script: "status 400 invalid_request_error Your credit balance is too low", want: "$0.00 permanent", says: "Add credit"},
		"429 after work": {script: "bash true\nstatus 429", want: "$0.006 passing", says: "HTTP 429", tokens: model.Tokens},
		"500":            {script: "status 500", want: "$0.00 passing", says: "HTTP 500"},
		"500 once": {
			script: "status 500\nsay Done.", prepare: func(c *rig) { delete(c.env, "CLAUDE_CODE_MAX_RETRIES") },
			want: "$0.006", says: "Done.", tokens: model.Tokens,
		},
		"refused connection": {
			prepare: func(c *rig) { c.env["ANTHROPIC_BASE_URL"] = closedPort() },
			want:    "$0.00 passing", says: "connection refused",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newRig(t, spec.Claude, test.script, nil)
			c.job.Agent.Model = "claude-opus-5-5" // the costs above are at its prices
			if test.prepare != nil {
				test.prepare(c)
			}
			r := c.execute()
			text := r.Summary
			if r.Fault != nil {
				text = r.Fault.Message
			}
			if got := outcome(r); got != test.want || r.Tokens != test.tokens || !strings.Contains(text, test.says) {
				t.Errorf("got %q, %d tokens, %q\nwant %q, %d tokens, %q", got, r.Tokens, text, test.want, test.tokens, test.says)
			}
			if left := c.model.Left(); left != 0 {
				t.Errorf("%d replies were not asked for", left)
			}
		})
	}
}

// closedPort returns the URL of a server that has stopped.
func closedPort() string {
	server := httptest.NewServer(nil)
	server.Close()
	return server.URL
}
