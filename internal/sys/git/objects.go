package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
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
	f, err := r.readFolder(tree + ":" + path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return f.names, err
}

// Has reports whether name resolves to an object.
func (r *Repo) Has(name string) bool { return r.Open(name, func(Object) error { return nil }) == nil }

// TreeOf returns the tree of a commit, which need not be here itself, or a tree's own id.
func (r *Repo) TreeOf(commit string) (tree string, err error) {
	err = r.Open(commit+"^{}", func(o Object) error {
		if o.Type == "tree" {
			tree = o.SHA
		} else if _, err := fmt.Fscanf(o, "tree %s\n", &tree); err != nil || o.Type != "commit" {
			return fmt.Errorf("%s is not a commit: %w", commit, fs.ErrNotExist)
		}
		return nil
	})
	return tree, err
}
