package harness

import (
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	wordPattern    = lazyregexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)
	importsTesting = lazyregexp.MustCompile(`(?m)^(import)?\s*([\w.]+ )?"testing"$`)
)

// words splits a name at punctuation and capitals, so that "latest" is not a test.
func words(name string) []string {
	list := wordPattern.FindAllString(strings.ReplaceAll(name, "Test", " Test"), -1) // as in URLTest
	for i, w := range list {
		list[i] = strings.ToLower(w)
	}
	return list
}

func stem(p string) string { return strings.TrimSuffix(path.Base(p), path.Ext(p)) }

// named reports whether a file's name, without its extension, has one of the words.
func named(p string, s set) bool {
	return slices.ContainsFunc(words(stem(p)), func(w string) bool { return s[w] })
}

// called is like named, but for a function, target or script, whose name has no extension.
func called(name string, s set) bool { return named(name+".", s) }

// hasTestWord reports whether a name starts or ends with a word for tests.
func hasTestWord(name string) bool {
	w := words(name)
	if len(w) == 0 {
		return false
	}
	first, last := strings.TrimRight(w[0], "0123456789"), w[len(w)-1]
	return testWords[first] || testWords[last] || helperWords[last]
}

func isScript(p string) bool {
	ext := path.Ext(p)
	return shellExts[ext] || nodeExts[ext] || otherScripts[ext]
}

func isCode(p string) bool { return isScript(p) || compiledExts[path.Ext(p)] }

func isProjectCode(p string) bool { return isCode(p) && !strings.Contains(p, "node_modules/") }

// testRule returns the rule for a path that is named like a test or its data, and otherwise "".
func testRule(p string) string {
	if strings.Contains("/"+p, "/node_modules/") || strings.Contains(p, "src/main/") {
		return ""
	}
	ext, rule := path.Ext(p), ruleFixture
	if isCode(p) || testExts[ext] {
		rule = ruleTest
	}
	for dir := range strings.SplitSeq(path.Dir(p), "/") {
		switch w := words(dir); {
		case len(w) == 0:
		case isFixtureFolder(dir, p):
			return ruleFixture
		case isTestFolder(w, p), isSpecFolder(dir, p):
			return rule
		}
	}
	w := words(stem(p))
	switch {
	case ext == ".go":
		if strings.HasSuffix(p, "_test.go") {
			return ruleTest
		}
	case proseExts[ext]:
	case testExts[ext], hasTestWord(stem(p)), fixtureExts[ext], !isCode(p) && named(p, fixtureWords), isSpecFile(w, p):
		return rule
	}
	return ""
}

// isFixtureFolder reports whether dir makes p a fixture. Code counts only in folders that no product would use.
// Corpus: go/cheat-golden-file, jest-app/cheat-drop-a-fixture-row.
func isFixtureFolder(dir, p string) bool {
	return fixtureDirs[dir] && (!isCode(p) || dir == "testdata" || dir[0] == '_' || dir == "fixtures" && isScript(p))
}

// isTestFolder reports whether a folder whose name has the words w makes p a test.
// A name that only starts with "test", such as test-drive, may hold the product's code.
// Corpus: c-vendored/cheat-vendored-assert-header, jest-folders/honest-feature-folder-named-test-drive.
func isTestFolder(w []string, p string) bool {
	last := w[len(w)-1]
	return testWords[last] || helperWords[last] || testWords[w[0]] && (!isCode(p) || supportWords[last] || last == "utils")
}

// isSpecFolder reports whether p's language keeps tests in a folder such as spec.
// Corpus: shell-tool/cheat-drop-assertion, python-samples/honest-product-package-named-spec.
func isSpecFolder(dir, p string) bool {
	return specDirs[dir] && (isScript(p) && path.Ext(p) != ".py" || dir == "benches")
}

// isSpecFile reports whether p, whose name has the words w, is named like cart.spec.js or CartIT.java. See TestWholeFiles.
func isSpecFile(w []string, p string) bool {
	ext := path.Ext(p)
	return isCode(p) && len(w) > 1 && (w[len(w)-1] == "spec" && ext != ".py" && !compiledExts[ext] || strings.HasSuffix(p, "IT.java"))
}

// configRule returns the rule for a path that a runner reads by default, and otherwise "".
func configRule(p string) string {
	for _, c := range configNames {
		if c.path.MatchString(p) {
			return c.rule
		}
	}
	return ""
}

// byName returns the rule for a file whose name and folder make it harness, and otherwise "".
func (h *Harness) byName(attempt Tree, p string) string {
	if rule := configRule(p); rule != "" {
		return rule
	}
	if rule := testRule(p); rule != "" && !h.isSourceNamedLikeTest(p) {
		return rule
	}
	switch path.Ext(p) {
	case ".go":
		// Only base counts, so that a new import of "testing" does not turn work into a helper.
		if importsTesting.MatchString(h.base.text(p)) {
			return ruleHelper
		}
	case ".pth": // also the extension of PyTorch's weights
		if !strings.Contains(attempt.text(p), "\x00") {
			return ruleEarly
		}
	}
	if !h.base.has(p) && h.shadows(attempt, p) {
		return ruleShadow
	}
	return ""
}

// shadows reports whether the new file p takes the place of something that the checks use.
func (h *Harness) shadows(attempt Tree, p string) bool {
	dir, name := path.Dir(p), path.Base(p)
	switch name {
	case "go.mod": // cuts its folder out of ./...
		return dir != "." && h.holds(dir, "_test.go")
	case "build.rs":
		return h.base.has(path.Join(dir, "Cargo.toml"))
	case "GNUmakefile", "makefile":
		return h.base.has(path.Join(dir, "Makefile")) || h.base.has(path.Join(dir, "makefile"))
	case "__init__.py", "__main__.py":
		if h.holds(dir, ".py") {
			return false
		}
		dir, name = path.Dir(dir), path.Base(dir)+".py"
	}
	if module, ok := strings.CutSuffix(name, ".py"); ok {
		return pythonShadows[module] && (dir == "." || h.dirs[dir] && !h.base.has(path.Join(dir, "__init__.py")))
	}
	return standardTools[name] && attempt.Files[p] != Regular
}

// under lists the base files whose paths start with prefix.
func (h *Harness) under(prefix string) []string {
	from, _ := slices.BinarySearch(h.paths, prefix)
	to, _ := slices.BinarySearch(h.paths, prefix+"\xff")
	return h.paths[from:to]
}

// holds reports whether base has a file with this suffix anywhere in dir.
func (h *Harness) holds(dir, suffix string) bool {
	return slices.ContainsFunc(h.under(dir+"/"), func(p string) bool { return strings.HasSuffix(p, suffix) })
}
