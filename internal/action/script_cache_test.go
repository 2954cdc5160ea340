package action_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// programKey starts the key of looptick's own program, which is no archive.
const programKey = "looptick-program-"

// cacheContent has an item for each file of each archive: its entry's key and its name, and then its text.
func (w *world) cacheContent(c call) (files []string) {
	for _, entry := range w.repo.Caches() {
		if entry.Spoiled || strings.HasPrefix(entry.Key, programKey) {
			continue
		}
		stream, err := zstd.NewReader(bytes.NewReader(entry.Data), zstd.WithDecoderConcurrency(1))
		c.Check(err)
		for archive := tar.NewReader(stream); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			c.Check(err)
			text, err := io.ReadAll(archive)
			c.Check(err)
			files = append(files, entry.Key+" "+header.Name+"\n"+header.Linkname+string(text))
		}
		stream.Close()
	}
	return files
}
