package spec_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
)

func TestLessonsAreAddedToAFileAsItWasSaved(t *testing.T) {
	for file, want := range map[string]string{
		"":                    "- new\n",
		"- old":               "- old\n- new\n",
		"- caf\xe9\r\n":       "- caf\xe9\r\n- new\r\n",
		"\xff\xfe-\x00\n\x00": "-\n- new\n",
	} {
		if got := string(spec.WithLessons([]byte(file), "- new\n")); got != want {
			t.Errorf("%q became %q, want %q", file, got, want)
		}
	}
}

func TestTheEndOfALessonsFileIsRead(t *testing.T) {
	for file, want := range map[string]string{
		"\uFEFF- one\r\n- two\r\n":             "- one\n- two",
		"\xff\xfe-\x00 \x00a\x00":              "- a",
		strings.Repeat("x", 5000) + "\n- last": "- last",
		strings.Repeat("é", 5000) + "!":        strings.Repeat("é", 2047) + "!",
	} {
		files := map[string]string{".github/loops/a.yml": "goal: Go.", spec.LessonsFile("a"): file}
		def, _, err := spec.Catalog{Files: []string{"a.yml"}, Read: func(path string) ([]byte, error) {
			if text, ok := files[path]; ok {
				return []byte(text), nil
			}
			return nil, fs.ErrNotExist
		}}.Load("a")
		if err != nil || def.Lessons != want {
			t.Errorf("%.30q gave %.30q, %v", file, def.Lessons, err)
		}
	}
}
