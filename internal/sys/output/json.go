package output

import (
	"bytes"
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// EscapeJSON returns JSON of the same value that is safe to print. It escapes
// the characters that a terminal obeys or hides, and the "##[" that GitHub's
// runner takes for a command. Valid JSON has these only inside strings.
func EscapeJSON(data []byte) []byte {
	escaped := make([]byte, 0, len(data))
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r > '~' && unicode.In(r, unicode.Cc, unicode.Cf) || r == '[' && bytes.HasSuffix(escaped, []byte("##")) {
			for _, unit := range utf16.AppendRune(nil, r) {
				escaped = fmt.Appendf(escaped, `\u%04x`, unit)
			}
		} else {
			escaped = append(escaped, data[:size]...)
		}
		data = data[size:]
	}
	return escaped
}

// A JSONWriter passes JSON through EscapeJSON. Each write must hold whole values.
type JSONWriter struct{ To io.Writer }

func (w JSONWriter) Write(data []byte) (int, error) {
	if _, err := w.To.Write(EscapeJSON(data)); err != nil {
		return 0, err
	}
	return len(data), nil
}
