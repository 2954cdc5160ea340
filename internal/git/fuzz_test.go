package git

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"strings"
	"testing"
)

func FuzzFolder(f *testing.F) {
	id := strings.Repeat("x", 20)
	f.Add([]byte("100644 a.b\x00" + id + "40000 a\x00" + id + "120000 link\x00" + id))
	f.Add([]byte("100664 old\x00" + id + "160000 old\x00" + id))
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := parseFolder(data, len(id))
		if err != nil {
			return
		}
		written, err := read.encode()
		again, againErr := parseFolder(written, len(id))
		if err := errors.Join(err, againErr); err != nil || !maps.Equal(read, again) {
			t.Errorf("%v reads back as %v, %v", read, again, err)
		}
	})
}

// A push counts as stored only on the server's word, and an answer that is cut short gives none.
func FuzzPushReport(f *testing.F) {
	const ref = "refs/heads/a"
	for _, verdict := range []string{"ok " + ref, "ng " + ref + " protected"} {
		report := packet("unpack ok") + packet(verdict) + flushPacket
		f.Add([]byte(packet("\x02a remark") + packet("\x01"+report) + flushPacket))
	}
	f.Add([]byte(packet("ERR no") + packet("\x03fatal")))
	f.Fuzz(func(t *testing.T, answer []byte) {
		in := bytes.NewReader(answer)
		p := newPackets(in)
		if refusal, err := readReport(p, []RefUpdate{{Ref: ref}}); refusal != nil || err != nil {
			return
		}
		if report, _ := io.ReadAll(newPackets(bytes.NewReader(answer))); !bytes.Contains(report, []byte("ok "+ref)) {
			t.Errorf("%q counts as stored", answer)
		}
		cut := answer[:len(answer)-in.Len()-p.in.Buffered()-1]
		if _, err := readReport(newPackets(bytes.NewReader(cut)), []RefUpdate{{Ref: ref}}); err == nil {
			t.Errorf("%q counts as a whole answer", cut)
		}
	})
}
