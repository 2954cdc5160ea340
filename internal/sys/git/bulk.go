package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// List returns every file under a folder, by its path from there.
func (t *Tree) List(ctx context.Context, dir string) (map[string]Entry, error) {
	e, err := t.Find(dir)
	if e.Mode != modeFolder || err != nil {
		return nil, err
	}
	return t.repo.List(ctx, e.SHA)
}

// ReadBlobs calls use with the content of each blob, in order. It takes one process and at most one fetch, however
// many there are. The content is valid only during the call.
func (t *Tree) ReadBlobs(ctx context.Context, ids []string, use func(i int, data []byte)) error {
	if len(ids) == 0 {
		return nil
	}
	if t.fetchBlobs != nil {
		_, missing, err := t.repo.present(ctx, ids)
		if len(missing) > 0 && err == nil {
			err = t.fetchBlobs(missing)
		}
		if err != nil {
			return err
		}
	}
	from, to := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		to.CloseWithError(t.repo.stream(ctx, strings.NewReader(lines(ids)), to, "cat-file", "--batch=%(objectsize)", "--buffer"))
	}()
	err := readBatch(bufio.NewReaderSize(from, 64<<10), len(ids), use)
	if err == nil {
		_, err = io.Copy(io.Discard, from)
	}
	err = errors.Join(err, from.Close())
	<-ended
	return err
}

func readBatch(in *bufio.Reader, count int, use func(i int, data []byte)) error {
	var data bytes.Buffer
	for i := range count {
		header, err := in.ReadString('\n')
		if err != nil {
			return err
		}
		size, err := strconv.ParseInt(strings.TrimSpace(header), 10, 64)
		if err != nil {
			return fmt.Errorf("git cat-file: %s", strings.TrimSpace(header))
		} else if size > maxFile {
			return fmt.Errorf("a file is over the limit of %d MB", maxFile>>20)
		}
		data.Reset()
		if _, err := io.CopyN(&data, in, size+1); err != nil {
			return err
		}
		use(i, data.Bytes()[:size])
	}
	return nil
}

// present sorts ids into those of objects that are here, and the rest.
func (r runner) present(ctx context.Context, ids []string) (here, missing []string, err error) {
	out, err := r.feed(ctx, lines(slices.Compact(slices.Sorted(slices.Values(ids)))), "cat-file", "--batch-check=%(objectname)", "--buffer")
	for line := range strings.SplitSeq(out, "\n") {
		if id, _, lacking := strings.Cut(line, " "); lacking {
			missing = append(missing, id)
		} else if id != "" {
			here = append(here, id)
		}
	}
	return here, missing, err
}

// Contained returns those of the commits that are tip or its ancestors.
func (r *Repo) Contained(ctx context.Context, tip string, commits []string) (map[string]bool, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	here, _, err := r.present(ctx, commits)
	if len(here) == 0 || err != nil {
		return nil, err
	}
	beyond, err := r.feed(ctx, lines(append(here, "^"+tip)), "rev-list", "--stdin")
	if err != nil {
		return nil, err
	}
	contained := map[string]bool{}
	for _, commit := range here {
		contained[commit] = true
	}
	for commit := range strings.FieldsSeq(beyond) {
		delete(contained, commit)
	}
	return contained, nil
}
