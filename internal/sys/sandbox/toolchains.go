package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file finds what commands need to read in order to run the machine's programs.

var (
	system = strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /nix /gnu /snap /proc /sys /var/lib /var/cache /etc/resolv.conf
		/home/linuxbrew /System /Library /Applications /var/db /var/select`)
	// Python's semaphores and Chromium need /dev/shm.
	devices       = strings.Fields("/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/shm")
	sharedFolders = strings.Fields("/tmp /var/tmp /dev/shm")
	// toolFolders are what a folder such as ~/.cargo or ~/.pyenv has of programs. Beside them it may hold logins.
	toolFolders = strings.Fields("bin shims lib libexec versions version installs install plugins tools toolchains pyenv.d rbenv.d")
)

// findToolchains returns the system, the toolchains on PATH, and what the inherited variables point at.
func (s *Site) findToolchains() []string {
	env, home := inherited(), s.home
	trees := resolve(system)
	add := func(path string) {
		broad := home != "" && within(home, path) || slices.Contains(s.hide, path) || slices.ContainsFunc(sharedFolders, func(dir string) bool { return within(dir, path) })
		if _, err := os.Stat(path); err == nil && !broad && (!withinAny(path, trees) || withinAny(path, s.hide)) && !slices.Contains(trees, path) {
			trees = append(trees, path)
		}
	}
	addInstallation := func(dir string) {
		root := filepath.Dir(dir)
		switch name := filepath.Base(dir); {
		case strings.Contains(dir, "/node_modules/"):
			project, _, _ := strings.Cut(dir, "/node_modules/")
			add(project + "/node_modules")
		case name != "bin" && name != "sbin" && name != "shims":
		case filepath.Dir(root) == home && strings.HasPrefix(filepath.Base(root), "."):
			for _, folder := range toolFolders {
				add(filepath.Join(root, folder))
			}
		case isInstallation(root):
			add(root)
		}
		add(dir)
	}
	for _, dir := range filepath.SplitList(env["PATH"]) {
		if !filepath.IsAbs(dir) || slices.Contains(filepath.SplitList("/bin:/sbin:/usr/bin:/usr/sbin"), dir) {
			continue
		}
		// A link's own path must exist too where its folder is covered.
		addInstallation(filepath.Clean(dir))
		addInstallation(resolve([]string{dir})[0])
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			if e.Type()&fs.ModeSymlink == 0 {
				continue
			}
			if target, err := filepath.EvalSymlinks(filepath.Join(dir, e.Name())); err == nil {
				addInstallation(filepath.Dir(target))
				add(target)
			}
		}
	}
	for _, name := range slices.Concat(certificates, toolchains, mirrors) {
		for _, path := range filepath.SplitList(strings.TrimPrefix(env[name], "file://")) {
			if filepath.IsAbs(path) && !strings.HasPrefix(path, "//") {
				add(resolve([]string{path})[0])
			}
		}
	}
	return trees
}

// isInstallation tells a toolchain from a project, or from any other folder that has a bin.
func isInstallation(dir string) bool {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	return has("libexec") || !has(".git") && (has("lib") || has("lib64") || has("pkg/tool"))
}
