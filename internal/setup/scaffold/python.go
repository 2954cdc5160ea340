package scaffold

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A Python project gets a virtual environment, because the system's pip refuses to install anything. A package manager
// gets a second one, to keep its dependencies out of the project's.
const (
	makeVenv = "python3 -m venv .venv"
	pip      = ".venv/bin/python -m pip install"
)

func detectPython(f folder) Project {
	file := f.first("uv.lock", "poetry.lock", "Pipfile.lock", "pyproject.toml", "setup.py")
	managed := func(tool, command string) Project {
		return withTests(f, Project{Kind: "Python (" + tool + ")", File: file, Setup: []string{
			"python3 -m venv .venv-tools && .venv-tools/bin/pip install " + tool,
			".venv-tools/bin/" + command,
		}})
	}
	switch file {
	case "":
		return Project{}
	case "uv.lock":
		p := managed("uv", "uv sync --locked --all-extras")
		p.Setup = append(p.Setup, ".venv-tools/bin/uv pip install pytest")
		return p
	case "poetry.lock":
		p := managed("poetry", "poetry install --all-extras")
		p.Setup = slices.Concat([]string{makeVenv}, p.Setup, []string{pip + " pytest"})
		return p
	case "Pipfile.lock":
		p := managed("pipenv", "pipenv sync --dev")
		p.Setup = slices.Concat([]string{makeVenv}, p.Setup, []string{pip + " pytest"})
		return p
	}
	return withPip(f, file)
}

// detectRequirements runs late, because projects in other languages may have a requirements.txt for their scripts.
func detectRequirements(f folder) Project {
	if file := f.first("requirements.txt", "pytest.ini"); file != "" {
		return withPip(f, file)
	}
	return Project{}
}

func withPip(f folder, file string) Project {
	var manifest struct {
		Project struct {
			Name   string
			Extras map[string][]string `toml:"optional-dependencies"`
		}
		BuildSystem struct{ Requires []string } `toml:"build-system"`
		Groups      map[string][]any            `toml:"dependency-groups"` // only the names are read
	}
	// A manifest that does not parse is left for pip and pytest to report.
	_ = toml.Unmarshal([]byte(f.text("pyproject.toml")), &manifest)
	p, install := Project{Kind: "Python (pip)", File: file, Setup: []string{makeVenv}}, pip+" pytest"
	for _, name := range []string{"requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "requirements-test.txt", "dev-requirements.txt", "test-requirements.txt"} {
		install += when(f.has(name), " -r "+name)
	}
	if group := forTests(manifest.Groups); group != "" {
		p.Setup, install = append(p.Setup, pip+" 'pip>=25.1'"), install+" --group "+group
	}
	if extra := forTests(manifest.Project.Extras); extra != "" {
		install += " -e '.[" + extra + "]'"
	} else if manifest.Project.Name != "" || manifest.BuildSystem.Requires != nil || f.has("setup.py") {
		install += " -e ."
	}
	p.Setup = append(p.Setup, install)
	return withTests(f, p)
}

// forTests returns the name of the list of dependencies that tests most likely need, or "".
func forTests[T any](lists map[string]T) string {
	for _, name := range []string{"test", "tests", "testing", "dev"} {
		if _, ok := lists[name]; ok {
			return name
		}
	}
	return ""
}

// withTests adds the check. pytest runs unittest's tests too, but not Django's.
func withTests(f folder, p Project) Project {
	p.Verify = []string{".venv/bin/python -m pytest"}
	if f.has("manage.py") && !f.has("pytest.ini", "conftest.py") && !strings.Contains(f.text("pyproject.toml"), "pytest") {
		p.Verify = []string{".venv/bin/python manage.py test"}
	}
	return p
}
