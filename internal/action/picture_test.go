//go:build full

package action_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

var draw = flag.Bool("draw", false, "have the scenario `picture` draw the README's picture again")

const pictureStyle = `<!doctype html><meta charset="utf-8"><style>
body {font: 14px/1.5 sans-serif; color: #1f2328; margin: 8px; border: 1px solid #d1d9e0; border-radius: 6px; padding: 0 16px}
table {border-collapse: collapse; margin-bottom: 12px} td, th {border: 1px solid #d1d9e0; padding: 6px 12px}
code {font-size: 12px; background: #eff1f3; border-radius: 5px; padding: 2px 5px} a {color: #0969da; text-decoration: none}
h2 {font-weight: 500; border-bottom: 1px solid #d1d9e0; padding-bottom: 8px; margin: 12px 0} h2 span {color: #59636e; font-weight: 300}
</style>`

// picture renders the newest pull request as a page would show it.
func picture(w *world, c call) {
	if !*draw {
		return
	}
	pull := w.repo.Pulls()[len(w.repo.Pulls())-1]
	page := bytes.NewBufferString(pictureStyle)
	fmt.Fprintf(page, "<h2>%s <span>#%d</span></h2>", pull.Title, pull.Number)
	c.Check(goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(pull.Body), page))
	c.Check(os.WriteFile(c.MkAbs("pull.html"), page.Bytes(), 0o644))
	to, err := filepath.Abs("../../docs/pull-request.png")
	c.Check(err)
	flags := []string{"--headless", "--hide-scrollbars", "--user-data-dir=" + w.t.TempDir(), "--window-size=820," + c.args(1)[0], "--screenshot=" + to}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // Chromium does not otherwise start as root.
	}
	c.Check(exec.Command("chromium", append(flags, "file://"+c.MkAbs("pull.html"))...).Run())
}
