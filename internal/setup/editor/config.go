package editor

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

const byteOrderMark = "\ufeff"

// A document is a host's parsed config. A path of keys names an entry in it.
type document interface {
	fmt.Stringer
	// entry returns the entry as JSON, or nil if there is none.
	entry(keys []string) ([]byte, error)
	// asJSON returns the entry that put would write, as JSON.
	asJSON(body string) []byte
	put(keys []string, body string) error
	drop(keys []string) error
}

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

// bare reports whether a config is empty, or has only the seed.
func (m format) bare(text string) bool {
	text = squeeze(text)
	return text == "" || text == squeeze(m.seed) || text == "{}" && !m.toml
}

// parse parses a config, substituting the seed for an empty one.
func (m format) parse(text string, h emptyOriginals) (document, error) {
	if m.bare(text) && (m.toml || squeeze(text) != squeeze(m.seed)) {
		text = strings.ReplaceAll(m.seed, "\n", lineEnd(text))
	}
	if m.toml {
		return parseTOML(text)
	}
	return parseJSON(text, h)
}

// editConfig applies edit to a config. If no settings remain, it restores the file to its state before install.
func (f *file) editConfig(h Host, edit func(document) error) error {
	f.needsBackup = true
	if strings.Contains(f.new.text, "\x00") {
		return errors.New("line 1, column 1: it is not UTF-8 text; save it as UTF-8")
	}
	form, text := h.formatOf(f.path), strings.TrimPrefix(f.new.text, byteOrderMark)
	doc, err := form.parse(text, f.emptyOriginals)
	if err != nil {
		return fmt.Errorf("%w; correct it, and run this again", err)
	}
	before := doc.String()
	if err := edit(doc); err != nil || doc.String() == before {
		return err
	}

	edited := version{true, strings.TrimSuffix(f.new.text, text) + doc.String()}
	switch was, noted := f.emptyOriginals[wholeFile]; {
	case !form.bare(doc.String()):
		if form.bare(text) {
			clear(f.emptyOriginals)
			if f.new.exists {
				f.emptyOriginals[wholeFile] = f.new.text
			}
		}
		f.new = edited
	case noted:
		f.new.text, f.emptyOriginals = was, emptyOriginals{}
	case isLink(f.path):
		f.new = edited
	default:
		f.new = version{}
	}
	return nil
}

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
