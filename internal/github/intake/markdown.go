package intake

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// converter parses footnotes, because GitHub hides unused ones. It does not parse tables, because a
// short comment can describe a hundred million empty cells.
func converter() goldmark.Markdown {
	return goldmark.New(goldmark.WithExtensions(extension.Footnote), goldmark.WithRendererOptions(markup.WithUnsafe()))
}

// firstInProse returns the first of the offsets that GitHub shows as the author's own words, outside
// quotations, code and hidden text. Both Markdown and HTML can start those, so it marks the offsets
// and reads the rendered page.
func firstInProse(comment string, offsets []int) (offset int, found bool) {
	if len(offsets) == 0 {
		return 0, false
	}
	mark := rand.Text()
	var source, page bytes.Buffer
	from := 0
	for _, at := range offsets {
		fmt.Fprintf(&source, "%s%s%d%[2]s", comment[from:at], mark, at)
		from = at
	}
	source.WriteString(comment[from:])
	_ = converter().Convert(source.Bytes(), &page) // Writing to a buffer cannot fail.

	open := map[atom.Atom]int{}
	for tokens := html.NewTokenizer(&page); tokens.Next() != html.ErrorToken; {
		switch t := tokens.Token(); t.Type {
		case html.StartTagToken, html.SelfClosingTagToken:
			open[t.DataAtom]++
			tokens.NextIsNotRawText() // GitHub shows <title> and <script> as they are typed
		case html.EndTagToken:
			open[t.DataAtom] = max(open[t.DataAtom]-1, 0)
		case html.TextToken:
			quoted := open[atom.Blockquote]+open[atom.Q]+open[atom.Pre]+open[atom.Code]+open[atom.Samp]+open[atom.Kbd]+open[atom.Tt] > 0
			if parts := strings.SplitN(t.Data, mark, 3); len(parts) == 3 && !quoted {
				offset, err := strconv.Atoi(parts[1])
				return offset, err == nil
			}
		}
	}
	return 0, false
}

// A code is a span of Markdown that is shown verbatim, or a fence's info string.
type code struct {
	text.Segment
	info bool
}

// codeIn returns the code in some Markdown, in no particular order.
func codeIn(source string) (all []code) {
	_ = ast.Walk(converter().Parser().Parse(text.NewReader([]byte(source))), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		if fenced, ok := n.(*ast.FencedCodeBlock); ok && fenced.Info != nil {
			all = append(all, code{Segment: fenced.Info.Segment, info: true})
		}
		if span, ok := n.(*ast.Text); ok && n.Parent().Kind() == ast.KindCodeSpan {
			all = append(all, code{Segment: span.Segment})
		}
		if n.Kind() == ast.KindFencedCodeBlock || n.Kind() == ast.KindCodeBlock {
			for _, line := range n.Lines().Sliced(0, n.Lines().Len()) {
				all = append(all, code{Segment: line})
			}
		}
		return ast.WalkContinue, nil
	})
	return all
}
