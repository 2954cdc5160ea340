package workspace

import (
	"compress/gzip"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/sys/treecopy"
	"github.com/looptick/looptick/internal/workspace/cache"
)

// A Cache keeps folders between processes. It only saves time, so its errors are notes.
type Cache interface {
	Take(ctx context.Context, key, scratch string) (*cache.Entry, error)
	Put(ctx context.Context, e *cache.Entry) error
	Writable() bool
	InPlace() bool
}

// maxAge is how long setup's result is used. What it downloads may change, and so may a toolchain behind a shim.
const maxAge = 24 * time.Hour

// These are the parts of a cache's entry.
const (
	keptDir      = "kept"
	manifestFile = "manifest"
	// usedDir holds the copies that commands use, between processes on one machine.
	usedDir = "used"
)

var usedTrees = []string{workTree, homeTree, cachesTree}

// trustedSnapshot returns a project's trusted snapshot, which it loads on first use, or nil if it has none.
func (w *Workspace) trustedSnapshot(ctx context.Context, p Project) *snapshot {
	if !w.usesCache(p) {
		return nil
	}
	if what := setupOf(p); w.trusted == nil || w.trustedFor != what {
		w.Save(ctx)
		w.trustedFor = what
		w.load(ctx, p)
	}
	if s := w.trusted; s != nil {
		w.learned = w.learned.Plus(s.Hosts)
	}
	return w.trusted
}

func (w *Workspace) load(ctx context.Context, p Project) {
	dir := filepath.Join(w.Site.Private(), "trusted")
	err := treecopy.Remove(dir)
	if w.Cache != nil && err == nil {
		if w.entry, err = w.Cache.Take(ctx, w.keyOf(p), dir); w.entry != nil {
			dir = w.entry.Dir
		}
	}
	if err != nil {
		w.Note("note: the cache cannot be read: " + w.Clean(err.Error()))
	}
	w.trusted, w.renewed = newSnapshot(filepath.Join(dir, keptDir)), false
	if err := errors.Join(os.MkdirAll(dir, 0o700), w.trusted.read(filepath.Join(dir, manifestFile))); err != nil || w.trusted.tooOld() {
		if err := errors.Join(w.discardTrusted(), treecopy.Remove(filepath.Join(dir, usedDir))); err != nil {
			w.giveUpCache(err)
		}
		return
	}
	for _, tree := range usedTrees {
		// Whatever is missing or wrong is copied again, so this may fail.
		_ = os.Rename(filepath.Join(dir, usedDir, tree), w.placeOf(tree, nil))
	}
	w.trusted.expire()
}

// read loads a manifest and removes it, so that a process that dies leaves none that is out of date.
func (s *snapshot) read(file string) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	unzipped, err := gzip.NewReader(f)
	if err == nil {
		err = gob.NewDecoder(unzipped).Decode(s)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, unzipped) // The checksum is at the end.
	}
	return errors.Join(err, os.Remove(file))
}

func (s *snapshot) write(file string) error {
	f, err := os.Create(file)
	if err != nil {
		return err
	}
	zipped, _ := gzip.NewWriterLevel(f, gzip.BestSpeed) // The level is valid.
	return errors.Join(gob.NewEncoder(zipped).Encode(s), zipped.Close(), f.Close())
}

// tooOld reports whether a snapshot should start over, as its caches only grow, and may have taken in a broken download.
func (s *snapshot) tooOld() bool {
	caches := s.Records[cachesTree]
	return time.Since(s.Born) > 7*maxAge || time.Since(s.Born) > maxAge && caches != nil && caches.Size > cache.MaxArchive/2
}

// expire stops using a result of setup that is not for another tick.
func (s *snapshot) expire() {
	if time.Since(s.Renewed) > maxAge {
		s.Commit, s.Checked, s.Renewed = "", "", time.Now()
	} else if !s.outlastsTick() {
		s.Commit = ""
	}
}

// outlastsTick reports whether a later tick may use the snapshot's result of setup.
func (s *snapshot) outlastsTick() bool { return !s.OneTick && len(s.secret) == 0 }

// worthSaving reports whether a later process should get the snapshot's result of setup. A checkout with no setup is
// as quickly made again as it is read from a cache.
func (s *snapshot) worthSaving() bool {
	return s.Commit != "" && s.outlastsTick() && s.Inputs.Script != ""
}

// inspector returns what notes the secrets in a snapshot that may be saved, and keeps the trusted one from filling the disk.
func (w *Workspace) inspector(p Project, s *snapshot) inspector {
	var secrets secret.Set
	var search bool
	if s == w.trusted && w.entry != nil && w.Cache.Writable() {
		secrets, search = w.unsaveable(p)
	}
	return func(tree, file string, link bool) error {
		if s == w.trusted && roomIn(s.dir) < diskLow {
			return errors.New("the disk is nearly full")
		}
		if !search || slices.Contains(s.secret, tree) {
			return nil
		}
		found, err := holdsSecret(file, link, secrets)
		if found {
			s.secret = append(s.secret, tree)
		}
		return err
	}
}

// Save gives the trusted snapshot to the cache. No command may be running.
func (w *Workspace) Save(ctx context.Context) {
	s, entry := w.trusted, w.entry
	if w.trusted, w.entry = nil, nil; entry == nil {
		return
	}
	var err error
	if s != nil && w.Cache.Writable() {
		err = w.pack(s, entry)
	}
	if err = errors.Join(err, w.Cache.Put(ctx, entry)); err != nil {
		w.Note("note: the cache was not saved: " + w.Clean(err.Error()))
	}
}

// pack leaves in an entry only what a later process may use.
func (w *Workspace) pack(s *snapshot, entry *cache.Entry) error {
	if err := w.dropUnsaveable(s); err != nil {
		return err
	}
	for name, record := range s.Records {
		if entry.Size += record.Size; !w.Cache.InPlace() {
			s.Records[name] = &treecopy.Record{Size: record.Size}
		}
	}
	if w.Cache.InPlace() {
		entry.Size *= 2
		w.saveUsedCopies(s, filepath.Join(entry.Dir, usedDir))
	}
	if err := s.write(filepath.Join(entry.Dir, manifestFile)); err != nil {
		return err
	}
	entry.Renewed = w.renewed
	return nil
}

func (w *Workspace) dropUnsaveable(s *snapshot) error {
	if len(s.secret) > 0 {
		w.Note("note: a value that `env` passes on was written to a file, so that part of the cache is not saved")
	}
	// The caches go whole, since one with a gap is damaged. Setup's result may rest on them, and so goes too.
	if s.OneTick = !s.outlastsTick(); !s.worthSaving() {
		return s.drop(slices.Concat(setupTrees, s.secret)...)
	}
	return nil
}

// saveUsedCopies moves the used copies beside the snapshot, free of all that commands have done to them, so that the next process
// need not copy them. That works only within one file system.
func (w *Workspace) saveUsedCopies(s *snapshot, dir string) {
	if len(s.Records) == 0 || errors.Join(treecopy.Remove(dir), os.Mkdir(dir, 0o700)) != nil || !sameDisk(dir, w.Site.Root()) {
		return
	}
	_, _ = w.gatherCaches(w.lastProject)
	for _, tree := range usedTrees {
		if place := w.placeOf(tree, nil); s.has(tree) && s.restore(tree, place, treecopy.Owner{}) == nil {
			_ = os.Rename(place, filepath.Join(dir, tree))
		}
	}
}
