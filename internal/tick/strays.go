package tick

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/looptick/looptick/internal/sandbox"
)

var absolutePath = regexp.MustCompile(`(?:/[\w.@+-]+){2,}`)

// setAside renames the files outside its checkout that the agent made since it
// began and that its diff names, so that the commit cannot lean on them. They are
// not refused outright, as honest code names a log or a socket in /tmp too.
func (b *Bench) setAside(ctx context.Context, box *sandbox.Box, patch string, began time.Time) error {
	home, err := os.Stat(box.Home())
	if err != nil {
		return err
	}
	agent := ownerOf(home)
	paths := absolutePath.FindAllString(patch, 1000)
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		info, err := os.Lstat(path)
		// File times come from a coarser clock than ours.
		if err != nil || ownerOf(info) != agent || info.ModTime().Before(began.Add(-time.Second)) || strings.HasPrefix(path, b.Site.Root()) {
			continue
		}
		// Where the agent is the person's own user, the file may be the person's.
		if agent == os.Geteuid() && (!info.Mode().IsRegular() || !temporary(path)) {
			continue
		}
		b.Observer.Note("note: the diff names " + path + ", which the agent made outside the commit; it is renamed to end in .aside")
		// The box does it, so that the agent cannot have us move what it could not.
		if _, err := box.Run(ctx, sandbox.Command{Args: []string{"mv", "-f", path, path + ".aside"}, Timeout: time.Minute}); err != nil {
			return err
		}
	}
	return nil
}

func ownerOf(info os.FileInfo) int {
	if st, ok := info.Sys().(*syscall.Stat_t); ok {
		return int(st.Uid)
	}
	return -1
}

func temporary(path string) bool {
	return slices.ContainsFunc([]string{"/tmp", "/var/tmp", "/dev/shm", os.TempDir()}, func(dir string) bool {
		return strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
	})
}
