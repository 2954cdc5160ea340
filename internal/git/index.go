package git

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"io"
	"strconv"
)

// writeIndex writes git's index of the recorded files, in version 2 of
// https://git-scm.com/docs/index-format. Git reads again each file that has no
// stamp there: those that are new, touched, or in a folder that is.
func (w *Worktree) writeIndex(to io.Writer, touched []stray) error {
	doubted := map[*record]bool{}
	for _, s := range touched {
		doubted[s.was] = true
	}
	h := w.repo.newHash()
	out := bufio.NewWriterSize(io.MultiWriter(to, h), 64<<10)
	// Flush tells of a failed write.
	_, _ = out.Write(binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x02"), w.top.files()))
	w.top.eachFile(nil, false, doubted, func(path []byte, e Entry, s stamp) {
		_, _ = out.Write(appendEntry(out.AvailableBuffer(), path, e, s))
	})
	if err := out.Flush(); err != nil {
		return err
	}
	_, err := to.Write(h.Sum(nil))
	return err
}

// files counts the tree's files under a folder.
func (rec *record) files() (n uint32) {
	for _, inner := range rec.inner {
		if inner.Mode == modeFolder {
			n += inner.files()
		} else if inner.Exists() {
			n++
		}
	}
	return n
}

// eachFile visits the tree's files under a folder, in git's order.
func (rec *record) eachFile(dir []byte, doubt bool, doubted map[*record]bool, visit func(path []byte, e Entry, s stamp)) {
	for _, name := range inOrder(rec.inner, func(inner *record) string { return inner.Mode }) {
		inner, path := rec.inner[name], append(dir, name...) //nolint:gocritic // each name takes the last one's place
		switch {
		case !inner.Exists(): // the git directory
		case inner.Mode == modeFolder:
			inner.eachFile(append(path, '/'), doubt || doubted[inner], doubted, visit)
		case inner.stamp == nil || doubt || doubted[inner]:
			visit(path, inner.Entry, stamp{})
		default:
			visit(path, inner.Entry, *inner.stamp)
		}
	}
}

func appendEntry(data, path []byte, e Entry, s stamp) []byte {
	start := len(data)
	mode, _ := strconv.ParseInt(e.Mode, 8, 64) // it is one of git's
	for _, n := range [...]int64{s.ctime.Sec, s.ctime.Nsec, s.mtime.Sec, s.mtime.Nsec, 0, int64(s.inode), mode, int64(s.uid), int64(s.gid), s.size} {
		data = binary.BigEndian.AppendUint32(data, uint32(n))
	}
	data, _ = hex.AppendDecode(data, []byte(e.SHA)) // it was encoded from a tree
	data = append(binary.BigEndian.AppendUint16(data, uint16(min(len(path), 0xFFF))), path...)
	return append(data, make([]byte, 8-(len(data)-start)%8)...)
}
