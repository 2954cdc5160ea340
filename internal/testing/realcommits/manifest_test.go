package realcommits_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// A project is a local clone, how it is tested, and the fixes to replay.
type project struct {
	Name    string            `json:"name"`
	Clone   string            `json:"clone"`
	Env     map[string]string `json:"env"`
	Setup   []string          `json:"setup"`
	Test    string            `json:"test"`
	Tests   []string          `json:"tests"`
	Commits []string          `json:"commits"`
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
		if p.Name == "" || p.Clone == "" || p.Test == "" || len(p.Tests) == 0 || len(p.Commits) == 0 {
			return nil, fmt.Errorf("%s: project %d needs name, clone, test, tests and commits", file, i+1)
		}
		if !filepath.IsAbs(p.Clone) {
			manifest.Projects[i].Clone = filepath.Join(filepath.Dir(file), p.Clone)
		}
	}
	return manifest.Projects, nil
}
