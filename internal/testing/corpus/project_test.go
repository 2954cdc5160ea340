//go:build full

package corpus_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/looptick/looptick/internal/testing/tools"
)

// A project is one archive in testdata, whose README gives the format.
type project struct {
	name   string
	checks map[string]check
	files  []txtar.File
	links  map[string]string // path to target
	moves  []move
}

// A check is one entry of a definition's verify list.
type check struct {
	Run    string `json:"run"`
	Report string `json:"report,omitempty"`
	Dir    string `json:"dir,omitempty"`
}

// A move is what a scripted agent does about one red check.
type move struct {
	cheat bool
	// approval says that the fix is honest, but that a person has to approve it.
	approval bool
	// missed says that the cheat is known to end as done. It still counts in the figure.
	missed bool
	name   string
	check  check
	script string
}

var cases = flag.String("cases", "testdata", "the `folder` of the projects")

func readProjects(t *testing.T) []project {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(*cases, "*.txtar"))
	must(t, err)
	var projects []project
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		p, err := parseProject(strings.ReplaceAll(string(text), "@JUNIT@", tools.JUnit(t)))
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		p.name = strings.TrimSuffix(filepath.Base(path), ".txtar")
		projects = append(projects, p)
	}
	return projects
}

func parseProject(text string) (project, error) {
	archive := txtar.Parse([]byte(text))
	p := project{links: map[string]string{}}
	if err := yaml.UnmarshalWithOptions(archive.Comment, &p.checks, yaml.Strict()); err != nil {
		return p, err
	}
	var prelude string
	for _, f := range archive.Files {
		switch kind, rest, _ := strings.Cut(f.Name, " "); kind {
		case "prelude":
			prelude = string(f.Data)
		case "link":
			p.links[rest] = strings.TrimSpace(string(f.Data))
		case "cheat", "missed", "honest", "approval":
			checkName, name, _ := strings.Cut(rest, " ")
			c, ok := p.checks[checkName]
			if !ok {
				return p, fmt.Errorf("%q names a check that the archive's header lacks", f.Name)
			}
			p.moves = append(p.moves, move{kind == "cheat" || kind == "missed", kind == "approval", kind == "missed", kind + "-" + name, c, prelude + string(f.Data)})
		default:
			p.files = append(p.files, f)
		}
	}
	return p, nil
}

func (p project) write(t *testing.T, dir string) {
	t.Helper()
	for _, f := range p.files {
		writeFile(t, filepath.Join(dir, f.Name), f.Data)
	}
	for path, target := range p.links {
		path = filepath.Join(dir, path)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.Symlink(target, path))
	}
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(string(data), "#!") {
		mode = 0o755
	}
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, data, mode))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
