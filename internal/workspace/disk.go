package workspace

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/treecopy"
)

const (
	diskPoll = 100 * time.Millisecond
	// A disk with less room than diskFull refuses ordinary writes. One with less than diskLow can fill and be cleared
	// again between two measurements.
	diskFull = 1 << 20
	diskLow  = 512 << 20
)

// A DiskWatch finds the least free space on a folder's disk while commands run. Measuring afterwards is not enough,
// because tools remove what they could not finish.
type DiskWatch struct {
	least, last uint64 // valid once Stop has returned
	Stop        func()
}

// WatchDisk starts to watch the scratch disk, until Stop is called.
func (w *Workspace) WatchDisk() *DiskWatch { return watchDisk(w.Site.Root()) }

func watchDisk(dir string) *DiskWatch {
	quit, stopped := make(chan struct{}), make(chan struct{})
	w := &DiskWatch{least: math.MaxUint64, Stop: func() {
		close(quit)
		<-stopped
	}}
	go func() {
		defer close(stopped)
		for done := false; !done; {
			select {
			case <-quit:
				done = true
			case <-time.After(diskPoll):
			}
			w.last = roomIn(dir)
			w.least = min(w.least, w.last)
		}
	}()
	return w
}

// roomIn returns how many bytes an ordinary user can still write in a folder.
func roomIn(dir string) uint64 {
	var disk syscall.Statfs_t
	switch err := syscall.Statfs(dir, &disk); {
	case err != nil || disk.Blocks == 0: // some file systems keep no count
		return math.MaxUint64
	case disk.Files > 0 && disk.Ffree == 0:
		return 0
	default:
		return disk.Bavail * uint64(disk.Bsize)
	}
}

// Filled reports whether a full disk caused a failure. The error's text alone is not enough, because a test of a full
// disk prints the same.
func (w *DiskWatch) Filled(err error, printed ...string) bool {
	text := strings.ToLower(fmt.Sprint(err, printed))
	// Git has its own words for a pack that does not fit.
	said := strings.Contains(text, syscall.ENOSPC.Error()) || strings.Contains(text, "out of diskspace")
	return w.least < diskFull || w.least < diskLow && said
}

// Full reports whether the disk was full at the end.
func (w *DiskWatch) Full() bool { return w.last < diskFull }

// DiskFault frees some space, so that the log can be written, and returns the fault of a full scratch disk. The fault
// is permanent, because each new try could pay the agent again.
func (w *Workspace) DiskFault(while string) error {
	if w.forgetSetup(); w.trusted != nil && sameDisk(w.trusted.dir, w.Site.Root()) {
		_ = w.discardTrusted()
	}
	dirs := []string{w.Site.Work(), w.Site.Home(), w.gathered()}
	for _, name := range []string{AgentBox, CheckBox} {
		if box, err := w.Site.Box(name); err == nil {
			dirs = append(dirs, box.Home(), box.Temp(), box.SlashTmp())
		}
	}
	for _, dir := range dirs {
		// If this frees nothing, the write of the log fails, and names the disk too.
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			_ = treecopy.Remove(filepath.Join(dir, e.Name()))
		}
	}
	return verdict.Fault{Permanent: true, Message: fmt.Sprintf(
		"The scratch disk, which holds %s, ran out of space while %s. Make room on it, or set TMPDIR to a folder on a larger disk, and `continue`. If the work itself writes without end, `retry`.",
		filepath.Dir(w.Site.Root()), while)}
}

func sameDisk(a, b string) bool {
	var first, second syscall.Stat_t
	return syscall.Stat(a, &first) == nil && syscall.Stat(b, &second) == nil && first.Dev == second.Dev
}
