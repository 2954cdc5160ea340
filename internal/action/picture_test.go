//go:build full

package action_test

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

var draw = flag.Bool("draw", false, "have the scenario `picture` draw the README's picture again")

const pictureStyle = `<!doctype html><meta charset="utf-8"><style>
body {font: 14px/1.5 sans-serif; color: #1f2328; margin: 8px; border: 1px solid #d1d9e0; border-radius: 6px; padding: 0 16px}
table {border-collapse: collapse; margin-bottom: 12px} td, th {border: 1px solid #d1d9e0; padding: 6px 12px}
code {font-size: 12px; background: #eff1f3; border-radius: 5px; padding: 2px 5px} a {color: #0969da; text-decoration: none}
</style>`

// picture renders the sticky comment as a page would show it.
func picture(w *world, c call) {
	if !*draw {
		return
	}
	_, comment, _ := strings.Cut(w.look(c, "report")[0], "\n")
	page := bytes.NewBufferString(pictureStyle)
	c.Check(goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(comment), page))
	c.Check(os.WriteFile(c.MkAbs("comment.html"), page.Bytes(), 0o644))
	to, err := filepath.Abs("../../docs/comment.png")
	c.Check(err)
	c.Check(exec.Command("chromium", "--headless", "--no-sandbox", "--hide-scrollbars", "--user-data-dir="+w.t.TempDir(),
		"--window-size=820,"+c.args(1)[0], "--screenshot="+to, "file://"+c.MkAbs("comment.html")).Run())
}
