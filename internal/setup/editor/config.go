package editor

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

const byteOrderMark = "\ufeff"

// A document is a host's config, in which keys lead to an entry.
type document interface {
	fmt.Stringer
	// entry returns it as JSON, or nil if there is none.
	entry(keys []string) ([]byte, error)
	// means returns as JSON what put would write.
	means(body string) []byte
	put(keys []string, body string) error
	drop(keys []string) error
}

// A format is how one config is written.
type format struct {
	toml bool
	seed string // what a new file starts with
}

func (h Host) formatOf(path string) format {
	if filepath.Ext(path) == ".toml" {
		return format{toml: true}
	}
	return format{seed: cmp.Or(h.seeds[filepath.Base(path)], "{}\n")}
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// bare reports whether a config holds nothing of a person's.
func (m format) bare(text string) bool {
	text = squeeze(text)
	return text == "" || text == squeeze(m.seed) || text == "{}" && !m.toml
}

// parse reads a config. A bare one starts from the seed, unless it is that already.
func (m format) parse(text string, h hollows) (document, error) {
	if m.bare(text) && (m.toml || squeeze(text) != squeeze(m.seed)) {
		text = strings.ReplaceAll(m.seed, "\n", lineEnd(text))
	}
	if m.toml {
		return parseTOML(text)
	}
	return parseJSON(text, h)
}

// editConfig lets edit change a config. One that is left bare goes back to what it was.
func (f *file) editConfig(h Host, edit func(document) error) error {
	f.precious = true
	if strings.Contains(f.new.text, "\x00") {
		return errors.New("line 1, column 1: it is not UTF-8 text; save it as UTF-8")
	}
	form, text := h.formatOf(f.path), strings.TrimPrefix(f.new.text, byteOrderMark)
	doc, err := form.parse(text, f.hollows)
	if err != nil {
		return fmt.Errorf("%w; correct it, and run this again", err)
	}
	before := doc.String()
	if err := edit(doc); err != nil || doc.String() == before {
		return err
	}

	edited := version{true, strings.TrimSuffix(f.new.text, text) + doc.String()}
	switch was, noted := f.hollows[wholeFile]; {
	case !form.bare(doc.String()):
		if form.bare(text) {
			clear(f.hollows)
			if f.new.exists {
				f.hollows[wholeFile] = f.new.text
			}
		}
		f.new = edited
	case noted:
		f.new.text, f.hollows = was, hollows{}
	case isLink(f.path):
		f.new = edited
	default:
		f.new = version{}
	}
	return nil
}

// lineEnd returns the one that the text uses.
func lineEnd(text string) string {
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

func trimLineEnd(text string) string {
	if rest, ok := strings.CutSuffix(text, "\n"); ok {
		return strings.TrimSuffix(rest, "\r")
	}
	return text
}
