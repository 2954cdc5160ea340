package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// spellings returns value as it is, and as programs commonly encode it.
func spellings(value string) []string {
	if len(value) < minLength {
		return nil
	}
	query, quoted := url.QueryEscape(value), jsonEscape(value, false)
	all := []string{
		value,
		query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value), url.User(value).String(),
		quoted, strings.ReplaceAll(quoted, "/", `\/`), jsonEscape(value, true),
	}
	for _, enc := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		// Inside a longer text the value starts at one of three offsets, and the
		// characters at its edges also depend on its neighbours.
		for offset := range 3 {
			encoded := enc.EncodeToString(append(make([]byte, offset), value...))
			all = append(all, encoded[(offset*8+5)/6:(offset+len(value))*8/6])
		}
		all = append(all, enc.EncodeToString([]byte(value)))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func jsonEscape(value string, html bool) string {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(html)
	_ = enc.Encode(value) // a string always encodes
	return out.String()[1 : out.Len()-len("\"\n")]
}
