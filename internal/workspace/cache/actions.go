package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/looptick/looptick/internal/sys/programs"
	"github.com/looptick/looptick/internal/sys/treecopy"
)

// MaxArchive bounds one entry before it is compressed, so that it leaves room for the repository's other caches.
const MaxArchive = 5 << 30

// A Service is GitHub Actions' cache.
type Service interface {
	CanSave() bool
	Restore(ctx context.Context, prefix string, read func(io.Reader) error) (found bool, err error)
	Save(ctx context.Context, key string, file *os.File) error
}

// Actions keeps each entry as an archive. GitHub removes the old ones.
type Actions struct{ Service Service }

// Writable reports whether Put stores anything.
func (a Actions) Writable() bool { return a.Service.CanSave() }

// InPlace reports whether an entry's files stay where they are, and so keep their inodes.
func (Actions) InPlace() bool { return false }

func prefix(key string) string { return "looptick-" + key + "-" }

// Take unpacks the latest entry for a key into scratch. With an error too, it returns an entry, which is then empty.
func (a Actions) Take(ctx context.Context, key, scratch string) (*Entry, error) {
	e := &Entry{Key: key, Dir: scratch}
	if err := os.MkdirAll(e.Dir, 0o700); err != nil {
		return nil, err
	}
	_, err := a.Service.Restore(ctx, prefix(key), func(archive io.Reader) error {
		unpacked, err := zstd.NewReader(archive)
		if err != nil {
			return err
		}
		defer unpacked.Close()
		if err := tar(ctx, unpacked, nil, "-C", e.Dir, "--no-same-owner", "-xpf", "-"); err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, unpacked) // The checksum is at the end.
		return err
	})
	if err != nil {
		return e, errors.Join(err, treecopy.Remove(e.Dir), os.Mkdir(e.Dir, 0o700))
	}
	return e, nil
}

// Put uploads an entry if it is renewed. An upload never changes, so each has a key of its own.
func (a Actions) Put(ctx context.Context, e *Entry) error {
	if !e.Renewed || !a.Writable() {
		return nil
	}
	if e.Size > MaxArchive {
		return fmt.Errorf("it has %d MB, and the most is %d", e.Size>>20, MaxArchive>>20)
	}
	file, err := os.CreateTemp(filepath.Dir(e.Dir), "archive")
	if err != nil {
		return err
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
	packed, err := zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return err
	}
	// Only this format keeps the fractions of times, which build tools compare.
	if err := errors.Join(tar(ctx, nil, packed, "-C", e.Dir, "--format=posix", "-cf", "-", "."), packed.Close()); err != nil {
		return err
	}
	return a.Service.Save(ctx, fmt.Sprint(prefix(e.Key), time.Now().UnixNano()), file)
}

func tar(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var said strings.Builder
	cmd := programs.Tar.Command(ctx, nil, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &said
	if err := cmd.Run(); err != nil {
		first, _, _ := strings.Cut(said.String(), "\n")
		return fmt.Errorf("tar: %w: %s", err, first)
	}
	return nil
}
