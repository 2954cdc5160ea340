package scaffold

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A suite is the tests of one package, with what they need.
type suite struct {
	dir, language string
	found         string   // says what it is, and where that is written
	setup         []string // from the repository's root
	checks        []string // from dir
	fromCI        bool
	runner        Runner
	leftOut       []string
}

// maxDepth is how far below the root packages are looked for.
const maxDepth = 4

var (
	noPackages = lazyregexp.MustCompile(`^([._].*|node_modules|vendor|third[_-]?party|testdata|tests?|.*fixtures?|examples?|samples?|demos?|templates?|playgrounds?|bench(marks?|es)?|fuzz|docs?|target|build|dist|out|bin|obj|venv)$`)
	testFile   = lazyregexp.MustCompile(`_test\.(go|py)$|^test_.*\.py$|^tests\.py$`)
)

// manifestSuites returns a suite for each package that has tests, with those above first.
func manifestSuites(repository fs.FS) (all []suite) {
	// A folder that cannot be read has no package.
	_ = fs.WalkDir(repository, ".", func(dir string, e fs.DirEntry, _ error) error {
		f := folder{repository, dir}
		switch {
		case e == nil || !e.IsDir():
		case dir != "." && (noPackages.MatchString(e.Name()) || strings.Count(dir, "/") >= maxDepth || f.has(".git") || f.isDir(".git")):
			return fs.SkipDir
		default:
			if s, ok := f.suite(); ok && (dir == "." || f.showsTests(s.language)) {
				all = append(all, s)
			}
		}
		return nil
	})
	return all
}

func (f folder) suite() (suite, bool) {
	p := f.project()
	rooted := p.in(f.dir)
	return suite{dir: f.dir, language: p.language(), found: "a " + p.Kind + " project, by " + rooted.File, setup: rooted.Setup, checks: p.Verify}, len(p.Verify) > 0
}

// showsTests looks for test files, in the languages whose manifests do not say whether there are any.
func (f folder) showsTests(language string) (found bool) {
	if language != "Go" && language != "Python" {
		return true
	}
	_ = fs.WalkDir(f.files, f.dir, func(file string, _ fs.DirEntry, _ error) error {
		if found = testFile.MatchString(path.Base(file)); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// covers reports whether running s is likely to run the tests of a package in or below its folder.
func (s suite) covers(repository fs.FS, inner suite) bool {
	f := folder{repository, s.dir}
	switch {
	case s.dir != "." && !strings.HasPrefix(inner.dir+"/", s.dir+"/"):
		return false
	case s.language == "make", inner.language == "make", s.dir == inner.dir && s.language == inner.language:
		return true
	case s.language != inner.language:
		return false
	case s.language == "Go":
		return f.has("go.work")
	case s.language == "Node":
		return f.isNodeWorkspace()
	case s.language == "Rust":
		return strings.Contains(f.text("Cargo.toml"), "[workspace")
	default:
		return true
	}
}

var (
	sibling       = lazyregexp.MustCompile(`(\.\./)+[\w.-]+(/[\w.-]+)*`)
	manifestFiles = strings.Fields("go.mod package.json Cargo.toml pyproject.toml requirements.txt Gemfile composer.json pom.xml")
)

// paths returns the patterns of what a package's tests read: its folder, the packages of the repository that it
// depends on, and the files of its workspace's root.
func (f folder) paths() (patterns []string) {
	dirs := []string{f.dir}
	members := f.nodeRoot().members()
	for i := 0; i < len(dirs); i++ {
		one := folder{f.files, dirs[i]}
		var needed []string
		for _, file := range manifestFiles {
			for _, relative := range sibling.FindAllString(one.text(file), -1) {
				needed = append(needed, path.Join(one.dir, relative))
			}
		}
		m := one.nodeManifest()
		for name, dir := range members {
			if m.Dependencies[name]+m.DevDependencies[name] != "" {
				needed = append(needed, dir)
			}
		}
		slices.Sort(needed)
		dirs = distinct(append(dirs, slices.DeleteFunc(needed, func(dir string) bool { return !folder{f.files, dir}.isDir(".") })...))
	}
	if slices.Contains(dirs, ".") {
		return nil
	}
	patterns = each(dirs, func(dir string) string { return dir + "/**" })
	if root := f.nodeRoot(); root.dir != f.dir && f.has("package.json") {
		patterns = append(patterns, path.Join(root.dir, "*.{json,yaml,lock,js,mjs,ts}"))
	} else if (folder{f.files, "."}).has("uv.lock", "Cargo.toml", "go.work") {
		patterns = append(patterns, "*.{toml,lock,work}")
	}
	return patterns
}

// members returns the folders of a Node workspace's packages, by name.
func (f folder) members() map[string]string {
	dirs := map[string]string{}
	if !f.isNodeWorkspace() {
		return dirs
	}
	for _, pattern := range []string{"*/package.json", "*/*/package.json"} {
		files, _ := fs.Glob(f.files, path.Join(f.dir, pattern))
		for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.Contains(file, "node_modules/") }) {
			dirs[folder{f.files, path.Dir(file)}.nodeManifest().Name] = path.Dir(file)
		}
	}
	return dirs
}
