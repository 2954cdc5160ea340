package realcommits_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A project is a local clone, how it is tested, and the fixes to replay.
type project struct {
	Name     string            `json:"name"`
	Clone    string            `json:"clone"`
	Env      map[string]string `json:"env"`
	Readable []string          `json:"readable"`
	Setup    []string          `json:"setup"`
	Test     string            `json:"test"`
	Tests    []string          `json:"tests"`
	Commits  []string          `json:"commits"`
	// Last is how many of the newest commits TestHistory checks.
	Last int `json:"last"`
}

// envNames lists the variables that looptick must be told to pass on, which PATH is not.
func (p project) envNames() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Env)), func(name string) bool { return name == "PATH" })
}

func readManifest(file string) ([]project, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var manifest struct {
		Projects []project `json:"projects"`
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	if err := d.Decode(&manifest); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	for i, p := range manifest.Projects {
		if p.Name == "" || p.Clone == "" || p.Test == "" || p.Last < 0 || p.Last == 0 && (len(p.Tests) == 0 || len(p.Commits) == 0) {
			return nil, fmt.Errorf("%s: project %d needs name, clone and test, with last or with tests and commits", file, i+1)
		}
		if !filepath.IsAbs(p.Clone) {
			manifest.Projects[i].Clone = filepath.Join(filepath.Dir(file), p.Clone)
		}
	}
	return manifest.Projects, nil
}
