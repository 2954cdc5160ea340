package tick

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/looptick/looptick/internal/git"
)

// Setup can be any command, so its inputs are found by watching it: every file's
// access time is set far back, and those that move were read.
var longAgo = time.Unix(86400, 0)

// A trace is the files and folders of a checkout, waiting to be read.
type trace struct {
	dir   string
	paths []string
	blind bool // the file system keeps no access times
}

func traceReads(dir string) (trace, error) {
	t := trace{dir: dir}
	err := filepath.WalkDir(dir, func(file string, d fs.DirEntry, err error) error {
		if err == nil && d.Type()&fs.ModeSymlink == 0 {
			t.paths = append(t.paths, filepath.ToSlash(strings.TrimPrefix(file+"/", dir+"/")))
		}
		return err
	})
	if err != nil {
		return t, err
	}
	for i, p := range t.paths {
		t.paths[i] = path.Clean(p)
		if err := os.Chtimes(filepath.Join(dir, p), longAgo, time.Time{}); err != nil {
			return t, err
		}
	}
	const probe = ".git/HEAD"
	_, err = os.ReadFile(filepath.Join(dir, probe))
	t.blind = !t.wasRead(probe)
	return t, err
}

func (t trace) wasRead(p string) bool {
	var st unix.Stat_t
	return unix.Lstat(filepath.Join(t.dir, p), &st) != nil || time.Unix(st.Atim.Unix()).After(longAgo)
}

// inputs are the paths on which setup's result depends.
type inputs struct {
	all    bool
	read   map[string]bool // by path, for everything that was there
	script string
}

func (t trace) inputs(setup []string) inputs {
	in := inputs{all: t.blind, read: map[string]bool{}, script: strings.Join(setup, "\n")}
	for _, p := range t.paths {
		in.read[p] = t.wasRead(p)
		// Through git, setup may have read any file.
		in.all = in.all || in.read[p] && strings.HasSuffix(p, ".pack") && strings.HasPrefix(p, ".git/")
	}
	return in
}

// lookedFor are files that installers open if they exist. Looking for one that
// does not exist leaves no trace.
var lookedFor = []string{
	"*.lock", "*-lock.*", "*.lockb", ".*rc", ".*rc.*", ".*-version", ".tool-versions", "go.mod", "go.sum", "go.work",
	"package.json", "npm-shrinkwrap.json", "requirements*.txt", "pyproject.toml", "setup.py", "setup.cfg", "Pipfile",
	"Cargo.toml", "Gemfile", "composer.json", "pom.xml", "*.gradle", "*.gradle.kts", "gradle.properties", "GNUmakefile", "makefile",
}

// include reports whether a change may alter setup's result.
func (in inputs) include(c git.Change) bool {
	name := path.Base(c.Path)
	wasRead, traced := in.read[c.Path]
	switch {
	case in.all, wasRead, c.Old.Exists() && !traced, strings.Contains(in.script, name):
		return true
	case slices.ContainsFunc(lookedFor, func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }):
		return true
	case c.Old.Exists() && c.Old.Mode == c.New.Mode:
		return false
	}
	// A path came or went, which matters if setup listed the folder that it is in.
	dir := path.Dir(c.Path)
	for _, known := in.read[dir]; !known && dir != "."; _, known = in.read[dir] {
		dir = path.Dir(dir)
	}
	return in.read[dir]
}
