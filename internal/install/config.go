package install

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

// editConfig lets edit change a config. One with nothing in it starts from the
// host's seed, and one that is left with nothing goes back to what it was.
func (f *file) editConfig(h Host, edit func(document) error) error {
	f.precious = true
	if strings.Contains(f.new.text, "\x00") {
		return errors.New("line 1, column 1: it is not UTF-8 text; save it as UTF-8")
	}
	isTOML := filepath.Ext(f.path) == ".toml"
	seed := cmp.Or(h.seeds[filepath.Base(f.path)], "{}\n")
	if isTOML {
		seed = ""
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	bare := func(text string) bool {
		text = squeeze(text)
		return text == "" || text == squeeze(seed) || text == "{}" && !isTOML
	}

	text := strings.TrimPrefix(f.new.text, byteOrderMark)
	mark, wasBare := strings.TrimSuffix(f.new.text, text), bare(text)
	var doc document
	var err error
	if wasBare && (isTOML || squeeze(text) != squeeze(seed)) {
		text = strings.ReplaceAll(seed, "\n", lineEnd(text))
	}
	if isTOML {
		doc, err = parseTOML(text)
	} else {
		doc, err = parseJSON(text, f.hollows)
	}
	if err != nil {
		return fmt.Errorf("%w; correct it, and run this again", err)
	}
	if err := edit(doc); err != nil || doc.String() == text {
		return err
	}

	switch was, noted := f.hollows[wholeFile]; {
	case !bare(doc.String()):
		if wasBare {
			clear(f.hollows)
		}
		if wasBare && f.new.exists {
			f.hollows[wholeFile] = f.new.text
		}
		f.new = version{true, mark + doc.String()}
	case noted:
		f.new.text, f.hollows = was, hollows{}
	case f.linked():
		f.new.text = mark + doc.String()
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
