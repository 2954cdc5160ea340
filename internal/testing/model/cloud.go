package model

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"strings"
)

// Rule is the one federation rule that the server knows.
const Rule = "fdrl_madeup"

// signIn exchanges an identity token of the test forge for Key, as Anthropic does.
func signIn(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Assertion string
		Rule      string `json:"federation_rule_id"`
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil || body.Rule != Rule || !strings.HasSuffix(body.Assertion, " for https://api.anthropic.com") {
		http.Error(w, `{"type":"error","error":{"type":"authentication_error","message":"Authentication failed"}}`, http.StatusUnauthorized)
		return
	}
	_, _ = fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":600}`, Key)
}

// bedrock is the Messages API on Amazon Bedrock, where the address asks for the stream.
type bedrock struct{ anthropic }

func (b bedrock) decode(r *http.Request) (Request, bool, error) {
	req, _, err := b.anthropic.decode(r)
	req.Model = r.PathValue("model")
	return req, true, err
}

// stream wraps each event in a frame of Amazon's binary format.
func (b bedrock) stream(w io.Writer, r Reply, model string, n int) {
	var events bytes.Buffer
	b.anthropic.stream(&events, r, model, n)
	var headers []byte
	for _, h := range [][2]string{{":event-type", "chunk"}, {":content-type", "application/json"}, {":message-type", "event"}} {
		const text = 7
		headers = append(append(headers, byte(len(h[0]))), h[0]...)
		headers = append(binary.BigEndian.AppendUint16(append(headers, text), uint16(len(h[1]))), h[1]...)
	}
	summed := func(data []byte) []byte { return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)) }
	for line := range bytes.Lines(events.Bytes()) {
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
			payload, _ := json.Marshal(map[string][]byte{"bytes": data})
			prelude := binary.BigEndian.AppendUint32(nil, uint32(16+len(headers)+len(payload)))
			prelude = summed(binary.BigEndian.AppendUint32(prelude, uint32(len(headers))))
			_, _ = w.Write(summed(append(append(prelude, headers...), payload...)))
		}
	}
}
