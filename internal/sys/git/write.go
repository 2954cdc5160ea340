package git

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"
)

// Commit makes a commit of tree.
func (r *Repo) Commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	return r.feed(ctx, strings.ReplaceAll(message, "\x00", ""), commitTree(tree, parents)...)
}

func commitTree(tree string, parents []string) []string {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return args
}

// WriteBlob stores data, and returns its id.
func (r *Repo) WriteBlob(ctx context.Context, data []byte) (string, error) {
	ids, err := r.WriteBlobs(ctx, data)
	if err != nil {
		return "", err
	}
	return ids[0], nil
}

// WriteBlobs stores many blobs with one process, and returns their ids in order.
func (r *Repo) WriteBlobs(ctx context.Context, blobs ...[]byte) ([]string, error) {
	var script bytes.Buffer
	for _, data := range blobs {
		fmt.Fprintf(&script, "blob\nmark :1\ndata %d\n%s\nget-mark :1\n", len(data), data)
	}
	return r.fastImport(ctx, &script)
}

// A File is one change that Write makes. It holds Data, or else the existing
// blob Blob; with neither, the file is deleted.
type File struct {
	Path string
	Data []byte
	Blob string
}

// Write makes a commit that changes files in parent, which may be "". It reads only
// the folders that it changes, so the other files of parent need not be here.
func (r *Repo) Write(ctx context.Context, parent, message string, files []File) (string, error) {
	const branch = "refs/heads/import"
	var script bytes.Buffer
	fmt.Fprintf(&script, "commit %s\nmark :1\ncommitter %s <%s> %d +0000\ndata %d\n%s\n", branch, author, email, time.Now().Unix(), len(message), message)
	if parent != "" {
		fmt.Fprintf(&script, "from %s\n", parent)
	}
	for _, f := range files {
		switch path := `"` + pathEscapes.Replace(f.Path) + `"`; {
		case f.Data != nil:
			fmt.Fprintf(&script, "M %s inline %s\ndata %d\n%s\n", ModeFile, path, len(f.Data), f.Data)
		case f.Blob != "":
			fmt.Fprintf(&script, "M %s %s %s\n", ModeFile, f.Blob, path)
		default:
			fmt.Fprintf(&script, "D %s\n", path)
		}
	}
	// Resetting the branch keeps fast-import from writing the ref, so that calls can run concurrently.
	fmt.Fprintf(&script, "\nget-mark :1\nreset %s\n", branch)
	ids, err := r.fastImport(ctx, &script)
	if err != nil {
		return "", err
	}
	return ids[0], nil
}

var pathEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// fastImport runs a script, and returns the ids that its get-mark commands print.
func (r *Repo) fastImport(ctx context.Context, script *bytes.Buffer) ([]string, error) {
	var out strings.Builder
	// Git turns a small pack into loose objects, so waiting for the pack to reach the disk gains nothing.
	err := r.configured(noSync).stream(ctx, script, &out, "fast-import", "--quiet")
	return strings.Fields(out.String()), err
}
