// Package scaffold generates workflows and definitions as text, and says what an existing workflow lacks. It writes no
// files.
package scaffold

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A Project is what Detect found. Its commands run from the repository's root.
type Project struct {
	Kind   string // such as "Node (pnpm)"; empty if nothing was found
	File   string // the file that shows it
	Setup  []string
	Verify []string // empty if the project has no tests to run

	setupDir string // where Setup runs, if that is a workspace above the project
}

var detectors = []func(folder) Project{
	detectGo, detectRust, detectJava, detectDotNet, detectPython, detectRuby, detectPHP, detectNode, detectRequirements, detectMake,
}

// Detect finds the project in dir, or else in the nearest folder above it that has one.
func Detect(repository fs.FS, dir string) (found Project) {
	for ; ; dir = path.Dir(dir) {
		if p := (folder{repository, dir}).project().in(dir); len(p.Verify) > 0 {
			return p
		} else if found.Kind == "" {
			found = p
		}
		if dir == "." {
			return found
		}
	}
}

// project returns the folder's project, with commands that run there. Of several, the first that has tests wins.
func (f folder) project() (found Project) {
	for _, detect := range detectors {
		switch p := detect(f); {
		case len(p.Verify) > 0:
			if p.Kind == "make" {
				p.Setup, p.setupDir = found.Setup, found.setupDir
			}
			return p
		case found.Kind == "":
			found = p
		}
	}
	return found
}

func (f folder) projectIn(language string) Project {
	for _, detect := range detectors {
		if p := detect(f); p.language() == language {
			return p
		}
	}
	return Project{}
}

func (p Project) language() string {
	name, _, _ := strings.Cut(p.Kind, " ")
	return name
}

// in makes the project's file and commands relative to the repository's root.
func (p Project) in(dir string) Project {
	p.File = when(p.File != "", path.Join(dir, p.File))
	p.Setup = each(p.Setup, func(command string) string { return inDir(cmp.Or(p.setupDir, dir), command) })
	p.Verify = each(p.Verify, func(command string) string { return inDir(dir, command) })
	return p
}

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
		return Project{Kind: "Go", File: file, Setup: []string{"go mod download"}, Verify: []string{"go test work"}}
	case "go.mod":
		if f.has("vendor/modules.txt") {
			return Project{Kind: "Go", File: file, Verify: []string{"go test ./..."}}
		}
		return Project{Kind: "Go", File: file, Setup: []string{"go mod download"}, Verify: []string{"go test ./..."}}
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
	return Project{Kind: "Rust", File: "Cargo.toml", Setup: []string{fetch}, Verify: []string{test + " --no-fail-fast"}}
}

// detectJava gives no setup: both tools fetch what they need as they go.
func detectJava(f folder) Project {
	if f.has("pom.xml") {
		return Project{Kind: "Java (Maven)", File: "pom.xml", Verify: []string{f.wrapperOr("mvnw", "mvn") + " --batch-mode test"}}
	}
	if file := f.first("build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle"); file != "" {
		return Project{Kind: "Java (Gradle)", File: file, Verify: []string{f.wrapperOr("gradlew", "gradle") + " --no-daemon test"}}
	}
	return Project{}
}

func detectDotNet(f folder) Project {
	for _, pattern := range []string{"*.sln", "*.slnx", "*.[cf]sproj"} {
		files, _ := fs.Glob(f.files, path.Join(f.dir, pattern))
		for _, file := range each(files, path.Base) {
			if !strings.HasSuffix(file, "proj") || strings.Contains(f.text(file), "Microsoft.NET.Test.Sdk") {
				return Project{Kind: ".NET", File: file, Setup: []string{"dotnet restore " + quote(file)}, Verify: []string{"dotnet test " + quote(file)}}
			}
		}
	}
	return Project{}
}

// bundleHome makes Bundler install under HOME, since the sandbox cannot write to Ruby's own folders.
const bundleHome = `bundle config set --global path "$HOME/gems"`

func detectRuby(f folder) Project {
	if !f.has("Gemfile") {
		return Project{}
	}
	p := Project{Kind: "Ruby (Bundler)", File: "Gemfile", Setup: []string{bundleHome, "bundle install"}}
	switch {
	case f.has(".rspec") || f.isDir("spec"):
		p.Verify = []string{"bundle exec rspec"}
	case f.has("bin/rails"):
		p.Verify = []string{"bundle exec rails test"}
	case f.has("Rakefile") && f.isDir("test"):
		p.Verify = []string{"bundle exec rake test"}
	}
	return p
}

func detectPHP(f folder) Project {
	if !f.has("composer.json") {
		return Project{}
	}
	var manifest struct {
		Scripts struct{ Test json.RawMessage }
	}
	// A manifest that does not parse is treated as having no test script.
	_ = json.Unmarshal([]byte(f.text("composer.json")), &manifest)
	p := Project{Kind: "PHP (Composer)", File: "composer.json", Setup: []string{"composer install --no-interaction"}}
	switch {
	case manifest.Scripts.Test != nil:
		p.Verify = []string{"composer test"}
	case f.has("tests/Pest.php"):
		p.Verify = []string{"vendor/bin/pest"}
	case f.has("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"):
		p.Verify = []string{"vendor/bin/phpunit"}
	}
	return p
}

var makeTarget = lazyregexp.MustCompile(`(?m)^(?:[\w./-]+ +)*(test|check)(?: +[\w./-]+)* *::?(?:[^=:]|$)`)

func (f folder) makefile() string { return f.first("GNUmakefile", "makefile", "Makefile") }

func detectMake(f folder) Project {
	file := f.makefile()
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
