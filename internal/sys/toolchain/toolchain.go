// Package toolchain is the table of the toolchains that looptick knows: their programs, where each is installed
// already, the action that installs it, and how a project says which version it needs.
package toolchain

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A Toolchain is a language's programs, or a package manager that is installed apart from them.
type Toolchain struct {
	Name     string
	For      string // the language, if this is a package manager
	Programs []string
	// InImage and OnRunner say that the container action and GitHub's Ubuntu runners have it. ImageVersion is set
	// where the image's version can be too old.
	InImage, OnRunner bool
	ImageVersion      string
	// Action installs it in a job, or else the command Install does.
	Action, Install string
	// Inputs are the action's inputs that choose what it installs. The first is the version, for which Usual will do.
	Inputs []string
	Usual  string
	// Settings are the names by which people speak of the version that a project asks for.
	Settings []string

	files   []string           // that may say which version is needed
	least   *lazyregexp.Regexp // finds it in them
	refusal *lazyregexp.Regexp // is what the tools print when their version will not do
}

var words, pattern = strings.Fields, lazyregexp.MustCompile

// All lists the toolchains.
var All = []Toolchain{
	{
		Name: "Go", Programs: words("go gofmt"), InImage: true, OnRunner: true,
		Action: "actions/setup-go@v5", Inputs: words("go-version go-version-file"), Usual: "stable", Settings: []string{"go.mod", "go.work", "go directive"},
		files: words("go.work go.mod"), least: pattern(`(?m)^go (\d[\d.]*)`),
		refusal: pattern(`(?m)^go: .*(requires go >= .*running go.*|toolchain not available|download go1\.\d.*: .*)`),
	},
	{
		Name: "Node", Programs: words("node npm npx yarn corepack"), InImage: true, OnRunner: true, ImageVersion: "22",
		Action: "actions/setup-node@v4", Inputs: words("node-version node-version-file"), Usual: "lts/*", Settings: words("engines"),
		files: words("package.json"), least: pattern(`"engines"\s*:\s*\{[^}]*"node"\s*:\s*"[>=^~v ]*(\d+(?:\.\d+)*)`),
		refusal: pattern(`npm (error|ERR!) code EBADENGINE|ERR_PNPM_UNSUPPORTED_ENGINE|The engine "node" is incompatible.*|This version of pnpm requires at least Node.*`),
	},
	{Name: "pnpm", For: "Node", Programs: words("pnpm"), Install: "npm install --global pnpm"},
	{Name: "Bun", For: "Node", Programs: words("bun bunx"), Action: "oven-sh/setup-bun@v2", Inputs: words("bun-version bun-version-file")},
	{Name: "Deno", Programs: words("deno"), Action: "denoland/setup-deno@v2", Inputs: words("deno-version deno-version-file")},
	{
		Name: "Python", Programs: words("python3 python pip pip3"), InImage: true, OnRunner: true, ImageVersion: "3.11",
		Action: "actions/setup-python@v5", Inputs: words("python-version python-version-file"), Usual: "3.x", Settings: words("requires-python python_requires"),
		files: words("pyproject.toml"), least: pattern(`(?m)^requires-python\s*=\s*["'][>=~ ]*(\d[\d.]*\d)`),
		refusal: pattern(`requires a different Python.*|currently activated Python version \S+ is not supported|No interpreter found for Python.*`),
	},
	{Name: "uv", For: "Python", Programs: words("uv uvx"), Action: "astral-sh/setup-uv@v6", Inputs: words("version")},
	{Name: "Poetry", For: "Python", Programs: words("poetry"), Install: "pipx install poetry"},
	{
		Name: "Rust", Programs: words("cargo rustc rustup"), OnRunner: true,
		Action: "dtolnay/rust-toolchain@master", Inputs: words("toolchain components targets"), Usual: "stable", Settings: words("rust-version MSRV edition"),
		files: words("Cargo.toml"), least: pattern(`(?m)^rust-version\s*=\s*"(\d[\d.]*)`),
		refusal: pattern("rustc \\S+ is not supported by the following package|requires rustc \\S+ or newer.*|feature `edition20\\d\\d` is required"),
	},
	{
		Name: "Java", Programs: words("java javac mvn mvnw gradle gradlew"), OnRunner: true,
		Action: "actions/setup-java@v4", Inputs: words("java-version java-version-file distribution"), Usual: "21", Settings: []string{"JDK", "Java release", "maven.compiler.release", "languageVersion"},
		files: words("pom.xml build.gradle.kts build.gradle"),
		least: pattern(`(?:<(?:maven\.compiler\.)?(?:release|target)>|<java\.version>|JavaLanguageVersion\.of\(|jvmToolchain\(|JavaVersion\.VERSION_)(\d\d)\b`),
		// A release of one digit is refused by a compiler that is too new, which is for the project to mend.
		refusal: pattern(`release version \d\d not supported|invalid (source|target) release: \d\d|Cannot find a Java installation.*|No matching toolchains found.*|Gradle requires JVM \d+.*|compiled by a more recent version of the Java Runtime`),
	},
	{
		Name: "Ruby", Programs: words("ruby gem bundle rake"), OnRunner: true,
		Action: "ruby/setup-ruby@v1", Inputs: words("ruby-version bundler rubygems"), Usual: "ruby", Settings: words("required_ruby_version .ruby-version"),
		files: words(".ruby-version"), least: pattern(`^(?:ruby-)?(\d[\d.]*)`),
		refusal: pattern(`Your Ruby version is \S+ but your Gemfile specified.*|requires [Rr]uby version >=.*`),
	},
	{
		Name: "PHP", Programs: words("php composer phpunit pest"), OnRunner: true,
		Action: "shivammathur/setup-php@v2", Inputs: words("php-version php-version-file extensions ini-values tools coverage"), Usual: "latest", Settings: words("composer.json"),
		files: words("composer.json"), least: pattern(`"php"\s*:\s*"[>=^~ ]*(\d+(?:\.\d+)*)`),
		refusal: pattern(`your php version \(\S+\) does not satisfy|dependencies require a PHP version.*`),
	},
	{
		Name: ".NET", Programs: words("dotnet"), OnRunner: true,
		Action: "actions/setup-dotnet@v4", Inputs: words("dotnet-version global-json-file"), Usual: "10.0.x", Settings: words("global.json TargetFramework"),
		files: words("global.json"), least: pattern(`"sdk"\s*:\s*\{[^}]*"version"\s*:\s*"(\d[\d.]*)`),
		refusal: pattern(`error NETSDK1045.*|A compatible \.NET SDK was not found|You must install or update \.NET`),
	},
}

