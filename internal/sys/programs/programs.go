// Package programs finds the programs that looptick starts outside the sandbox. It does so once, before any agent has
// run, so that nothing which an agent leaves on PATH is started with looptick's rights.
package programs

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Program is one that was looked for at start.
type Program struct {
	name string
	Path string // absolute, or "" if it was not found
}

// The programs that looptick starts.
var (
	Git = find("git", os.Getenv("PATH"))
	LFS = find("git-lfs", os.Getenv("PATH"))
	Tar = find("tar", os.Getenv("PATH"))
)

// helperPath is where those programs look for others, as git does for ssh.
var helperPath = guardedFirst(os.Getenv("PATH"))

// Command returns the program's command, with env as its environment, except for PATH. If the program was not found,
// starting it fails with exec.ErrNotFound.
func (p Program) Command(ctx context.Context, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.Path, args...)
	if p.Path == "" {
		cmd.Err = &exec.Error{Name: p.name, Err: exec.ErrNotFound}
	}
	cmd.Env = append(slices.Clip(env), "PATH="+helperPath)
	return cmd
}

// Quoted returns the program's path as one word for a shell.
func (p Program) Quoted() string { return "'" + strings.ReplaceAll(p.Path, "'", `'\''`) + "'" }

func find(name, path string) Program {
	for _, dir := range absolute(path) {
		if file, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return Program{name, file}
		}
	}
	return Program{name: name}
}

// absolute leaves out the entries of a PATH that would point into a checkout.
func absolute(path string) []string {
	return slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return !filepath.IsAbs(dir) })
}

// guardedFirst moves to the end of a PATH the folders that any user can fill, so that they shadow nothing.
func guardedFirst(path string) string {
	var guarded, open []string
	for _, dir := range absolute(path) {
		if exposed(dir) {
			open = append(open, dir)
		} else {
			guarded = append(guarded, dir)
		}
	}
	if len(guarded)+len(open) == 0 {
		return os.DevNull // An empty PATH means the current folder.
	}
	return strings.Join(append(guarded, open...), string(os.PathListSeparator))
}

// exposed reports whether any user can write to a folder, or put another in its place.
func exposed(dir string) bool {
	if info, err := os.Stat(dir); err != nil || info.Mode()&0o002 != 0 {
		return true
	}
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		if info, err := os.Stat(parent); err != nil || info.Mode()&(0o002|os.ModeSticky) == 0o002 {
			return true
		}
	}
	return false
}
