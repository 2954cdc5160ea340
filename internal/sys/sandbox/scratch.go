package sandbox

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/looptick/looptick/internal/sys/treecopy"
)

const (
	rootPrefix = "looptick-site-"
	claimName  = "claim"
)

func (s *Site) makeRoot(purpose string) error {
	bases := resolve([]string{os.TempDir(), "/tmp", "/var/tmp"})
	i := slices.IndexFunc(bases, suits)
	if i < 0 {
		return errors.New("commands could not use any of " + strings.Join(bases, ", "))
	}
	sweep(bases[i])
	// The first free number gives the same path in run after run, and what setup builds often holds its path.
	err := fs.ErrExist
	for n := 1; errors.Is(err, fs.ErrExist); n++ {
		root := filepath.Join(bases[i], fmt.Sprintf("%s%08x-%d", rootPrefix, crc32.ChecksumIEEE([]byte(purpose)), n))
		if err = os.Mkdir(root, 0o700); err == nil {
			s.root = root
		}
	}
	if err != nil {
		return err
	}
	// The claim is locked before it gets its name, so that another process's sweep cannot remove the site.
	if s.claim, err = os.CreateTemp(s.root, ""); err != nil {
		return err
	}
	mode := fs.FileMode(0o700)
	if os.Geteuid() == 0 {
		mode = 0o755
	}
	return errors.Join(
		flock(s.claim), os.Rename(s.claim.Name(), filepath.Join(s.root, claimName)), os.Chmod(s.root, mode),
		mkdir(s.Private(), 0o700), mkdir(s.Tools(), 0o755), mkdir(s.boxesDir(), 0o755),
	)
}

// suits reports whether commands could work in a folder under base.
func suits(base string) bool {
	return os.Geteuid() != 0 || othersCanEnter(base)
}

// othersCanEnter reports whether dir and all above it let any user through.
func othersCanEnter(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&0o001 != 0 && (dir == "/" || othersCanEnter(filepath.Dir(dir)))
}

// sweep removes this user's sites whose process has died. What it cannot remove
// is left for the next time.
func sweep(base string) {
	entries, _ := os.ReadDir(base)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), rootPrefix) {
			continue
		}
		if info, err := entry.Info(); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		root := filepath.Join(base, entry.Name())
		claim, err := os.OpenFile(filepath.Join(root, claimName), os.O_RDWR|syscall.O_NOFOLLOW, 0)
		if err != nil {
			continue
		}
		if flock(claim) == nil && isAt(claim, claim.Name()) { // A new site may have taken the name meanwhile.
			_ = treecopy.Remove(root)
		}
		_ = claim.Close()
	}
}

func isAt(f *os.File, path string) bool {
	opened, err := f.Stat()
	named, pathErr := os.Lstat(path)
	return err == nil && pathErr == nil && os.SameFile(opened, named)
}

func flock(f *os.File) error { return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }

// mkdir makes a folder with exactly this mode, whatever the umask.
func mkdir(path string, mode fs.FileMode) error {
	if err := os.Mkdir(path, mode); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}
