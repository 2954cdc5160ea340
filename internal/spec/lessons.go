package spec

import (
	"errors"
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

// LessonsText returns a lessons file as text.
func LessonsText(data []byte) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data))
	return strings.ReplaceAll(text, "\r\n", "\n"), err
}

// lessons returns as many of the last lines of a loop's lessons as fit a prompt.
func (c Catalog) lessons(name string) (string, error) {
	data, err := c.Read(LessonsFile(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	text, err := LessonsText(data)
	if text = strings.TrimSpace(text); len(text) > maxLessons {
		_, text, _ = strings.Cut(text[len(text)-maxLessons-1:], "\n")
	}
	return text, err
}
