package scaffold

import (
	"io/fs"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A folder is one of a repository's, where a file that cannot be read counts as absent.
type folder struct {
	files fs.FS
	dir   string
}

// first returns the first of names that is a file here, or "".
func (f folder) first(names ...string) string {
	for _, name := range names {
		if info, err := fs.Stat(f.files, path.Join(f.dir, name)); err == nil && info.Mode().IsRegular() {
			return name
		}
	}
	return ""
}

func (f folder) has(names ...string) bool { return f.first(names...) != "" }

// maxFile is far above any manifest or lock file.
const maxFile = 64 << 20

// text returns a file's content, or "" if it is absent or over the limit.
func (f folder) text(name string) string {
	if info, err := fs.Stat(f.files, path.Join(f.dir, name)); !f.has(name) || err == nil && info.Size() > maxFile {
		return ""
	}
	data, _ := fs.ReadFile(f.files, path.Join(f.dir, name))
	return plainText(data)
}

// plainText undoes what editors on Windows do to a file.
func plainText(data []byte) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	return strings.ReplaceAll(text, "\r\n", "\n")
}
