package spec

import "github.com/google/jsonschema-go/jsonschema"

// A Price is in dollars per million tokens. The zero Price is none.
type Price struct {
	In  USD `json:"in"`
	Out USD `json:"out"`
}

// Of returns the cost of some tokens.
func (p Price) Of(in, out int) USD { return (p.In * USD(in) / 1e6).Plus(p.Out * USD(out) / 1e6) }

func (d *decoder) price(n *node) (p Price) {
	known := d.object(n, "price", []key{
		{"in", func(n *node) { p.In = d.money(n) }},
		{"out", func(n *node) { p.Out = d.money(n) }},
	})
	if known && (!n.has("in") || !n.has("out")) {
		d.fail(n, "price needs both `in` and `out`, in dollars per million tokens, as in `price: {in: 1.25, out: 10}`")
	}
	return p
}

func priceSchema() *jsonschema.Schema {
	s := objectOf(
		property{"in", "Dollars per million tokens sent to the model.", anAmount()},
		property{"out", "Dollars per million tokens that it writes.", anAmount()},
	)
	s.Required = []string{"in", "out"}
	return s
}
