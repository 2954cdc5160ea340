package actionscache

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"sync"
)

// parallelBlocks is how many blocks are uploaded at once.
const parallelBlocks = 4

// Save stores all of file, whatever its offset, under key. Entries never change, so
// it does nothing if the key exists or another job is writing it.
func (c *Client) Save(ctx context.Context, key string, file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, transferLimit, errSlow)
	defer cancel()
	entry, err := c.call(ctx, "CreateCacheEntry", query{Key: key})
	switch {
	case hasStatus(err, http.StatusConflict), err == nil && !entry.OK && entry.Message == "":
		return nil
	case err != nil:
		return err
	case !entry.OK:
		return c.declined(entry)
	}
	if err := c.upload(ctx, entry.UploadURL, file, info.Size()); err != nil {
		return err
	}
	entry, err = c.call(ctx, "FinalizeCacheEntryUpload", query{Key: key, Size: info.Size()})
	if err == nil && !entry.OK {
		return c.declined(entry)
	}
	return err
}

func (c *Client) declined(a answer) error {
	return errors.New("the cache service declined the entry: " + cmp.Or(c.clean(a.Message), "it gave no reason"))
}

// upload writes a block blob, by Azure Storage's Put Block and Put Block List.
func (c *Client) upload(ctx context.Context, signed string, file io.ReaderAt, size int64) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	put := func(parameters string, body *io.SectionReader) {
		if _, err := c.exchange(ctx, http.MethodPut, signed+"&"+parameters, http.Header{}, body); err != nil {
			fail(err)
		}
	}
	list := []byte(`<?xml version="1.0" encoding="utf-8"?><BlockList>`)
	slots := make(chan struct{}, parallelBlocks)
	var uploads sync.WaitGroup
	for offset := int64(0); offset < size && ctx.Err() == nil; offset += c.blockSize {
		// The ids of a blob's blocks must all have one length.
		id := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%048d", offset/c.blockSize))
		list = fmt.Appendf(list, "<Latest>%s</Latest>", id)
		slots <- struct{}{}
		uploads.Go(func() {
			put("comp=block&blockid="+url.QueryEscape(id), io.NewSectionReader(file, offset, min(c.blockSize, size-offset)))
			<-slots
		})
	}
	uploads.Wait()
	if ctx.Err() == nil {
		put("comp=blocklist", whole(append(list, "</BlockList>"...)))
	}
	return context.Cause(ctx)
}
