package spec

import (
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A Price is in dollars per million tokens. The zero Price is none.
type Price struct {
	In  USD `json:"in"`
	Out USD `json:"out"`
}

// Of returns the cost of some tokens. Reading the cache costs a tenth of In. Writing it costs a quarter more than In,
// or double for an hour.
func (p Price) Of(t Tokens) USD {
	in := USD(t.In) + 0.1*USD(t.CacheRead) + 1.25*USD(t.CacheWrite) + 0.75*USD(t.LongWrite)
	return (p.In * in / 1e6).Plus(p.Out * USD(t.Out) / 1e6)
}

// HighRate estimates tokens that have no price. It is meant to be too high, so that a limit still holds.
var HighRate = Price{In: 10, Out: 50}

// claudeRates are the most that each family of models costs.
var claudeRates = []struct {
	models *lazyregexp.Regexp
	rate   Price
}{
	{lazyregexp.MustCompile(`^\S*claude-haiku-\S*$`), Price{In: 1, Out: 5}},
	{lazyregexp.MustCompile(`^\S*claude-sonnet-\S*$`), Price{In: 3, Out: 15}},
	{lazyregexp.MustCompile(`^\S*claude-opus-(4-[5-9]|[5-9])\S*$`), Price{In: 5, Out: 25}},
}

// Priced reports whether the agent has a `price`.
func (a Agent) Priced() bool { return a.Price != Price{} }

// Rate returns the price at which the agent's tokens are counted when it asks for a model.
func (a Agent) Rate(model string) Price {
	if a.Priced() {
		return a.Price
	}
	// Claude Code reports its cost only when it ends, and HighRate would stop it long before its cap.
	for _, family := range claudeRates {
		if a.Use == Claude && family.models.MatchString(model) {
			return family.rate
		}
	}
	return HighRate
}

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
