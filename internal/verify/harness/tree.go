package harness

import (
	"path"
	"strings"
)

// Mode is the kind of an entry in a Tree.
type Mode uint8

// The modes that git stores.
const (
	Regular Mode = iota
	Executable
	Link
	Submodule
)

// MaxRead is the size of the largest file that is parsed. A larger one is restored whole or not at all.
const MaxRead = 1 << 20

// Tree is the files of one commit, by slash-separated path.
type Tree struct {
	Files map[string]Mode
	// Read returns at most MaxRead+1 bytes of a file, the target of a link,
	// or nil for an absent file.
	Read func(path string) []byte
}

func (t Tree) has(p string) bool {
	_, ok := t.Files[p]
	return ok
}

func (t Tree) text(p string) string {
	if m, ok := t.Files[p]; !ok || m > Executable {
		return ""
	}
	return string(t.Read(p))
}

// whole is like text, and also reports whether p is a regular file that was read to its end.
func (t Tree) whole(p string) (string, bool) {
	m, ok := t.Files[p]
	s := t.text(p)
	return s, ok && m <= Executable && len(s) <= MaxRead
}

// resolve follows the links in p, and also returns those it went through.
func (t Tree) resolve(p string) (target string, links []string) {
	const maxLinks = 16
	for end := 1; end <= len(p) && len(links) < maxLinks; end++ {
		if end < len(p) && p[end] != '/' {
			continue
		}
		if link := p[:end]; t.Files[link] == Link {
			links = append(links, link)
			p, end = path.Join(join(path.Dir(link), string(t.Read(link))), p[end:]), 0
		}
	}
	return p, links
}

// root stands for the checkout in absolute paths, such as the value of $PWD.
const root = "/@root"

// join returns the path that name refers to for a program that runs in dir.
func join(dir, name string) string {
	if i := strings.LastIndex(name, root); i >= 0 {
		return path.Join(".", name[i+len(root):])
	}
	if path.IsAbs(name) {
		return name
	}
	return path.Join(".", dir, name)
}
