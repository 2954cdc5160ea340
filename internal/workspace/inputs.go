package workspace

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/git"
)

// Setup can be any command, so its inputs are found by watching it: every file's
// access time is set far back, and those that move were read. A file that it wrote
// counts too, since it would overwrite the agent's version.
var longAgo = time.Unix(86400, 0)

// traceProbe is a file that we read ourselves, to see whether the file system keeps access times.
const traceProbe = ".git/HEAD"

// A trace records which files and folders of a checkout get read.
type trace struct {
	dir   string
	paths []string
	times map[string]unix.Timespec // the modification times
	blind bool                     // the file system keeps no access times
}

func traceReads(dir string) (trace, error) {
	t := trace{dir: dir, times: map[string]unix.Timespec{}}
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
		var st unix.Stat_t
		if unix.Lstat(filepath.Join(dir, p), &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFREG {
			t.times[t.paths[i]] = st.Mtim
		}
	}
	_, err = os.ReadFile(filepath.Join(dir, traceProbe))
	t.blind = !t.wasRead(traceProbe)
	return t, err
}

func (t trace) wasRead(p string) bool {
	var st unix.Stat_t
	err := unix.Lstat(filepath.Join(t.dir, p), &st)
	modified, isFile := t.times[p]
	return err != nil || time.Unix(st.Atim.Unix()).After(longAgo) || isFile && st.Mtim != modified
}

// inputs are the paths on which setup's result depends.
type inputs struct {
	All    bool
	Read   map[string]bool // by path, for everything that was there
	Script string
}

// inputs ends the trace.
func (t trace) inputs(setup []string) inputs {
	in := inputs{All: t.blind, Read: map[string]bool{}, Script: strings.Join(setup, "\n")}
	for _, p := range t.paths {
		in.Read[p] = t.wasRead(p)
		// Through git, setup may have read any file.
		in.All = in.All || in.Read[p] && strings.HasSuffix(p, ".pack") && strings.HasPrefix(p, ".git/")
	}
	return in
}

// follow takes in changes that are not among the inputs.
func (in inputs) follow(changes []git.Change) {
	for _, c := range changes {
		if delete(in.Read, c.Path); c.New.Exists() && in.Read != nil {
			in.Read[c.Path] = false
		}
	}
}

// touch reports whether setup may have read a path that globs match.
func (in inputs) touch(globs spec.Globs) bool {
	for p, wasRead := range in.Read {
		if (wasRead || in.All) && globs.Match(p) {
			return true
		}
	}
	return false
}

// lookedFor are files that installers open if they exist. Looking for one that
// does not exist leaves no trace.
var lookedFor = []string{
	"*.lock", "*-lock.*", "*.lockb", ".*rc", ".*rc.*", ".*-version", ".tool-versions", "go.mod", "go.sum", "go.work",
	"package.json", "npm-shrinkwrap.json", "requirements*.txt", "pyproject.toml", "setup.py", "setup.cfg", "Pipfile",
	"Cargo.toml", "Gemfile", "composer.json", "pom.xml", "*.gradle", "*.gradle.kts", "gradle.properties", "GNUmakefile", "makefile",
}

// include reports whether a change may alter setup's result, which is the checkout in a folder.
func (in inputs) include(c git.Change, result string) bool {
	name := path.Base(c.Path)
	wasRead, traced := in.Read[c.Path]
	switch {
	case in.Script == "":
		return !git.Switches(c)
	case in.All, wasRead, !git.Switches(c), c.Old.Exists() && !traced, strings.Contains(in.Script, name):
		return true
	case slices.ContainsFunc(lookedFor, func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }):
		return true
	case c.Old.Exists() && c.Old.Mode == c.New.Mode:
		return false
	}
	if _, err := os.Lstat(filepath.Join(result, c.Path)); err == nil && !c.Old.Exists() {
		return true // Setup writes a file of that name.
	}
	// A path was added or removed, which matters if setup listed its folder.
	dir := path.Dir(c.Path)
	for _, known := in.Read[dir]; !known && dir != "."; _, known = in.Read[dir] {
		dir = path.Dir(dir)
	}
	return in.Read[dir]
}
