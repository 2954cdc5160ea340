package scaffold

import (
	"io/fs"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A folder reads files in one folder of a repository. An unreadable file counts as absent.
type folder struct {
	files fs.FS
	dir   string
}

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

// plainText decodes a file that may have a byte order mark and CRLF line endings.
func plainText(data []byte) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	return strings.ReplaceAll(text, "\r\n", "\n")
}

func (f folder) isDir(name string) bool {
	info, err := fs.Stat(f.files, path.Join(f.dir, name))
	return err == nil && info.IsDir()
}
