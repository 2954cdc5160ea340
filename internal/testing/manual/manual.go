// Package manual reads the examples in the README and the docs, so that tests run the very text that users copy.
package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// An Example is one fenced block.
type Example struct {
	// Name is the page and the anchor of the heading above the block, such as README.md#install.
	// The second block under a heading adds /2.
	Name           string
	Language, Text string
}

var punctuation = regexp.MustCompile(`[^\w -]`)

// Anchor returns the fragment by which GitHub links to a heading.
func Anchor(heading string) string {
	return "#" + strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}

// Examples returns every example, page by page.
func Examples(t testing.TB) (all []Example) {
	t.Helper()
	root := os.DirFS(repository(t))
	pages, _ := fs.Glob(root, "docs/*.md")
	for _, page := range append([]string{"README.md"}, pages...) {
		source, err := fs.ReadFile(root, page)
		if err != nil {
			t.Fatal(err)
		}
		var anchor string
		var count int
		_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			if heading, ok := node.(*ast.Heading); ok && entering {
				anchor, count = Anchor(string(heading.Lines().Value(source))), 0
			} else if block, ok := node.(*ast.FencedCodeBlock); ok && entering {
				name := filepath.Base(page) + anchor
				if count++; count > 1 {
					name += fmt.Sprintf("/%d", count)
				}
				all = append(all, Example{name, string(block.Language(source)), string(block.Lines().Value(source))})
			}
			return ast.WalkContinue, nil
		})
	}
	return all
}

// Text returns the example of that name.
func Text(t testing.TB, name string) string {
	t.Helper()
	for _, example := range Examples(t) {
		if example.Name == name {
			return example.Text
		}
	}
	t.Fatalf("the manual has no example %s", name)
	return ""
}

// repository returns the top of the checkout, given that tests run in a package under internal.
func repository(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	return dir[:strings.LastIndex(dir, "/internal/")]
}
