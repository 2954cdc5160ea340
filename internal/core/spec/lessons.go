package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLessons is how much of a lessons file reaches a prompt.
const maxLessons = 4 << 10

// LessonsFile returns the path of the lessons of the loop that has that name.
func LessonsFile(name string) string { return path.Join(Dir, name+".lessons.md") }

// WithLessons returns a lessons file with lines added, and its own as they were saved.
func WithLessons(file []byte, lines string) []byte {
	// Only UTF-16 is converted, because UTF-8 lines cannot be appended to it.
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(file))
	if text != "" && !strings.HasSuffix(text, "\n") {
		lines = "\n" + lines
	}
	if strings.Contains(text, "\r\n") {
		lines = strings.ReplaceAll(lines, "\n", "\r\n")
	}
	return []byte(text + lines)
}

// lessons returns as many of the last lines of a loop's lessons as fit a prompt.
func (c Catalog) lessons(name string) (string, error) {
	data, err := c.Read(LessonsFile(name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case len(data) > MaxSize:
		return "", fmt.Errorf("%s is over the limit of 1 MB; delete its oldest lessons", LessonsFile(name))
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data))
	if text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")); len(text) > maxLessons {
		text = strings.ToValidUTF8(text[len(text)-maxLessons:], "")
		text = text[strings.Index(text, "\n")+1:]
	}
	return text, err
}
