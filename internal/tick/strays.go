package tick

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/looptick/looptick/internal/lazy"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/sandbox"
	"github.com/looptick/looptick/internal/store"
)

var absolutePath = lazy.MustCompile(`(?:/[\w.@+-]+){2,}`)

// setAside renames the files outside its checkout that the agent made since the run
// began and that its diff names, so that the commit cannot lean on them. They are
// not refused outright, as honest code names a log or a socket in /tmp too.
func (b *Bench) setAside(ctx context.Context, s loop.State, commit loop.Commit, box *sandbox.Box) error {
	if commit.Tree == s.Base.Tree {
		return nil
	}
	// One attempt may name a file and another make it, so the whole run's work counts.
	patch, _, err := b.Repo.Patch(ctx, s.Base.SHA, commit.SHA, store.MaxPatch)
	if err != nil {
		return err
	}
	var home, file unix.Stat_t
	if err := unix.Stat(box.Home(), &home); err != nil {
		return err
	}
	paths := absolutePath.FindAllString(patch, -1)
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		// A copy can keep an old modification time, but not its change time. Both come from a coarser clock than ours.
		if unix.Lstat(path, &file) != nil || file.Uid != home.Uid || time.Unix(file.Ctim.Unix()).Before(s.Began.Add(-time.Second)) || strings.HasPrefix(path, b.Site.Root()) {
			continue
		}
		// Where the agent is the person's own user, the file may be the person's.
		if int(home.Uid) == os.Geteuid() && (file.Mode&unix.S_IFMT != unix.S_IFREG || !temporary(path)) {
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

func temporary(path string) bool {
	return slices.ContainsFunc([]string{"/tmp", "/var/tmp", "/dev/shm", os.TempDir()}, func(dir string) bool {
		return strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
	})
}
