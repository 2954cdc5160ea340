package git

import (
	"bytes"
	"encoding/hex"
	"io"
	"strings"
)

// An Entry is what a tree has at a path. The zero Entry is nothing.
type Entry struct {
	Mode string
	SHA  string
}

// The modes that git stores.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeLink       = "120000"
	ModeSubmodule  = "160000"
	modeFolder     = "40000"
)

// Exists reports whether there is something at the path.
func (e Entry) Exists() bool { return e.Mode != "" }

// IsBlob reports whether the entry is a file or a link.
func (e Entry) IsBlob() bool { return e.Exists() && e.Mode != ModeSubmodule }

// entry reads a mode and an id as git prints them, where zeros stand for nothing.
func entry(mode, sha string) Entry {
	if strings.Trim(mode, "0") == "" {
		return Entry{}
	}
	return Entry{mode, sha}
}

// A folder is the content of one tree object.
type folder struct {
	names   []string // in git's order
	entries map[string]Entry
}

// readFolder reads the tree that name resolves to. Any other object has no entries.
func (r *Repo) readFolder(name string) (f folder, err error) {
	err = r.Open(name, func(o Object) error {
		if o.Type != "tree" {
			return nil
		}
		data, err := io.ReadAll(o)
		f.entries = map[string]Entry{}
		// Each entry is "MODE NAME\0" and a binary id.
		for idSize := len(o.SHA) / 2; ; {
			head, rest, _ := bytes.Cut(data, []byte{0})
			if len(rest) < idSize {
				return err
			}
			mode, name, _ := strings.Cut(string(head), " ")
			f.names, f.entries[name], data = append(f.names, name), Entry{mode, hex.EncodeToString(rest[:idSize])}, rest[idSize:]
		}
	})
	return f, err
}
