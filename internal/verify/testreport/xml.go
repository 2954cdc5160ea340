package testreport

import (
	"encoding/xml"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

func newXMLDecoder(file io.Reader) *xml.Decoder {
	d := xml.NewDecoder(transform.NewReader(file, transform.Chain(unicode.BOMOverride(transform.Nop), withoutControls{})))
	d.CharsetReader = func(label string, in io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return in, nil // its byte order mark had it decoded already
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(in), nil
	}
	return d
}

// control matches a colour code, or a reference to a character that XML forbids.
var control = lazyregexp.MustCompile(`^(?:(?:\x1b|&#0*27;|&#x0*1[bB];)\[[0-?]*[A-Za-z]|&#0*(?:[0-8]|1[124-9]|2\d|3[01]);|&#x0*(?i:[0-8bcef]|1[0-9a-f]);)`)

const longestControl = 64

// withoutControls drops colour codes and control characters. XML forbids them,
// but runners copy them from a test's output into their reports.
type withoutControls struct{ transform.NopResetter }

func (withoutControls) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		c := src[read]
		if c == '\x1b' || c == '&' && (read+1 == len(src) || src[read+1] == '#') {
			if len(src)-read < longestControl && !atEOF {
				return written, read, transform.ErrShortSrc
			}
			if found := control.Find(src[read:min(read+longestControl, len(src))]); found != nil {
				read += len(found)
				continue
			}
		}
		if c >= ' ' || c == '\t' || c == '\n' || c == '\r' {
			if written == len(dst) {
				return written, read, transform.ErrShortDst
			}
			dst[written] = c
			written++
		}
		read++
	}
	return written, read, nil
}
