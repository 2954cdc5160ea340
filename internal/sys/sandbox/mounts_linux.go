package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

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
	for _, path := range p.ReadOnly {
		if err := protect(path); err != nil && !absent(err) {
			return err
		}
	}
	for _, path := range p.Hide {
		if err := hide(path); err != nil && !absent(err) {
			return err
		}
	}
	if p.Box == "" {
		return nil
	}
	return showOnly(p.Boxes, p.Box)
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

// absent reports whether err is about a path that the command could not reach
// either.
func absent(err error) bool {
	failed, ok := errors.AsType[*fs.PathError](err)
	return ok && failed.Op == "stat" &&
		(errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.EACCES))
}

func hide(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return mount("tmpfs", path, "tmpfs", inert|unix.MS_RDONLY, "mode=755")
	}
	return mount(os.DevNull, path, "", unix.MS_BIND, "")
}

func protect(path string) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	if err := mount(path, path, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return err
	}
	if unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}) == nil {
		return nil
	}
	// Before Linux 5.12 there is only a remount, which must repeat the mount's
	// flags and leaves the mounts below it as they are.
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return err
	}
	return mount("", path, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY|uintptr(stat.Flags)&inert, "")
}

// showOnly mounts a tmpfs over parent and binds dir back in, so that even boxes made later stay hidden.
func showOnly(parent, dir string) error {
	kept, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer closeAll(kept)
	if err := mount("tmpfs", parent, "tmpfs", inert, "mode=755"); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return mount(fmt.Sprintf("%s/%d", descriptorDir, kept.Fd()), dir, "", unix.MS_BIND|unix.MS_REC, "")
}

func mount(source, target, kind string, flags uintptr, data string) error {
	if err := unix.Mount(source, target, kind, flags, data); err != nil {
		return &fs.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}
