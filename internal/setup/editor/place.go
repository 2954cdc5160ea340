package editor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A Place locates the files to change: a project's, or the user's.
type Place struct {
	Project string // the project's top folder; empty for the user's own files
	Home    string
	Config  string // the system's folder for settings
	State   string // where backups and notes go, out of any repository
	Getenv  func(string) string
}

// Here returns the place of this process's user.
func Here(project string) (Place, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Place{}, fmt.Errorf("%w; set it to your home folder", err)
	}
	config, err := os.UserConfigDir()
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		state = filepath.Join(home, ".local", "state")
	}
	return Place{Project: project, Home: home, Config: config, State: filepath.Join(state, "looptick", "install"), Getenv: os.Getenv}, err
}

func (p Place) layout(h Host) layout {
	from := h.project
	if p.Project == "" {
		from = h.user
	}
	l := layout{skills: p.expand(from.skills), hooks: p.expand(from.hooks)}
	for _, config := range from.configs {
		l.configs = append(l.configs, p.expand(config))
	}
	return l
}

func (p Place) expand(path string) string {
	if path == "" {
		return ""
	}
	path = os.Expand(path, func(variable string) string {
		if name, otherwise, ok := strings.Cut(variable, ":-"); ok {
			return cmp.Or(p.Getenv(name), otherwise)
		}
		return p.Config
	})
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(p.Home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.Project, path)
}

// show returns a path as a person would write it.
func (p Place) show(path string) string {
	if rest, ok := strings.CutPrefix(path, p.Project+"/"); ok && p.Project != "" {
		return rest
	}
	if rest, ok := strings.CutPrefix(path, p.Home+"/"); ok {
		return "~/" + rest
	}
	return path
}

// resolved follows the links in as much of the path as exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(resolved(dir), filepath.Base(path))
	}
	return path
}

// config returns the file that the host reads, or would.
func (l layout) config() string {
	for _, path := range l.configs {
		if exists(path) {
			return path
		}
	}
	return l.configs[0]
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
