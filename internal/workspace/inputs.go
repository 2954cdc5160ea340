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
	Names  bool            // Setup may have looked for a file of any name.
	Read   map[string]bool // by path, for everything that was there
	Script string
}

// inputs ends the trace.
func (t trace) inputs(setup []string) inputs {
	in := inputs{All: t.blind, Read: map[string]bool{}, Script: strings.Join(setup, "\n")}
	for _, p := range t.paths {
		in.Read[p] = t.wasRead(p)
		if _, isFile := t.times[p]; !isFile || !in.Read[p] {
			continue
		}
		if inGit, ok := strings.CutPrefix(p, ".git/"); ok {
			// Through git's objects setup may have read any file, and through its refs the commit's id.
			in.All = in.All || strings.HasSuffix(inGit, ".pack") || strings.HasPrefix(inGit, "refs/") || inGit == "packed-refs"
			in.Names = in.Names || p == IndexFile
		} else {
			// Any file but a manifest may be a script, and what a script looks for leaves no trace.
			in.Names = in.Names || !named(p, manifests)
		}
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

// Installers open these files if they exist, and looking for one that does not exist leaves no trace.
var (
	manifests = []string{
		"*.lock", "*-lock.*", "*.lockb", ".*rc", ".*-version", ".tool-versions", "go.mod", "go.sum", "go.work", "*.patch",
		"package.json", "npm-shrinkwrap.json", "requirements*.txt", "pyproject.toml", "setup.cfg", "Pipfile",
		"Cargo.toml", "composer.json", "pom.xml", "gradle.properties",
	}
	buildScripts = []string{".*rc.*", "setup.py", "Gemfile", "*.gradle", "*.gradle.kts", "GNUmakefile", "makefile"}
)

func named(file string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { ok, _ := path.Match(pattern, path.Base(file)); return ok })
}

// include reports whether a change may alter setup's result, which is the checkout in a folder.
func (in inputs) include(c git.Change, result string) bool {
	wasRead, traced := in.Read[c.Path]
	switch {
	case in.Script == "":
		return !git.Switches(c)
	case in.All, wasRead, !git.Switches(c), c.Old.Exists() && !traced, strings.Contains(in.Script, path.Base(c.Path)):
		return true
	case named(c.Path, manifests), named(c.Path, buildScripts):
		return true
	case c.Old.Exists() && c.Old.Mode == c.New.Mode:
		return false
	case in.Names, slices.ContainsFunc(strings.Split(c.Path, "/"), func(name string) bool { return strings.Contains(in.Script, name) }):
		return true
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
