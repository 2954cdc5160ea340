package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// Usage is the tokens that a reply claims to have taken.
type Usage struct {
	Input      int
	Output     int
	CacheRead  int
	CacheWrite int
}

// Tokens is the total of a reply's usage when the script names none.
const Tokens = defaultInput + defaultOutput

const defaultInput, defaultOutput = 1000, 100

// A Reply is the answer to one request.
type Reply struct {
	text  string
	tool  string
	input json.RawMessage
	usage Usage
	// verb, if set, stands for whichever tool the program has for it.
	verb verb
	args []string

	status    int
	errorType string
	header    http.Header

	hang bool
}

// Say ends the model's turn with text.
func Say(text string) Reply { return Reply{text: text} }

// Call calls a tool. The input is a JSON object, in which {{KEY}} stands for the
// latest string that a tool's result gave that key. Codex takes NAMESPACE/TOOL too.
func Call(tool, input string) Reply { return Reply{tool: tool, input: json.RawMessage(input)} }

// Bash runs a shell command, with whichever tool the program has for that.
func Bash(command string) Reply { return Reply{verb: bash, args: []string{command}} }

// Read reads a file or looks at a picture. Codex reads only pictures this way.
func Read(path string) Reply { return Reply{verb: read, args: []string{path}} }

// Write writes a file. A program may insist on a Read before it replaces one.
func Write(path, content string) Reply { return Reply{verb: write, args: []string{path, content}} }

// Hang never answers.
func Hang() Reply { return Reply{hang: true} }

// Status fails with an HTTP status and the error type that the API gives it. It
// answers one request: a client that retries takes the next reply.
func Status(code int) Reply {
	return Fail(code, cmp.Or(errorTypes[code], "api_error"), "scripted failure "+strconv.Itoa(code))
}

// Fail is Status with a chosen error type and message.
func Fail(code int, errorType, message string) Reply {
	return Reply{status: code, errorType: errorType, text: message}
}

var errorTypes = map[int]string{
	400: "invalid_request_error",
	401: "authentication_error",
	403: "permission_error",
	404: "not_found_error",
	413: "request_too_large",
	429: "rate_limit_error",
	529: "overloaded_error",
}

// WithUsage returns the reply with other token counts.
func (r Reply) WithUsage(u Usage) Reply {
	r.usage = u
	return r
}

// WithHeader returns the reply with one more HTTP header. Claude Code does not
// retry a failure that has "x-should-retry: false".
func (r Reply) WithHeader(name, value string) Reply {
	if r.header = r.header.Clone(); r.header == nil {
		r.header = http.Header{}
	}
	r.header.Set(name, value)
	return r
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

// Parse reads a script with one reply on each line:
//
//	say TEXT
//	bash COMMAND
//	read PATH
//	write PATH TEXT
//	call TOOL JSON
//	status CODE [TYPE MESSAGE]
//	hang
//
// Two more lines change the reply above them:
//
//	usage INPUT OUTPUT
//	header NAME VALUE
//
// In TEXT, \n is a line break. Blank lines and lines that start with # are skipped.
func Parse(script string) ([]Reply, error) {
	var replies []Reply
	for i, line := range strings.Split(script, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		var err error
		if replies, err = parseLine(replies, line); err != nil {
			return nil, fmt.Errorf("model script, line %d: %w", i+1, err)
		}
	}
	return replies, nil
}

func parseLine(replies []Reply, line string) ([]Reply, error) {
	verb, args, _ := strings.Cut(line, " ")
	first, rest, _ := strings.Cut(args, " ")
	last := len(replies) - 1
	switch {
	case line == "hang":
		return append(replies, Hang()), nil
	case args == "":
	case verb == "say":
		return append(replies, Say(strings.ReplaceAll(args, `\n`, "\n"))), nil
	case verb == "bash":
		return append(replies, Bash(args)), nil
	case verb == "read":
		return append(replies, Read(args)), nil
	case verb == "write":
		return append(replies, Write(first, strings.ReplaceAll(rest, `\n`, "\n"))), nil
	case verb == "call" && json.Valid([]byte(rest)):
		return append(replies, Call(first, rest)), nil
	case verb == "status":
		code, err := strconv.Atoi(first)
		if err != nil || code < 400 || code > 599 {
			return nil, fmt.Errorf("%q is not a status from 400 to 599", first)
		}
		if errorType, message, _ := strings.Cut(rest, " "); errorType != "" {
			return append(replies, Fail(code, errorType, message)), nil
		}
		return append(replies, Status(code)), nil
	case verb == "usage" && last >= 0:
		u := &replies[last].usage
		if _, err := fmt.Sscan(args, &u.Input, &u.Output); err != nil {
			return nil, fmt.Errorf("usage takes two numbers: %w", err)
		}
		return replies, nil
	case verb == "header" && last >= 0:
		replies[last] = replies[last].WithHeader(first, rest)
		return replies, nil
	}
	return nil, fmt.Errorf("cannot read %q; the forms are in the documentation of model.Parse", line)
}
