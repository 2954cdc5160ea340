package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/spec"
)

// maxClaudeLine is well above any result. Longer lines carry files, and are skipped.
const maxClaudeLine = 4 << 20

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
		Usage struct {
			Input      uint32 `json:"input_tokens"`
			Output     uint32 `json:"output_tokens"`
			CacheRead  uint32 `json:"cache_read_input_tokens"`
			CacheWrite uint32 `json:"cache_creation_input_tokens"`
		} `json:"usage"`
	} `json:"message"`

	// The rest belong to a result.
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

// A claudeStream follows Claude Code's standard output in flat memory.
type claudeStream struct {
	stop func() // ends Claude Code

	line     []byte
	skipping bool // the line is too long

	answered  bool // the model has responded, so money may be spent
	messageID string
	tokens    int    // of the messages so far, for when no result comes
	errorKind string // of the latest message
	refusal   *loop.Fault
	result    *claudeEvent
}

func (s *claudeStream) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if len(s.line)+len(part) > maxClaudeLine {
			s.skipping, s.answered = true, true
		}
		if !s.skipping {
			s.line = append(s.line, part...)
		}
		if part[len(part)-1] == '\n' {
			s.endLine()
		}
	}
	return len(p), nil
}

func (s *claudeStream) endLine() {
	var e claudeEvent
	if !s.skipping {
		// A line that is not JSON leaves e empty, and a field of an unexpected
		// type costs only that field.
		_ = json.Unmarshal(s.line, &e)
	}
	s.line, s.skipping = s.line[:0], false
	switch {
	case e.Type == "result":
		s.result = &e
	case e.Type == "assistant":
		s.errorKind = e.Error
		s.answered = s.answered || e.Error == ""
		// A message comes once for each of its blocks.
		if u := e.Message.Usage; e.Message.ID != s.messageID {
			s.messageID = e.Message.ID
			s.tokens += int(u.Input) + int(u.Output) + int(u.CacheRead) + int(u.CacheWrite)
		}
	case e.Subtype == "api_retry" && e.RetryStatus == http.StatusUnauthorized:
		s.refusal = claudeFault(e.RetryStatus, e.Error, "the key was rejected")
		s.stop()
	}
}

// report sums up the stream once it has ended.
func (s *claudeStream) report() Report {
	s.endLine()
	e := s.result
	if e == nil {
		return Report{Tokens: s.tokens}
	}
	var r Report
	if e.Cost != nil && *e.Cost >= 0 {
		r.Cost = new(e.Cost.Plus(0))
	}
	for _, u := range e.Models {
		r.Tokens += int(u.Input) + int(u.Output) + int(u.CacheRead) + int(u.CacheWrite)
	}
	text := strings.TrimSpace(cmp.Or(e.Result, strings.Join(e.Errors, "\n"), e.Subtype))
	switch {
	case strings.HasPrefix(e.Subtype, "error_max_"): // turns, budget, or tries at a schema
		r.Summary = "Claude Code was stopped: " + text
	case e.IsError:
		r.Fault = claudeFault(e.Status, s.errorKind, text)
	default:
		r.Summary = strings.TrimSpace(e.Result)
		r.Blocked, r.answer = blockedBy(r.Summary), cmp.Or(string(e.Structured), r.Summary)
	}
	return r
}

// claudeFault classifies by the HTTP status and Claude Code's name for the
// error. The text only goes into the message.
func claudeFault(status int, kind, text string) *loop.Fault {
	message := "Claude Code failed: " + text
	if status != 0 {
		message = fmt.Sprintf("Claude Code failed with HTTP %d: %s", status, text)
	}
	var fix string
	switch {
	case status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || kind == "rate_limit":
		return &loop.Fault{Message: message}
	case status == http.StatusUnauthorized || status == http.StatusForbidden || kind == "authentication_failed":
		fix = "Give looptick a working ANTHROPIC_API_KEY, or a CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`."
	case kind == "billing_error":
		fix = "Add credit to the key's account."
	case status == http.StatusNotFound:
		fix = "Check the agent's `model`, and ANTHROPIC_BASE_URL if it is set."
	case status/100 == 4:
		fix = "The same request would be refused again: check the agent's settings and the size of `context`."
	default:
		return &loop.Fault{Message: message}
	}
	return &loop.Fault{Permanent: true, Message: message + "\n" + fix}
}

// blockedBy returns what follows "BLOCKED:" at the start of a line.
func blockedBy(text string) string {
	_, reason, found := strings.Cut("\n"+text, "\nBLOCKED:")
	if !found {
		return ""
	}
	return cmp.Or(strings.TrimSpace(reason), "The agent says that it is blocked.")
}
