package git

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// modeFolder is the mode of a tree within a tree.
const modeFolder = "40000"

// A folder is the content of one tree object, by name.
type folder map[string]Entry

// size is about how many bytes a folder takes in memory.
func (f folder) size() int { return 100 * len(f) }

// readFolder reads the tree object with this id.
func (r *Repo) readFolder(id string) (folder, error) {
	f, ok := r.folders.get(id)
	if ok {
		return f, nil
	}
	err := r.Open(id, func(o Object) error {
		data, err := io.ReadAll(o)
		if err != nil {
			return err
		}
		if f, err = parseFolder(data, hex.DecodedLen(len(o.SHA))); err != nil || o.Type != "tree" {
			return fmt.Errorf("the git object %s is not a sound tree: %w; see `git fsck`", id, cmp.Or(err, errors.New("it is a "+o.Type)))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.folders.put(id, f, f.size())
	return f, nil
}

// parseFolder reads a tree's entries, each of which is "MODE NAME\0" and an id of idSize bytes.
func parseFolder(data []byte, idSize int) (folder, error) {
	f := folder{}
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		if len(rest) < idSize {
			return nil, errors.New("it ends early")
		}
		written, name, _ := strings.Cut(string(head), " ")
		mode, err := canonical(written)
		// Git reads such a tree otherwise than a map does, and what is judged must be what is checked out.
		if err != nil || f[name].Exists() || name == "" || strings.Contains(name, "/") {
			return nil, fmt.Errorf("it has a bad or repeated entry %q", name)
		}
		f[name], data = Entry{mode, hex.EncodeToString(rest[:idSize])}, rest[idSize:]
	}
	return f, nil
}

// canonical returns a mode as git reads it. Old versions wrote others, such as 100664.
func canonical(mode string) (string, error) {
	switch n, err := strconv.ParseUint(mode, 8, 32); {
	case n&0o170000 == 0o040000:
		return modeFolder, err
	case n&0o170000 == 0o120000:
		return ModeLink, err
	case n&0o170000 != 0o100000:
		return ModeSubmodule, err
	case n&0o100 != 0:
		return ModeExecutable, err
	default:
		return ModeFile, err
	}
}

func (f folder) names() []string {
	return inOrder(f, func(e Entry) string { return e.Mode })
}

// inOrder returns names in git's order, in which a folder's ends in a slash.
func inOrder[T any](byName map[string]T, mode func(T) string) []string {
	names := make([]string, 0, len(byName))
	for name, e := range byName {
		if mode(e) == modeFolder {
			name += "/"
		}
		names = append(names, name)
	}
	slices.Sort(names)
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, "/")
	}
	return names
}

// encode is the reverse of parseFolder.
func (f folder) encode() (data []byte, err error) {
	for _, name := range f.names() {
		if data, err = hex.AppendDecode(fmt.Appendf(data, "%s %s\x00", f[name].Mode, name), []byte(f[name].SHA)); err != nil {
			return nil, fmt.Errorf("the id of %q: %w", name, err)
		}
	}
	return data, nil
}

func (r *Repo) storeFolder(f folder) (id string, err error) {
	data, err := f.encode()
	if err != nil {
		return "", err
	}
	if id, err = r.store("tree", data); err == nil {
		r.folders.put(id, f, f.size())
	}
	return id, err
}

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
)

// Exists reports whether there is something at the path.
func (e Entry) Exists() bool { return e.Mode != "" }

// IsBlob reports whether the entry is a file or a link.
func (e Entry) IsBlob() bool { return e.Exists() && e.Mode != ModeSubmodule }
