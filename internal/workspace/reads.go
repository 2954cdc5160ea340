package workspace

import (
	"os"
	"path/filepath"
	"time"
)

// WatchReads starts to watch files of the checkout, as setup is watched. The function that it returns says which of
// them have been read since, and returns nil if the file system keeps no access times.
func (w *Workspace) WatchReads(files []string) (read func() map[string]bool, err error) {
	// An earlier check may have left links, which must not lead a privileged process out of the checkout.
	root, err := os.OpenRoot(w.Site.Work())
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	t := trace{dir: w.Site.Work()}
	for _, file := range append([]string{traceProbe}, files...) {
		if root.Chtimes(filepath.FromSlash(file), longAgo, time.Time{}) == nil {
			t.paths = append(t.paths, file)
		}
	}
	if _, err := root.ReadFile(traceProbe); err != nil || !t.wasRead(traceProbe) {
		return func() map[string]bool { return nil }, nil
	}
	return func() map[string]bool {
		read := map[string]bool{}
		for _, file := range t.paths[1:] {
			if t.wasRead(file) {
				read[file] = true
			}
		}
		return read
	}, nil
}

// IndexFile is where git keeps the checkout's index.
const IndexFile = ".git/index"

// AgeIndex keeps git from reading the checkout's files just to see whether they have changed. Git does that for as
// long as its index is no newer than they are, in whole seconds.
func (w *Workspace) AgeIndex() error {
	const lag = 20 * time.Millisecond // The file system's clock is coarser than ours.
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second + lag)))
	root, err := os.OpenRoot(w.Site.Work())
	if err != nil {
		return err
	}
	// Setup may have removed the index, and git then reads everything in any case.
	_ = root.Chtimes(IndexFile, time.Time{}, time.Now())
	return root.Close()
}
