package verdict

import (
	"github.com/looptick/looptick/internal/core/spec"
)

// Spend is what agents' calls cost.
type Spend struct {
	Reported spec.USD `json:"cost_usd,omitempty"`
	Tokens   int      `json:"tokens,omitempty"`
	// Unknown counts calls whose cost was not reported, and Assumed is what they
	// were charged.
	Unknown int      `json:"unknown,omitempty"`
	Assumed spec.USD `json:"assumed_usd,omitempty"`
}

// Plus returns the sum of two spends.
func (a Spend) Plus(b Spend) Spend {
	return Spend{a.Reported.Plus(b.Reported), a.Tokens + b.Tokens, a.Unknown + b.Unknown, a.Assumed.Plus(b.Assumed)}
}

// Minus returns the difference of two spends.
func (a Spend) Minus(b Spend) Spend {
	return a.Plus(Spend{-b.Reported, -b.Tokens, -b.Unknown, -b.Assumed})
}

// Charged is the amount that counts against limits.cost.
func (a Spend) Charged() spec.USD { return a.Reported.Plus(a.Assumed) }

// SpendOf returns the spend of one call of an agent. cost is nil if it was not
// reported. A named agent is then charged ifUnknown, whereas a command may well be free.
func SpendOf(agent spec.Agent, cost *spec.USD, tokens int, ifUnknown spec.USD) Spend {
	switch {
	case cost != nil:
		return Spend{Reported: cost.Plus(0), Tokens: tokens}
	case agent.Named():
		return Assumed(tokens, ifUnknown)
	default:
		return Spend{Tokens: tokens, Unknown: 1}
	}
}

// Assumed returns the spend of a call that was not free, but whose cost is not known.
func Assumed(tokens int, charge spec.USD) Spend {
	return Spend{Tokens: tokens, Unknown: 1, Assumed: charge}
}
