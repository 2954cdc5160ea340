package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const inert = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC

// enterNamespaces builds the command's view in the supervisor's new namespaces.
func enterNamespaces(p plan) error {
	if p.UID != 0 {
		if err := mapIDs(p.UID, p.GID); err != nil {
			return err
		}
	}
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := mount("proc", "/proc", "proc", inert, ""); err != nil {
		return err
	}
	if p.Fence == nil {
		return nil
	}
	if err := mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666"); err != nil {
		return err
	}
	return cover(p.Fence)
}

// mapIDs keeps looptick's ids in the new user namespace. The parent cannot do
// it: until it execs, the child of an undumpable process has root's files in /proc.
func mapIDs(uid, gid int) error {
	for _, file := range [][2]string{
		{"setgroups", "deny"},
		{"uid_map", fmt.Sprintf("%d %[1]d 1", uid)},
		{"gid_map", fmt.Sprintf("%d %[1]d 1", gid)},
	} {
		if err := os.WriteFile("/proc/self/"+file[0], []byte(file[1]), 0); err != nil {
			return err
		}
	}
	return nil
}

// A layer is what a command sees at a path: nothing, or a tree that is put back.
type layer struct {
	path            string
	shown, writable bool
	source          string // the tree, opened before anything covers it
}

// layersOf returns a fence's layers, each after those above it. The shared and the hidden folders are covered, and so is any
// that keeps the command's user from a tree.
func layersOf(f *fence) (layers []layer) {
	for _, path := range slices.Concat(sharedFolders, f.Hide) {
		layers = append(layers, layer{path: path})
	}
	for i, tree := range slices.Concat(f.Write, f.Read) {
		if slices.Contains(sharedFolders, tree) || tree == ownPath {
			continue
		}
		if fd, err := unix.Open(tree, unix.O_PATH|unix.O_CLOEXEC, 0); err == nil {
			layers = append(layers, layer{tree, true, i < len(f.Write), fmt.Sprint(descriptorDir, "/", fd)})
		}
		for dir := filepath.Dir(tree); dir != "/" && os.Geteuid() == 0; dir = filepath.Dir(dir) {
			if info, err := os.Stat(dir); err == nil && info.Mode()&0o001 == 0 {
				layers = slices.Insert(layers, 0, layer{path: dir})
			}
		}
	}
	slices.SortStableFunc(layers, func(a, b layer) int { return strings.Compare(a.path, b.path) })
	return layers
}

// cover mounts a fence's layers. Landlock alone would not do for a tree under /tmp, since the command may write all of its /tmp.
func cover(f *fence) error {
	slashTmp, err := unix.Open(f.SlashTmp, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	var mounted []layer
	for _, l := range layersOf(f) {
		above, covered := layer{shown: true, writable: true}, false
		for _, m := range mounted {
			if within(l.path, m.path) {
				above, covered = m, true
			}
		}
		switch info, missing := os.Stat(l.path); {
		case l.shown && (!above.shown || l.writable && !above.writable):
			err = putBack(l)
		case l.shown, !above.shown, missing != nil, !info.IsDir() && !covered:
			continue
		case !info.IsDir():
			err = mount(os.DevNull, l.path, "", unix.MS_BIND, "")
		case l.path == "/tmp":
			err = mount(fmt.Sprint(descriptorDir, "/", slashTmp), l.path, "", unix.MS_BIND, "")
		case slices.Contains(sharedFolders, l.path):
			err = mount("tmpfs", l.path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777")
		default:
			err = mount("tmpfs", l.path, "tmpfs", inert, "mode=755")
		}
		if err != nil {
			return err
		}
		mounted = append(mounted, l)
	}
	return nil
}

// putBack mounts a tree at its own path. The box's /tmp is its commands' to write, so no link on the way is followed.
func putBack(l layer) error {
	source, path := l.source, l.path
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	at := "/"
	for name := range strings.SplitSeq(path[1:], "/") {
		if at = filepath.Join(at, name); at == path && !info.IsDir() {
			_ = unix.Mknod(at, unix.S_IFREG|0o644, 0)
		} else {
			_ = os.Mkdir(at, 0o755)
		}
		if made, err := os.Lstat(at); err != nil || made.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s cannot be shown to the command, as %s is missing or is a link", path, at)
		}
	}
	if err := mount(source, path, "", unix.MS_BIND|unix.MS_REC, ""); err != nil || l.writable {
		return err
	}
	return unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

func mount(source, target, kind string, flags uintptr, data string) error {
	if err := unix.Mount(source, target, kind, flags, data); err != nil {
		return &fs.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}
