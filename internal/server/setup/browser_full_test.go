//go:build full

package setup

import (
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/testing/forge"
	"github.com/looptick/looptick/internal/testing/tools"
)

func TestChromiumRegistersTheApp(t *testing.T) {
	f := forge.New(t)
	o := options(t, f)
	o.Org = "acme"
	r := begin(t, o)
	browser := tools.Chromium(t)
	shows := func(texts ...string) {
		t.Helper()
		page := browser.Eval("document.body.innerText")
		for _, text := range texts {
			if !strings.Contains(page, text) {
				t.Fatalf("the page lacks %q:\n%s", text, page)
			}
		}
	}

	browser.Open(r.address)
	shows(o.URL+"/webhook", "Commit statuses\twrite", "workflow_run")
	// The page's own policy must let its style through.
	if width := browser.Eval("getComputedStyle(document.body).maxWidth"); width == "none" {
		t.Error("the page has no style")
	}
	browser.Click("button")
	shows("Create GitHub App for acme")
	browser.Click("button")
	shows("The App is registered", "acme-loops", o.Out)
	if link := browser.Eval("document.links[0].href"); link != f.ServerURL+"/apps/acme-loops/installations/new" {
		t.Errorf("the link leads to %s", link)
	}
	r.signIn(t, f)
}
