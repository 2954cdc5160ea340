package editor

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/looptick/looptick/skills"
)

const (
	skillFile = "SKILL.md"
	// A skill carries its own checksum, so that any clone and any later version can tell whether it was edited.
	sealStart = "\n<!-- Written by `looptick install`, which keeps this file if you edit it: "
)

type skill struct{ name, text string }

func embedded() (list []skill) {
	entries, _ := fs.ReadDir(skills.Files, ".") // they are in the program
	for _, e := range entries {
		text, _ := fs.ReadFile(skills.Files, e.Name()+"/"+skillFile)
		list = append(list, skill{e.Name(), plainText(string(text))})
	}
	return list
}

// plainText removes the byte order mark and line ending changes that git or an editor may make.
func plainText(text string) string {
	return strings.TrimRight(strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n"), "\n") + "\n"
}

func seal(body string) string {
	sum := sha256.Sum256([]byte(body))
	return fmt.Sprintf("%s%s%x -->\n", body, sealStart, sum[:8])
}

// inspect reports whether install wrote a skill, and whether it is as it was written.
func inspect(text string) (ours, intact bool) {
	text = plainText(text)
	body, _, ours := strings.Cut(text, sealStart)
	return ours, seal(body) == text
}

func hasSkills(dir string) bool {
	return slices.ContainsFunc(embedded(), func(s skill) bool {
		now, _ := readVersion(filepath.Join(dir, s.name, skillFile))
		_, intact := inspect(now.text)
		return intact
	})
}

// spelledFor returns the skill's text, with the tools' names as the host gets them.
func (s skill) spelledFor(h Host) string {
	if !h.Underscores {
		return s.text
	}
	return toolName.ReplaceAllStringFunc(s.text, func(match string) string { return strings.Replace(match, "loop.", "loop_", 1) })
}

func (p *Plan) addSkill(s skill) error {
	path := filepath.Join(p.layout.skills, s.name, skillFile)
	return p.change(path, func(f *file) error {
		want := seal(s.spelledFor(p.Host))
		switch ours, intact := inspect(f.old.text); {
		case !f.old.exists:
			p.note(Add, path, "")
		case plainText(f.old.text) == want:
			p.note(Same, path, "")
			return nil
		case intact || p.Force:
			p.note(Update, path, "")
			f.needsBackup = !intact
		case ours:
			p.note(Keep, path, "it was edited by hand; --force replaces it")
			return nil
		default:
			p.note(Keep, path, "it is another skill of this name; --force replaces it")
			return nil
		}
		f.new = version{true, want}
		return nil
	})
}

func (p *Plan) removeSkill(s skill) error {
	path := filepath.Join(p.layout.skills, s.name, skillFile)
	return p.change(path, func(f *file) error {
		switch ours, intact := inspect(f.old.text); {
		case intact || ours && p.Force:
			p.note(Remove, path, "")
			f.new, f.needsBackup = version{}, !intact
		case ours:
			p.note(Keep, path, "it was edited by hand; --force removes it")
		}
		return nil
	})
}
