package engine

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// The bounds on what one attempt shows a judge and adds to the state branch.
const (
	maxPictures = 8
	maxPicture  = 3 << 20
)

var (
	pictureTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}
	// A picture's name goes into prompts, paths and links.
	unsafeInName = lazyregexp.MustCompile(`[^A-Za-z0-9._/-]`)
)

// pictures stores those images in an artifacts folder that a judge asks for.
func (b *Bench) pictures(ctx context.Context, def spec.Definition, dir string) ([]verdict.Picture, error) {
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
		if info, err := d.Info(); err == nil && info.Size() > maxPicture || len(pictures) == maxPictures {
			b.Observer.Note(b.clean(fmt.Sprintf("warning: no judge sees %s, as the limit is %d pictures of %d MB each", name, maxPictures, maxPicture>>20)))
			return nil
		}
		data := readPicture(root, name)
		if _, secret := b.Secrets.Find(name + string(data)); data == nil || secret {
			return nil
		}
		blob, err := b.Repo.WriteBlob(ctx, data)
		pictures = append(pictures, verdict.Picture{Name: unsafeInName.ReplaceAllString(name, "_"), Blob: blob})
		return err
	})
	return pictures, err
}

func readPicture(root *os.Root, name string) []byte {
	if info, err := root.Stat(name); err != nil || info.Size() > maxPicture {
		return nil
	}
	data, err := root.ReadFile(name)
	if err != nil || !slices.Contains(pictureTypes, http.DetectContentType(data)) {
		return nil
	}
	return data
}

// withPictures notes on each judge's check what it is to see. A picture that the
// checks took of the commit replaces one of that name which the agent left.
func (v *verifier) withPictures(judged verdict.Verdict, taken []verdict.Picture) verdict.Verdict {
	if v.s.Baseline == nil {
		return judged
	}
	for _, p := range v.s.Open().Pictures {
		if !slices.ContainsFunc(taken, func(other verdict.Picture) bool { return other.Name == p.Name }) {
			taken = append(taken, p)
		}
	}
	for _, c := range v.s.Def.Checks(spec.KindJudge) {
		var wanted spec.Globs
		for _, pattern := range c.Images {
			wanted = append(wanted, pattern, unsafeInName.ReplaceAllString(pattern, "_"))
		}
		r := judged.Result(c.Name)
		r.Pictures = slices.DeleteFunc(slices.Clone(taken), func(p verdict.Picture) bool { return !wanted.Match(p.Name) })
		r.Pictures = r.Pictures[:min(len(r.Pictures), maxPictures)]
		judged = judged.With(r)
	}
	return judged
}
