package action_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/looptick/looptick/internal/testing/program"
)

// TestHandoff adds an editor to the scenarios' commands. `editor` clones the repository
// to the folder clone, and starts `looptick mcp` there. `tool NAME JSON` calls a
// tool, where LOOP stands for the id of the loop that was started last.
func TestHandoff(t *testing.T) {
	var host *sdk.ClientSession
	var started struct {
		ID string `json:"loop_id"`
	}
	all := commands()
	all["editor"] = plain(func(w *world, c call) {
		c.Check(c.Exec("git", "clone", "--quiet", w.repo.RemoteURL(writer), "clone"))
		server := exec.Command(program.Path(), "mcp")
		server.Dir, server.Env = c.MkAbs("clone"), append([]string{"HOME=" + c.MkAbs(".")}, w.env...)
		var err error
		host, err = sdk.NewClient(&sdk.Implementation{Name: "editor"}, nil).Connect(w.t.Context(), &sdk.CommandTransport{Command: server}, nil)
		c.Check(err)
		c.Defer(func() { _ = host.Close() })
	})
	all["tool"] = plain(func(w *world, c call) {
		args := c.args(2)
		r, err := host.CallTool(w.t.Context(), &sdk.CallToolParams{Name: args[0], Arguments: json.RawMessage(strings.ReplaceAll(args[1], "LOOP", started.ID))})
		c.Check(err)
		text := r.Content[0].(*sdk.TextContent).Text
		if r.IsError {
			c.Fatalf("%s", text)
		}
		c.Check(json.Unmarshal([]byte(text), &started))
		_, _ = fmt.Fprintln(c.Stdout(), text)
	})
	runScripts(t, "testdata/handoff", all)
}
