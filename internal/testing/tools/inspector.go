package tools

import "testing"

// Inspector returns the command that runs the pinned MCP inspector without its web page.
func Inspector(t testing.TB) []string {
	t.Helper()
	requireLoopbackOnly(t)
	return []string{installed(t, "runners/bin/node"), installed(t, "inspector/node_modules/.bin/mcp-inspector"), "--cli"}
}
