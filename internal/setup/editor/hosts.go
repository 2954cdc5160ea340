package editor

import (
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
)

// A Host is a program that can use the server and the skills.
type Host struct {
	Name, Title string
	// Underscores is set unless the host is known to take a dot in a tool's name.
	Underscores bool
	// Trust is what a person must do before the host reads a project's config.
	Trust string

	project, user layout
	servers       []string          // the keys that lead to its servers
	server        string            // our entry; see server.render
	seeds         map[string]string // what a new file starts with, by its name
	hook          hookForm
}

// A layout is where a host keeps things. A path may start with ~, $CONFIG (the
// system's folder for settings) or ${VARIABLE:-default}.
type layout struct {
	configs []string // the host reads the first that exists
	skills  string
	hooks   string // empty where we know of no start-up hook
}

// A hookForm is how a host is told to run a command as a session starts.
type hookForm struct {
	list  []string // the keys that lead to its list
	entry string   // with %s for the command
	reply string   // what the command prints, with %s for a message
	trust string
}

const (
	plainServer = `{"command": $COMMAND, "args": $ARGS}`
	stdioServer = `{"type": "stdio", "command": $COMMAND, "args": $ARGS}`
	versionOne  = "{\n  \"version\": 1\n}\n"
	// OpenCode would otherwise add this line itself, at its next start.
	opencodeSchema = "{\n  \"$schema\": \"https://opencode.ai/config.json\"\n}\n"

	sessionEntry = `{"hooks": [{"type": "command", "command": %s}]}`
	sessionReply = `{"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": %s}}`
)

var (
	mcpServers   = []string{"mcpServers"}
	sessionStart = []string{"hooks", "SessionStart"}
)

