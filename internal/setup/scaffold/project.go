// Package scaffold generates workflows and definitions as text, and says what an existing workflow lacks. It writes no
// files.
package scaffold

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A Project is what Detect found. Its commands run from the repository's root.
type Project struct {
	Kind   string // such as "Node (pnpm)"; empty if nothing was found
	File   string // the file that shows it
	Setup  []string
	Verify []string // empty if the project has no tests to run
}

var detectors = []func(folder) Project{detectGo, detectRust, detectJava, detectPython, detectNode, detectRequirements, detectMake}

// Detect finds the project in dir, or else in the nearest folder above it that
// has one. Where a folder has several, the first that has tests wins.
func Detect(repository fs.FS, dir string) (found Project) {
	for ; ; dir = path.Dir(dir) {
		for _, detect := range detectors {
			switch p := detect(folder{repository, dir}).in(dir); {
			case len(p.Verify) > 0:
				if found.Kind != "" && path.Dir(found.File) == dir && p.Kind == "make" {
					p.Setup = found.Setup
				}
				return p
			case found.Kind == "":
				found = p
			}
		}
		if dir == "." {
			return found
		}
	}
}

// in makes the project's file and commands relative to the repository's root.
func (p Project) in(dir string) Project {
	if p.Kind == "" || dir == "." {
		return p
	}
	p.File = path.Join(dir, p.File)
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	quoted, err := syntax.Quote(dir, syntax.LangPOSIX)
	if err != nil {
		return Project{}
	}
	for _, commands := range [][]string{p.Setup, p.Verify} {
		for i, command := range commands {
			commands[i] = "cd " + quoted + " && " + command
		}
	}
	return p
}

var hostTools = lazyregexp.MustCompile(`(^|[\s/;&|(])(cargo|rustc|mvnw?|gradlew?|javac?)(\s|$)`)

// needsHost reports whether a command calls a toolchain that the action's image lacks.
func needsHost(commands []string) bool { return slices.ContainsFunc(commands, hostTools.MatchString) }

// wrapperOr prefers a build tool's wrapper script, which pins its version.
func (f folder) wrapperOr(wrapper, tool string) string {
	switch info, err := fs.Stat(f.files, path.Join(f.dir, wrapper)); {
	case err != nil:
		return tool
	case info.Mode()&0o100 == 0:
		return "sh " + wrapper
	default:
		return "./" + wrapper
	}
}

func detectGo(f folder) Project {
	switch file := f.first("go.work", "go.mod"); file {
	case "go.work":
		return Project{"Go", file, []string{"go mod download"}, []string{"go test work"}}
	case "go.mod":
		if f.has("vendor/modules.txt") {
			return Project{"Go", file, nil, []string{"go test ./..."}}
		}
		return Project{"Go", file, []string{"go mod download"}, []string{"go test ./..."}}
	}
	return Project{}
}

func detectRust(f folder) Project {
	if !f.has("Cargo.toml") {
		return Project{}
	}
	fetch, test := "cargo fetch", "cargo test"
	if f.has("Cargo.lock") {
		fetch += " --locked"
	}
	if strings.Contains(f.text("Cargo.toml"), "[workspace") {
		test += " --workspace"
	}
	return Project{"Rust", "Cargo.toml", []string{fetch}, []string{test + " --no-fail-fast"}}
}

// detectJava gives no setup: both tools fetch what they need as they go.
func detectJava(f folder) Project {
	if f.has("pom.xml") {
		return Project{"Java (Maven)", "pom.xml", nil, []string{f.wrapperOr("mvnw", "mvn") + " --batch-mode test"}}
	}
	if file := f.first("build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle"); file != "" {
		return Project{"Java (Gradle)", file, nil, []string{f.wrapperOr("gradlew", "gradle") + " --no-daemon test"}}
	}
	return Project{}
}

func detectNode(f folder) Project {
	if !f.has("package.json") {
		return Project{}
	}
	var manifest struct {
		PackageManager string
		Scripts        struct{ Test string }
	}
	// A manifest that does not parse is treated as having no test script.
	_ = json.Unmarshal([]byte(f.text("package.json")), &manifest)
	uses := func(manager string, locks ...string) bool {
		return strings.HasPrefix(manifest.PackageManager, manager+"@") || manifest.PackageManager == "" && f.has(locks...)
	}
	// corepack comes with the image's Node, and fetches the version that the manifest names.
	kind, install, test := "npm", "npm install --no-package-lock", "npm test"
	switch {
	case uses("pnpm", "pnpm-lock.yaml"):
		kind, install, test = "pnpm", "corepack pnpm install"+when(f.has("pnpm-lock.yaml"), " --frozen-lockfile"), "corepack pnpm test"
	case uses("yarn", "yarn.lock"):
		frozen := " --frozen-lockfile"
		if strings.Contains(f.text("yarn.lock"), "__metadata:") { // Yarn 2 and later
			frozen = " --immutable"
		}
		kind, install, test = "Yarn", "corepack yarn install"+when(f.has("yarn.lock"), frozen), "corepack yarn test"
	case uses("bun", "bun.lock", "bun.lockb"):
		kind, install, test = "Bun", "npx --yes bun install --frozen-lockfile", "npx --yes bun run test"
	case f.has("package-lock.json", "npm-shrinkwrap.json"):
		install = "npm ci"
	}
	p := Project{"Node (" + kind + ")", "package.json", []string{install}, nil}
	if script := manifest.Scripts.Test; script != "" && !strings.Contains(script, "no test specified") {
		p.Verify = []string{test}
	}
	return p
}

var makeTarget = lazyregexp.MustCompile(`(?m)^(?:[\w./-]+ +)*(test|check)(?: +[\w./-]+)* *::?(?:[^=:]|$)`)

func detectMake(f folder) Project {
	file := f.first("GNUmakefile", "makefile", "Makefile")
	if file == "" {
		return Project{}
	}
	p := Project{Kind: "make", File: file}
	for _, m := range makeTarget.FindAllStringSubmatch(f.text(file), -1) {
		if p.Verify == nil || m[1] == "test" {
			p.Verify = []string{"make " + m[1]}
		}
	}
	return p
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
