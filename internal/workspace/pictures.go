package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// These bound what one attempt shows a judge and adds to the state branch.
const (
	MaxPictures = 8
	MaxPicture  = 3 << 20
)

var (
	pictureTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}
	// A picture's name goes into prompts, paths and links.
	unsafeInName = lazyregexp.MustCompile(`[^A-Za-z0-9._/-]`)
)

// Pictures stores those images in an artifacts folder that a judge asks for.
func (w *Workspace) Pictures(ctx context.Context, def spec.Definition, dir string) ([]verdict.Picture, error) {
	var wanted spec.Globs
	for _, c := range def.Verify {
		wanted = append(wanted, c.Images...)
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	// Commands own this folder, so no link in it is followed.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, nil // with no folder there are no pictures, as the judge's check will say
	}
	defer func() { _ = root.Close() }()
	var pictures []verdict.Picture
	err = fs.WalkDir(root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() || !wanted.Match(name) {
			return nil //nolint:nilerr // what cannot be read is no picture
		}
		if info, err := d.Info(); err == nil && info.Size() > MaxPicture || len(pictures) == MaxPictures {
			w.Note(w.Clean(fmt.Sprintf("warning: no judge sees %s, as the limit is %d pictures of %d MB each", name, MaxPictures, MaxPicture>>20)))
			return nil
		}
		data := readPicture(root, name)
		if _, secret := w.Secrets.Find(name + string(data)); data == nil || secret {
			return nil
		}
		blob, err := w.Repo.WriteBlob(ctx, data)
		pictures = append(pictures, verdict.Picture{Name: PictureName(name), Blob: blob})
		return err
	})
	return pictures, err
}

func readPicture(root *os.Root, name string) []byte {
	if info, err := root.Stat(name); err != nil || info.Size() > MaxPicture {
		return nil
	}
	data, err := root.ReadFile(name)
	if err != nil || !slices.Contains(pictureTypes, http.DetectContentType(data)) {
		return nil
	}
	return data
}

// PictureName replaces the characters that a picture's name may not have.
func PictureName(name string) string { return unsafeInName.ReplaceAllString(name, "_") }

// IsPicture reports whether a name and a content are within the bounds of Pictures.
func (w *Workspace) IsPicture(name string, data []byte) bool {
	_, secret := w.Secrets.Find(name + string(data))
	named := fs.ValidPath(name) && name != "." && len(name) <= unix.PathMax && name == PictureName(name)
	return !secret && named && len(data) <= MaxPicture && slices.Contains(pictureTypes, http.DetectContentType(data))
}