var hosts = []Host{
	{
		Name: "claude", Title: "Claude Code", Trust: "approve the project's server when it asks",
		project: layout{[]string{".mcp.json"}, ".claude/skills", ".claude/settings.json"},
		user: layout{
			[]string{"${CLAUDE_CONFIG_DIR:-~}/.claude.json"},
			"${CLAUDE_CONFIG_DIR:-~/.claude}/skills", "${CLAUDE_CONFIG_DIR:-~/.claude}/settings.json",
		},
		servers: mcpServers, server: stdioServer,
		hook: hookForm{list: sessionStart, entry: sessionEntry, reply: sessionReply},
	},
	{
		Name: "codex", Title: "Codex", Underscores: true, Trust: "trust the project when it asks",
		project: layout{[]string{".codex/config.toml"}, ".codex/skills", ".codex/hooks.json"},
		user: layout{
			[]string{"${CODEX_HOME:-~/.codex}/config.toml"},
			"${CODEX_HOME:-~/.codex}/skills", "${CODEX_HOME:-~/.codex}/hooks.json",
		},
		// Codex gives a server only the variables that are listed.
		servers: []string{"mcp_servers"}, server: "command = $COMMAND\nargs = $ARGS\n" + `env_vars = ["LOOP_STORAGE_DIR", "LOOP_HOST_DRIVERS", "XDG_STATE_HOME"]`,
		hook: hookForm{list: sessionStart, entry: sessionEntry, reply: sessionReply, trust: "Codex runs a new hook only once you have trusted it, under /hooks."},
	},
	{
		Name: "opencode", Title: "OpenCode",
		// OpenCode would install packages in a .opencode folder, so the skills go elsewhere.
		project: layout{configs: []string{"opencode.json", "opencode.jsonc"}, skills: ".agents/skills"},
		user: layout{
			configs: []string{"${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.json", "${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.jsonc"},
			skills:  "${XDG_CONFIG_HOME:-~/.config}/opencode/skills",
		},
		servers: []string{"mcp"}, server: `{"type": "local", "command": $ARGV}`,
		seeds: map[string]string{"opencode.json": opencodeSchema, "opencode.jsonc": opencodeSchema},
	},
	{
		Name: "gemini", Title: "Gemini CLI", Trust: "trust the folder when it asks",
		project: layout{[]string{".gemini/settings.json"}, ".gemini/skills", ".gemini/settings.json"},
		user: layout{
			[]string{"${GEMINI_CLI_HOME:-~}/.gemini/settings.json"},
			"${GEMINI_CLI_HOME:-~}/.gemini/skills", "${GEMINI_CLI_HOME:-~}/.gemini/settings.json",
		},
		servers: mcpServers, server: plainServer,
		hook: hookForm{list: sessionStart, entry: sessionEntry, reply: sessionReply},
	},
	{
		Name: "copilot", Title: "Copilot CLI", Trust: "trust the folder when it asks",
		project: layout{[]string{".mcp.json", ".github/mcp.json"}, ".github/skills", ".github/hooks/looptick.json"},
		user: layout{
			[]string{"${COPILOT_HOME:-~/.copilot}/mcp-config.json"},
			"${COPILOT_HOME:-~/.copilot}/skills", "${COPILOT_HOME:-~/.copilot}/hooks/looptick.json",
		},
		servers: mcpServers, server: stdioServer,
		seeds: map[string]string{"looptick.json": versionOne},
		hook:  hookForm{list: []string{"hooks", "sessionStart"}, entry: `{"type": "command", "bash": %s}`, reply: `{"additionalContext": %s}`},
	},
	{
		Name: "cursor", Title: "Cursor", Underscores: true, Trust: "enable the server in its MCP settings",
		project: layout{[]string{".cursor/mcp.json"}, ".cursor/skills", ".cursor/hooks.json"},
		// A user's hook runs in ~/.cursor, where there is no repository to look at.
		user:    layout{configs: []string{"~/.cursor/mcp.json"}, skills: "~/.cursor/skills"},
		servers: mcpServers, server: plainServer,
		seeds: map[string]string{"hooks.json": versionOne},
		hook:  hookForm{list: []string{"hooks", "sessionStart"}, entry: `{"command": %s}`, reply: `{"additional_context": %s}`},
	},
	{
		Name: "trae", Title: "Trae", Underscores: true, Trust: "enable the project's servers in its MCP settings",
		project: layout{configs: []string{".trae/mcp.json"}, skills: ".trae/skills"},
		user:    layout{configs: []string{"$CONFIG/Trae/User/mcp.json"}, skills: "~/.trae/skills"},
		servers: mcpServers, server: plainServer,
	},
	{
		Name: "trae-cn", Title: "Trae CN", Underscores: true, Trust: "enable the project's servers in its MCP settings",
		project: layout{configs: []string{".trae/mcp.json"}, skills: ".trae/skills"},
		user:    layout{configs: []string{"$CONFIG/Trae CN/User/mcp.json"}, skills: "~/.trae-cn/skills"},
		servers: mcpServers, server: plainServer,
	},
	{
		Name: "zcode", Title: "ZCode", Underscores: true,
		project: layout{configs: []string{".zcode/config.json"}, skills: ".zcode/skills"},
		user:    layout{configs: []string{"~/.zcode/cli/config.json"}, skills: "~/.zcode/skills"},
		servers: []string{"mcp", "servers"}, server: stdioServer,
	},
}

// Names returns the values of --host.
func Names() (names []string) {
	for _, h := range hosts {
		names = append(names, h.Name)
	}
	return names
}

// Find returns the host with that name or title.
func Find(name string) (Host, error) {
	plain := strings.NewReplacer(" ", "-", "_", "-")
	for _, h := range hosts {
		if strings.EqualFold(name, h.Name) || strings.EqualFold(plain.Replace(name), plain.Replace(h.Title)) {
			return h, nil
		}
	}
	if nearest, near := spec.Nearest(name, Names()); near {
		return Host{}, fmt.Errorf("there is no host %q; did you mean %s?", name, nearest)
	}
	return Host{}, fmt.Errorf("there is no host %q; the hosts are %s", name, strings.Join(Names(), ", "))
}
