package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A verb is something that every program can do.
type verb string

const (
	bash  verb = "bash"
	read  verb = "read"
	write verb = "write"
)

// A tool is a name, and the form of its input with %s for each argument.
type tool struct{ name, form string }

func (t tool) call(args ...string) (string, json.RawMessage) {
	parts := strings.Split(t.form, "%s")
	input := parts[0]
	for i, arg := range args {
		input += quote(arg) + parts[i+1]
	}
	return t.name, json.RawMessage(input)
}

// A toolset is how one program runs a command, reads a file and writes one.
type toolset struct{ bash, read, write tool }

const (
	describedCommand = `{"command":%s,"description":"A command"}`
	applyPatch       = "apply_patch"
)

var (
	claudeTools   = toolset{tool{"Bash", `{"command":%s}`}, tool{"Read", `{"file_path":%s}`}, tool{"Write", `{"file_path":%s,"content":%s}`}}
	codexTools    = toolset{tool{"exec_command", `{"cmd":%s}`}, tool{"view_image", `{"path":%s}`}, tool{applyPatch, `%s`}}
	opencodeTools = toolset{tool{"bash", describedCommand}, tool{"read", `{"filePath":%s}`}, tool{"write", `{"filePath":%s,"content":%s}`}}
	geminiTools   = toolset{tool{"run_shell_command", `{"command":%s}`}, tool{"read_file", `{"file_path":%s}`}, tool{"write_file", `{"file_path":%s,"content":%s}`}}
	copilotTools  = toolset{tool{"bash", describedCommand}, tool{"view", `{"path":%s}`}, tool{"create", `{"path":%s,"file_text":%s}`}}
)

// toolsOf tells the program by a tool that it offers even when it may only read.
func toolsOf(a api, req Request) toolset {
	for _, t := range []toolset{opencodeTools, geminiTools, copilotTools} {
		if slices.Contains(req.Tools, t.read.name) {
			return t
		}
	}
	if a == (responses{}) {
		return codexTools
	}
	return claudeTools
}

func (t toolset) call(v verb, args []string) (string, json.RawMessage) {
	switch {
	case v == bash:
		return t.bash.call(args...)
	case v == read:
		return t.read.call(args...)
	case t.write.name != applyPatch:
		return t.write.call(args...)
	}
	added := strings.ReplaceAll(strings.TrimSuffix(args[1], "\n"), "\n", "\n+")
	return t.write.call(fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch\n", args[0], added))
}
