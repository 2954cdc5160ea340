package session

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/spec/foreign"
)

// A driver is an agent that loop.run can name.
type driver struct {
	name  string
	agent spec.Agent
	dir   string // "" for the loop's cwd
}

// driver looks a name up in LOOP_HOST_DRIVERS, and then among the known agent programs.
func (s *Session) driver(name string) (driver, error) {
	listed, err := s.listedDrivers()
	names := spec.AgentNames()
	for _, d := range listed {
		if d.name == name {
			return d, nil
		}
		names = append(names, d.name)
	}
	// A malformed list may have been meant to override this name, so the known programs are not tried.
	if err != nil {
		return driver{}, HostDriverNotFound.With(`LOOP_HOST_DRIVERS must be a JSON list such as [{"name": "mine", "command": "./agent", "args": []}], but %v`, err)
	}
	if known, err := spec.AgentNamed(name); err == nil {
		return driver{name: known.Use, agent: known}, nil
	}
	return driver{}, HostDriverNotFound.With("there is no driver %q; use one of %s, or add it to LOOP_HOST_DRIVERS", spec.Headline(name, 60), strings.Join(names, ", "))
}

func (s *Session) listedDrivers() (drivers []driver, err error) {
	var listed []struct {
		Name    string   `json:"name"`
		Command string   `json:"command"`
		Args    []string `json:"args"`
		Cwd     string   `json:"cwd"`
	}
	if text := strings.TrimSpace(s.getenv("LOOP_HOST_DRIVERS")); text != "" {
		if err := foreign.Decode([]byte(text), &listed); err != nil {
			return nil, err
		}
	}
	for i, l := range listed {
		if l.Name == "" || l.Command == "" {
			return nil, fmt.Errorf("entry %d lacks a name or a command", i+1)
		}
		d := driver{name: l.Name, agent: spec.Agent{Run: "exec"}, dir: l.Cwd}
		for _, word := range append([]string{l.Command}, l.Args...) {
			d.agent.Run += " " + quoted(word)
		}
		if d.dir != "" && !filepath.IsAbs(d.dir) {
			d.dir = filepath.Join(s.Root, d.dir)
		}
		drivers = append(drivers, d)
	}
	return drivers, nil
}

// quoted quotes text as a single shell word.
func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
