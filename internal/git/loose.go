package git

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"context"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A compressor takes a megabyte to make, which is more work than most objects are.
var compressors = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	return w
}}

func (r *Repo) newHash() hash.Hash {
	if r.format == "sha256" {
		return sha256.New()
	}
	return sha1.New()
}

func (o Object) header() []byte { return fmt.Appendf(nil, "%s %d\x00", o.Type, o.Size) }

// compress writes the content of an object's loose file.
func compress(to io.Writer, o Object) error {
	w := compressors.Get().(*zlib.Writer)
	defer compressors.Put(w)
	buffered := bufio.NewWriter(to)
	w.Reset(buffered)
	_, headerErr := w.Write(o.header())
	_, err := io.Copy(w, o.Reader)
	return errors.Join(headerErr, err, w.Close(), buffered.Flush())
}

// A stored object is a small one that this process has written.
type stored struct {
	kind string
	data string
}

// store writes a loose object as git does, whole or not at all, and returns its
// id. Starting git would cost twenty times as much.
func (r *Repo) store(kind string, data []byte) (string, error) {
	o := Object{Type: kind, Size: int64(len(data)), Reader: bytes.NewReader(data)}
	h := r.newHash()
	h.Write(o.header())
	h.Write(data)
	id := hex.EncodeToString(h.Sum(nil))
	if err := r.writeLoose(id, o); err != nil {
		return "", fmt.Errorf("storing a git object: %w", err)
	}
	if len(data) < maxMemo/8 {
		r.written.put(id, stored{kind, string(data)}, len(data))
	}
	return id, nil
}

func (r *Repo) writeLoose(id string, o Object) error {
	dir := filepath.Join(r.objects, id[:2])
	file := filepath.Join(dir, id[2:])
	// The new time keeps `git gc` from pruning an object that is about to be used again.
	if now := time.Now(); os.Chtimes(file, now, now) == nil {
		return nil
	}

	var packed bytes.Buffer
	temp := filepath.Join(dir, "tmp_obj_"+rand.Text())
	err := errors.Join(compress(&packed, o), os.MkdirAll(dir, 0o777))
	if err == nil {
		err = os.WriteFile(temp, packed.Bytes(), 0o444)
	}
	if err == nil {
		err = os.Rename(temp, file)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}

// WriteBlob stores data, and returns its id.
func (r *Repo) WriteBlob(_ context.Context, data []byte) (string, error) {
	return r.store("blob", data)
}

// Commit makes a commit of tree on one parent, or on none. Both are full ids.
func (r *Repo) Commit(_ context.Context, tree, parent, message string) (string, error) {
	text := fmt.Appendf(nil, "tree %s\n", tree)
	if parent != "" {
		text = fmt.Appendf(text, "parent %s\n", parent)
	}
	who := fmt.Sprintf("%s <%s> %d +0000", author, email, time.Now().Unix())
	id, err := r.store("commit", fmt.Appendf(text, "author %s\ncommitter %[1]s\n\n%s", who, message))
	if err == nil {
		r.trees.put(id, tree, len(tree))
	}
	return id, err
}
