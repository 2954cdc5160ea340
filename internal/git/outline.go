package git

import (
	"context"
	"strings"
)

// Outline makes a remote fetch commits without the content of their files, which
// is most of a large repository. Its Repo must serve no other remote.
func (r *Remote) Outline() *Remote {
	r.outline = r.wire != nil
	return r
}

// Folders returns the repository in which those folders of a commit can be read.
func (r *Remote) Folders(ctx context.Context, commit string, dirs ...string) (Files, error) {
	if err := r.Fetch(ctx, commit); err != nil || !r.outline {
		return r.repo, err
	}
	listing, err := r.run(ctx, append([]string{"ls-tree", "-r", "-z", commit, "--"}, dirs...)...)
	if err != nil {
		return nil, err
	}
	var blobs []string
	for _, entry := range fields(listing) {
		if f := strings.Fields(entry); f[1] == "blob" && !r.have[f[2]] { // MODE TYPE ID PATH
			blobs = append(blobs, f[2])
		}
	}
	if len(blobs) == 0 {
		return r.repo, nil
	}
	err = r.download(ctx, blobs)
	for _, blob := range blobs {
		r.have[blob] = err == nil
	}
	return r.repo, err
}

// Changed returns the paths in which two commits differ.
func (r *Remote) Changed(ctx context.Context, from, to string) ([]string, error) {
	for _, commit := range []string{from, to} {
		if err := r.Fetch(ctx, commit); err != nil {
			return nil, err
		}
	}
	out, err := r.run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--end-of-options", from, to)
	return fields(out), err
}
