package git

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strconv"
	"strings"
	"sync"
)

// A reader keeps one `git cat-file --batch` running, since a process for each
// object would cost more than the rest of a tick.
type reader struct {
	mu  sync.Mutex
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func (rd *reader) start(git runner) error {
	cmd := git.command(context.Background(), "cat-file", "--batch")
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	rd.cmd, rd.in, rd.out = cmd, in, bufio.NewReader(out)
	return nil
}

func (rd *reader) close() error {
	rd.mu.Lock()
	defer rd.mu.Unlock()
	if rd.cmd == nil {
		return nil
	}
	defer func() { rd.cmd = nil }()
	return errors.Join(rd.in.Close(), rd.cmd.Wait())
}

// An Object is a git object while it is being read.
type Object struct {
	SHA  string
	Type string
	Size int64
	io.Reader
}

// Open calls use with the object that name resolves to, such as "SHA:path". The
// error is fs.ErrNotExist if there is none. use must not read other objects.
func (r *Repo) Open(name string, use func(Object) error) error {
	if strings.ContainsAny(name, "\n\r") {
		return fmt.Errorf("%q: %w", name, fs.ErrNotExist)
	}
	rd := &r.reader
	rd.mu.Lock()
	defer rd.mu.Unlock()
	if rd.cmd == nil {
		if err := rd.start(r.runner); err != nil {
			return fmt.Errorf("git cat-file: %w", err)
		}
	}
	if _, err := io.WriteString(rd.in, name+"\n"); err != nil {
		return fmt.Errorf("git cat-file: %w", err)
	}
	header, err := rd.out.ReadString('\n')
	if err != nil {
		return fmt.Errorf("git cat-file ended while reading %s: %w", name, err)
	}
	var o Object
	if _, err := fmt.Sscanf(header, "%s %s %d\n", &o.SHA, &o.Type, &o.Size); err != nil || strings.HasSuffix(header, " missing\n") {
		return fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	body := &io.LimitedReader{R: rd.out, N: o.Size}
	o.Reader = body
	err = use(o)
	_, skipErr := io.CopyN(io.Discard, rd.out, body.N+1)
	return errors.Join(err, skipErr)
}

// ErrNotFile is the error of reading a folder as a file.
var ErrNotFile = errors.New("not a file")

// ReadFile returns up to limit bytes of a file in a commit or tree.
func (r *Repo) ReadFile(tree, path string, limit int64) ([]byte, error) {
	return r.ReadBlob(tree+":"+path, limit)
}

// WriteBlob stores data, and returns its id.
func (r *Repo) WriteBlob(ctx context.Context, data []byte) (string, error) {
	return r.feed(ctx, string(data), "hash-object", "-w", "--stdin")
}

// ReadBlob returns up to limit bytes of the blob that name resolves to.
func (r *Repo) ReadBlob(name string, limit int64) (data []byte, err error) {
	err = r.Open(name, func(o Object) error {
		if o.Type != "blob" {
			return fmt.Errorf("%s: %w", name, ErrNotFile)
		}
		data, err = io.ReadAll(io.LimitReader(o, limit))
		return err
	})
	return data, err
}

// ReadDir returns the names in a folder of a commit or tree, and none if there
// is no such folder.
func (r *Repo) ReadDir(tree, path string) ([]string, error) {
	var names []string
	err := r.Open(tree+":"+path, func(o Object) error {
		if o.Type != "tree" {
			return nil
		}
		data, err := io.ReadAll(o)
		// An entry is "MODE NAME\0" and a binary id.
		for len(data) > 0 && err == nil {
			head, rest, _ := bytes.Cut(data, []byte{0})
			_, name, _ := bytes.Cut(head, []byte{' '})
			names, data = append(names, string(name)), rest[min(len(rest), hex.DecodedLen(len(o.SHA))):]
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// Has reports whether name resolves to an object.
func (r *Repo) Has(name string) bool { return r.Open(name, func(Object) error { return nil }) == nil }

// TreeOf returns the tree of a commit.
func (r *Repo) TreeOf(commit string) (tree string, err error) {
	err = r.Open(commit+"^{tree}", func(o Object) error {
		tree = o.SHA
		return nil
	})
	return tree, err
}

// Commit makes a commit of tree on one parent, or on none.
func (r *Repo) Commit(ctx context.Context, tree, parent, message string) (string, error) {
	if parent == "" {
		return r.feed(ctx, message, "commit-tree", tree)
	}
	return r.feed(ctx, message, "commit-tree", tree, "-p", parent)
}

// A File is one change that Write makes. It holds Data, or else the existing
// blob Blob; with neither, the file is deleted.
type File struct {
	Path string
	Data []byte
	Blob string
}

// Write makes a commit that changes files in parent, which may be "". It needs
// no index, so its cost does not grow with the tree.
func (r *Repo) Write(ctx context.Context, parent, message string, files []File) (string, error) {
	var b strings.Builder
	fmt.Fprintf(&b, "commit refs/scratch\nmark :1\ncommitter %s <%s> now\ndata %d\n%s\n", author, email, len(message), message)
	if parent != "" {
		fmt.Fprintf(&b, "from %s\n", parent)
	}
	for _, f := range files {
		switch path := strconv.Quote(f.Path); {
		case f.Data != nil:
			fmt.Fprintf(&b, "M 100644 inline %s\ndata %d\n%s\n", path, len(f.Data), f.Data)
		case f.Blob != "":
			fmt.Fprintf(&b, "M 100644 %s %s\n", f.Blob, path)
		default:
			fmt.Fprintf(&b, "D %s\n", path)
		}
	}
	// The reset leaves no ref behind, so that writers need not take turns.
	b.WriteString("\nget-mark :1\nreset refs/scratch\n\ndone\n")
	return r.feed(ctx, b.String(), "fast-import", "--quiet", "--done", "--date-format=now")
}
