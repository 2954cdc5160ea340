package mcp

import (
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/looptick/looptick/internal/mcp/session"
)

// maxMessage is far larger than any tool's arguments or any answer from a host's model.
const maxMessage = 4 << 20

// An outline is an oversize message without its nested values and long strings, built in bounded
// memory. It keeps the id, which a host may put first or last, so that the error can be addressed.
type outline struct {
	kept            []byte
	text            []byte // the start of the string that is being read
	depth           int
	quoted, escaped bool
}

func (o *outline) add(data []byte) {
	const deepest, longestText, longest = 2, 200, 64 << 10
	keep := func(part ...byte) {
		if o.depth <= deepest && len(o.kept) < longest {
			o.kept = append(o.kept, part...)
		}
	}
	for _, c := range data {
		switch {
		case o.quoted && (o.escaped || c != '"'):
			if o.escaped = !o.escaped && c == '\\'; len(o.text) < longestText {
				o.text = append(o.text, c)
			}
		case c == '"':
			if len(o.text) < longestText {
				keep(o.text...)
			}
			keep(c)
			o.quoted, o.text = !o.quoted, o.text[:0]
		case c == '{' || c == '[':
			keep(c)
			o.depth++
		case c == '}' || c == ']':
			o.depth--
			keep(c)
		default:
			keep(c)
		}
	}
}

// refuseOversize sends an error to the side that is waiting on an oversize message.
func (w *wire) refuseOversize(o outline) {
	var m struct {
		Method string
		Params struct{ Name string }
	}
	_ = json.Unmarshal(o.kept, &m) // an unreadable message is answered with a null id
	id := idOf(o.kept)
	why := fmt.Sprintf("the message is over the limit of %d MB, and was not read; send the part that matters", maxMessage>>20)
	refused := jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: why}
	switch {
	case m.Method == "tools/call":
		said := session.Error{Code: session.InvalidArgument, Message: why}
		if m.Params.Name == "loop.observe" || m.Params.Name == "loop_observe" {
			said.Code = session.ObservationTooLarge
		}
		respond(w, id, "result", errorResultOf(said))
	case m.Method == "" && id != noID:
		respond(&w.ready, id, "error", &refused) // the message was a response to a request of the server's
	default:
		respond(w, id, "error", &refused)
	}
}
