package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/treecopy"
)

// These are where toolchains keep downloads and builds, below HOME and below its folder for caches. A project's own
// caches are not among them, since its tests may depend on finding those empty.
var (
	homeCaches = strings.Fields(`go/pkg/mod go/pkg/sumdb .npm/_cacache .yarn/berry/cache .bun/install/cache .local/share/pnpm/store Library/pnpm/store
		.cargo/registry .cargo/git .m2/repository .m2/wrapper .gradle/caches .gradle/wrapper .nuget/packages .bundle/cache`)
	userCaches = strings.Fields(`go-build golangci-lint pip uv pypoetry/cache pypoetry/artifacts yarn pnpm node/corepack deno composer ccache sccache ms-playwright Cypress`)
)

// gathered returns the folder that holds the caches, side by side, while they are out of their places.
func (w *Workspace) gathered() string { return filepath.Join(w.Site.Private(), cachesTree) }

// presentCaches returns the caches that are in their places, relative to the site.
func (w *Workspace) presentCaches(p Project) (places []string) {
	for _, dir := range homeCaches {
		places = append(places, path.Join(homeTree, dir))
	}
	for _, dir := range userCaches {
		places = append(places, path.Join(homeTree, ".cache", dir), path.Join(homeTree, "Library/Caches", dir))
	}
	for _, c := range p.Def.Verify {
		for _, dir := range []string{"", c.Dir} {
			// Cargo builds in the checkout. Its finished programs stay out, as it would leave one whose source has gone.
			for _, profile := range []string{"debug", "release"} {
				if target := path.Join(workTree, dir, "target", profile); exists(w.Site.Root(), target, ".fingerprint") {
					places = append(places, target+"/.fingerprint", target+"/build", target+"/deps", target+"/incremental")
				}
			}
		}
	}
	places = slices.Compact(slices.Sorted(slices.Values(places)))
	return slices.DeleteFunc(places, func(place string) bool { return !isFolder(w.Site.Root(), place) })
}

func exists(parts ...string) bool {
	_, err := os.Lstat(filepath.Join(parts...))
	return err == nil
}

// isFolder reports whether a path below root is a folder, with no link on the way.
func isFolder(root, relative string) bool {
	for name := range strings.SplitSeq(relative, "/") {
		root = filepath.Join(root, name)
		if info, err := os.Lstat(root); err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}

// gatherCaches moves the caches out of the checkout and HOME, so that they can be kept apart from those. It returns
// how many there are. One that cannot be moved stays, as a part of its tree.
func (w *Workspace) gatherCaches(p Project) (n int, err error) {
	places := w.presentCaches(p)
	if len(places) == 0 {
		return 0, nil
	}
	if err := os.MkdirAll(w.gathered(), 0o700); err != nil {
		return 0, err
	}
	for _, place := range places {
		if to := filepath.Join(w.gathered(), url.PathEscape(place)); treecopy.Remove(to) == nil && os.Rename(filepath.Join(w.Site.Root(), place), to) == nil {
			n++
		}
	}
	return n, nil
}

// placeCaches moves the gathered caches to their places. One whose place is taken is left out.
func (w *Workspace) placeCaches(box *sandbox.Box) error {
	site, err := os.OpenRoot(w.Site.Root())
	if err != nil {
		return err
	}
	defer func() { _ = site.Close() }()
	entries, _ := os.ReadDir(w.gathered())
	for _, e := range entries {
		place, _ := url.PathUnescape(e.Name())
		from, parent := filepath.Join(w.gathered(), e.Name()), path.Dir(place)
		tree, below, _ := strings.Cut(parent, "/")
		if tree != homeTree && tree != workTree {
			continue
		}
		if root, openErr := site.OpenRoot(tree); openErr == nil {
			_, _ = root.MkdirAll("./"+below, 0o755), root.Close()
		}
		if filepath.IsLocal(place) && isFolder(w.Site.Root(), parent) {
			err = errors.Join(err, ownNew(box, w.Site.Root(), parent))
			_ = os.Rename(from, filepath.Join(w.Site.Root(), place))
		}
	}
	return err
}

// ownNew hands a box what looptick has made of a path below root.
func ownNew(box *sandbox.Box, root, relative string) error {
	for name := range strings.SplitSeq(relative, "/") {
		root = filepath.Join(root, name)
		if info, err := os.Lstat(root); err == nil && !box.Owns(root) {
			return box.Own(root)
		} else if err != nil || !info.IsDir() {
			break
		}
	}
	return nil
}

// expireTests makes Go forget its tests' results, so that a verdict rests on tests that ran. `go clean -testcache` does the same.
func (w *Workspace) expireTests() (err error) {
	dirs, _ := filepath.Glob(filepath.Join(w.gathered(), "*go-build"))
	for _, dir := range dirs {
		file := filepath.Join(dir, "testexpire.txt")
		err = errors.Join(err, treecopy.Remove(file), os.WriteFile(file, fmt.Appendln(nil, time.Now().UnixNano()), 0o644))
	}
	return err
}

// dropInstalled removes what `mvn install` has put among Maven's downloads since a time. A module that a later commit
// lacks would otherwise still be found.
func (w *Workspace) dropInstalled(since time.Time) error {
	repository := filepath.Join(w.gathered(), url.PathEscape(homeTree+"/.m2/repository"))
	if !exists(repository) {
		return nil
	}
	return filepath.WalkDir(repository, func(dir string, e fs.DirEntry, err error) error {
		if err != nil || !e.IsDir() {
			return err
		}
		if info, err := os.Lstat(filepath.Join(dir, "maven-metadata-local.xml")); err == nil && info.ModTime().After(since) {
			return cmp.Or(treecopy.Remove(dir), fs.SkipDir)
		}
		return nil
	})
}
