package agent

import (
	"cmp"
	"encoding/json"
	"strings"
)

// Each function here adds one line of a program's output to its transcript.

func transcribeClaude(line []byte, t *transcript) {
	e := event[struct {
		Type    string
		Message struct {
			Content []struct {
				Type, Text, Name string
				Input, Content   json.RawMessage
				IsError          bool `json:"is_error"`
			}
		}
	}](line)
	for _, block := range e.Message.Content {
		switch {
		case block.Type == "text" && e.Type == "assistant":
			t.said(block.Text)
		case block.Type == "tool_use":
			t.called(block.Name, block.Input)
		case block.Type == "tool_result":
			// A result is a text, or a list of texts and pictures.
			texts := []string{event[string](block.Content)}
			for _, part := range event[[]struct{ Text string }](block.Content) {
				texts = append(texts, part.Text)
			}
			t.returned(strings.Join(texts, "\n"), block.IsError)
		}
	}
}

func transcribeCodex(line []byte, t *transcript) {
	e := event[struct {
		Type string
		Item struct {
			Type, Text, Status, Tool           string
			Command, Changes, Arguments, Query json.RawMessage
			Output                             string `json:"aggregated_output"`
		}
	}](line)
	switch item := e.Item; {
	// A command is shown as it starts, since it may never end.
	case e.Type == "item.started" && item.Type == "command_execution":
		t.called("shell", item.Command)
	case e.Type != "item.completed":
	case item.Type == "agent_message":
		t.said(item.Text)
	case item.Type == "command_execution":
		t.returned(item.Output, item.Status == "failed")
	case item.Type == "file_change":
		t.called("apply_patch", item.Changes)
	case item.Type == "mcp_tool_call":
		t.called(item.Tool, item.Arguments)
	case item.Type == "web_search":
		t.called(item.Type, item.Query)
	}
}

func transcribeOpenCode(line []byte, t *transcript) {
	e := event[struct {
		Type string
		Part struct {
			Text, Tool string
			State      struct {
				Input         json.RawMessage
				Output, Error string
			}
		}
	}](line)
	switch state := e.Part.State; e.Type {
	case "text":
		t.said(e.Part.Text)
	case "tool_use":
		t.called(e.Part.Tool, state.Input)
		t.returned(cmp.Or(state.Error, state.Output), state.Error != "")
	}
}

func transcribeGemini(line []byte, t *transcript) {
	e := event[struct {
		Type, Role, Content, Status, Output string
		Tool                                string `json:"tool_name"`
		Parameters                          json.RawMessage
		Error                               struct{ Message string }
	}](line)
	switch {
	case e.Type == "message" && e.Role == "assistant":
		t.saying(e.Content)
	case e.Type == "tool_use":
		t.called(e.Tool, e.Parameters)
	case e.Type == "tool_result":
		t.returned(cmp.Or(e.Error.Message, e.Output), e.Status == "error")
	}
}

func transcribeCopilot(line []byte, t *transcript) {
	e := event[struct {
		Type string
		Data struct {
			Content, ToolName string
			Arguments         json.RawMessage
			Success           bool
			Result            struct{ Content string }
			Error             struct{ Message string }
		}
	}](line)
	switch d := e.Data; e.Type {
	case "assistant.message":
		t.said(d.Content)
	case "tool.execution_start":
		t.called(d.ToolName, d.Arguments)
	case "tool.execution_complete":
		t.returned(cmp.Or(d.Error.Message, d.Result.Content), !d.Success)
	}
}
