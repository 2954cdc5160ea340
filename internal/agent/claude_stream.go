package agent

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
)

// claudeEvent is what we read of one line of Claude Code's stream-json output.
type claudeEvent struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	// Error names the kind of failure, on a retry or on a message that Claude
	// Code wrote in the model's place.
	Error       string `json:"error"`
	RetryStatus int    `json:"error_status"`
	Message     struct {
		ID    string `json:"id"`
		Usage usage  `json:"usage"`
	} `json:"message"`

	// The remaining fields are set only on a result.
	Result     string          `json:"result"`
	Structured json.RawMessage `json:"structured_output"`
	IsError    bool            `json:"is_error"`
	Errors     []string        `json:"errors"`
	Status     int             `json:"api_error_status"`
	Cost       *spec.USD       `json:"total_cost_usd"`
	// Models is complete, while `usage` lacks the response that broke the budget.
	Models map[string]struct {
		Input      uint32 `json:"inputTokens"`
		Output     uint32 `json:"outputTokens"`
		CacheRead  uint32 `json:"cacheReadInputTokens"`
		CacheWrite uint32 `json:"cacheCreationInputTokens"`
	} `json:"modelUsage"`
}

var claudeCauses = map[string]cause{"rate_limit": rateLimited, "authentication_failed": badKey, "billing_error": noCredit}

type claudeStream struct {
	t         tally
	messageID string
	cause     cause // of the latest message
}

func (s *claudeStream) tally() *tally { return &s.t }

func (s *claudeStream) read(line []byte) {
	switch e, t := event[claudeEvent](line), &s.t; {
	case e.Type == "result":
		s.result(e)
	case e.Type == "assistant":
		s.cause = claudeCauses[e.Error]
		t.answered = t.answered || e.Error == ""
		// A message is repeated for each of its blocks, so it is counted once. These tokens are used if no result
		// arrives.
		if e.Message.ID != s.messageID {
			s.messageID = e.Message.ID
			t.tokens = t.tokens.Plus(e.Message.Usage.tokens())
		}
	case e.Subtype == "api_retry" && e.RetryStatus == http.StatusUnauthorized:
		t.permanent, t.failure = true, &failure{status: e.RetryStatus, text: "the key was rejected"}
	}
}

func (s *claudeStream) result(e claudeEvent) {
	s.t = tally{answered: s.t.answered, ended: true}
	t := &s.t
	if e.Cost != nil && *e.Cost >= 0 {
		t.cost = new(e.Cost.Plus(0))
	}
	for _, u := range e.Models {
		t.tokens = t.tokens.Plus(spec.Tokens{In: int(u.Input), CacheRead: int(u.CacheRead), CacheWrite: int(u.CacheWrite), Out: int(u.Output)})
	}
	text := strings.TrimSpace(cmp.Or(e.Result, strings.Join(e.Errors, "\n"), e.Subtype))
	switch {
	case strings.HasPrefix(e.Subtype, "error_max_"): // The bound is on turns, budget, or tries at a schema.
		t.stopped, t.capped = text, e.Subtype == "error_max_budget_usd"
	case e.IsError:
		t.failure = &failure{status: e.Status, cause: s.cause, text: text}
	default:
		t.summary = strings.TrimSpace(e.Result)
		t.answer = cmp.Or(string(e.Structured), t.summary)
	}
}