// Of returns the toolchain that a program belongs to.
func Of(program string) (Toolchain, bool) {
	return find(func(t Toolchain) bool { return slices.Contains(t.Programs, path.Base(program)) })
}

// InstalledBy returns the toolchain whose action a step uses, at any ref.
func InstalledBy(uses string) (Toolchain, bool) {
	name, _, _ := strings.Cut(strings.ToLower(uses), "@")
	return find(func(t Toolchain) bool { return strings.HasPrefix(t.Action, name+"@") })
}

func find(is func(Toolchain) bool) (Toolchain, bool) {
	if i := slices.IndexFunc(All, is); i >= 0 {
		return All[i], true
	}
	return Toolchain{}, false
}

// Step returns the workflow step that installs the toolchain, for a message.
func (t Toolchain) Step() string {
	if t.Action == "" {
		return "`run: " + t.Install + "`"
	}
	return "`uses: " + t.Action + "`"
}

// Fix says how to get the toolchain.
func (t Toolchain) Fix() string {
	return "Install the " + t.Name + " that the project needs. On GitHub, use looptick's host action, after a step with " + t.Step() + "."
}

// Refusal returns the words in which a command's output says that the toolchain's version will not do, or "".
func (t Toolchain) Refusal(output string) string {
	if t.refusal == nil {
		return ""
	}
	return t.refusal.FindString(output)
}

// Least returns the oldest version that the project in dir accepts, and the file that says so, or "" if none does.
func (t Toolchain) Least(files fs.FS, dir string) (version, file string) {
	for _, name := range t.files {
		file = path.Join(dir, name)
		if info, err := fs.Stat(files, file); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
			continue
		}
		text, _ := fs.ReadFile(files, file)
		if m := t.least.FindStringSubmatch(string(text)); m != nil {
			return m[1], file
		}
	}
	return "", ""
}

var numbers = pattern(`^\s*v?(\d+(?:\.\d+)*)`)

// Older reports whether one version is older than another, as far as both are numbers: 22 is not older than 22.3.
func Older(version, than string) bool {
	parts := func(text string) (all []int) {
		if m := numbers.FindStringSubmatch(text); m != nil {
			for part := range strings.SplitSeq(m[1], ".") {
				n, _ := strconv.Atoi(part)
				all = append(all, n)
			}
		}
		return all
	}
	a, b := parts(version), parts(than)
	n := min(len(a), len(b))
	return slices.Compare(a[:n], b[:n]) < 0
}
