package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/git"
)

// The folders of the state branch.
const (
	loopsDir = "loops"
	liveDir  = "live"
)

// GitHub advises under 3,000 entries in a folder. Once a folder has `crowded` entries, new ones go to subfolders whose
// names start with shardMark, as no id does.
const (
	crowded   = 1000
	shardMark = "_"
)

// A Tree is the files of one commit of the state branch.
type Tree interface {
	Find(path string) (git.Entry, error)
	ReadDir(path string) ([]string, error)
	ReadFile(path string) ([]byte, error)
	// Complete fetches all that is under the paths.
	Complete(paths ...string) error
	// List and ReadBlobs read many files at once.
	List(ctx context.Context, dir string) (map[string]git.Entry, error)
	ReadBlobs(ctx context.Context, ids []string, use func(i int, data []byte)) error
	// Write returns a commit on top of this one.
	Write(ctx context.Context, message string, files []git.File) (string, error)
}

// A Snapshot is the state branch at one commit.
type Snapshot struct {
	files Tree
	memo  *memo
	tip   string // "" before the first write
}

func (s Snapshot) list(dir string) ([]string, error) {
	if s.tip == "" {
		return nil, nil
	}
	return s.files.ReadDir(dir)
}

// entries lists a folder, including the entries in its shards.
func (s Snapshot) entries(dir string) ([]string, error) {
	names, err := s.list(dir)
	var all []string
	for _, name := range names {
		if !strings.HasPrefix(name, shardMark) {
			all = append(all, name)
			continue
		}
		more, err := s.list(path.Join(dir, name))
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, err
}

// place returns the path where a folder has name, or would put it.
func (s Snapshot) place(dir, name string) (string, error) {
	plain := path.Join(dir, name)
	if s.tip == "" {
		return plain, nil
	}
	if e, err := s.files.Find(plain); e.Exists() || err != nil {
		return plain, err
	}
	sharded := path.Join(dir, fmt.Sprintf("%s%02x", shardMark, sha256.Sum256([]byte(name))[0]), name)
	if names, err := s.files.ReadDir(dir); len(names) >= crowded || err != nil {
		return sharded, err
	}
	if e, err := s.files.Find(sharded); e.Exists() || err != nil {
		return sharded, err
	}
	return plain, nil
}

// Loops lists every loop that has had a run.
func (s Snapshot) Loops() ([]string, error) { return s.entries(loopsDir) }

// Live lists the loops whose latest run is live, or whose ending is not shown yet.
func (s Snapshot) Live() ([]string, error) { return s.entries(liveDir) }

func (s Snapshot) latest(id string) (int, error) {
	dir, err := s.place(loopsDir, id)
	if err != nil {
		return 0, err
	}
	names, err := s.entries(dir)
	latest := 0
	for _, name := range names {
		n, _ := strconv.Atoi(name)
		latest = max(latest, n)
	}
	return latest, err
}

func (s Snapshot) runDir(at loop.Address) (string, error) {
	dir, err := s.place(loopsDir, at.ID)
	if err != nil {
		return "", err
	}
	return s.place(dir, strconv.Itoa(at.Run))
}

// Empty reports whether the repository has no state branch.
func (s Snapshot) Empty() bool { return s.tip == "" }
