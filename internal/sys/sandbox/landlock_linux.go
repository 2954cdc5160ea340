package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	allRights  = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
)

// These versions of Landlock first cover truncating a file (Linux 6.2), and signals (6.12).
const (
	landlockTruncate = 3
	landlockScopes   = 6
)

// restrictFiles confines this thread, and what it starts, to the fence's trees. That also closes the memory and
// environment of every other process to them.
func restrictFiles(f *fence) error {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return fmt.Errorf("the kernel offers no Landlock (%w)", errno)
	} else if version < landlockTruncate {
		return errors.New("the kernel's Landlock is too old")
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: allRights}
	if version >= landlockScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return fmt.Errorf("making Landlock's rules: %w", errno)
	}
	defer func() { _ = unix.Close(int(ruleset)) }()
	for rights, trees := range map[uint64][]string{readRights: f.Read, allRights: f.Write} {
		for _, tree := range trees {
			if err := grant(ruleset, tree, rights, f.Hide, 0); err != nil {
				return err
			}
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return fmt.Errorf("applying Landlock's rules: %w", errno)
	}
	return nil
}

// grant gives rights over a tree. Landlock cannot take any back, so a folder with something hidden in it is granted entry by entry.
func grant(ruleset uintptr, tree string, rights uint64, hide []string, flags int) error {
	if slices.ContainsFunc(hide, func(hidden string) bool { return hidden != tree && within(hidden, tree) }) && !slices.Contains(sharedFolders, tree) {
		entries, _ := os.ReadDir(tree)
		for _, e := range entries {
			if entry := filepath.Join(tree, e.Name()); !slices.Contains(hide, entry) {
				if err := grant(ruleset, entry, rights, hide, unix.O_NOFOLLOW); err != nil {
					return err
				}
			}
		}
		return nil
	}
	fd, err := unix.Open(tree, unix.O_PATH|unix.O_CLOEXEC|flags, 0)
	if err != nil {
		return nil // What we cannot reach, a command cannot either.
	}
	defer func() { _ = unix.Close(fd) }()
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return fmt.Errorf("granting %s: %w", tree, errno)
	}
	return nil
}
