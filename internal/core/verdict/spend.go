package verdict

import "github.com/looptick/looptick/internal/core/spec"

// Spend is what agents' calls cost.
type Spend struct {
	// Reported is what the agents said, or what their `price` makes of their tokens.
	Reported spec.USD `json:"cost_usd,omitempty"`
	// Estimated is the charge for tokens that have neither.
	Estimated spec.USD `json:"estimated_usd,omitempty"`
	Tokens    int      `json:"tokens,omitempty"`
	// Unknown counts calls whose cost was not reported, and Assumed is what they
	// were charged.
	Unknown int      `json:"unknown,omitempty"`
	Assumed spec.USD `json:"assumed_usd,omitempty"`
	// Unmetered counts the calls whose login bypassed the key proxy.
	Unmetered Unmetered `json:"unmetered,omitzero"`
}

// Unmetered counts calls by what bounded them in the key proxy's place.
type Unmetered struct {
	ByProgram int `json:"by_program,omitempty"` // the program's own account of its spend
	ByTime    int `json:"by_time,omitempty"`
}

// Plus returns the sum of two spends.
func (a Spend) Plus(b Spend) Spend {
	return Spend{
		a.Reported.Plus(b.Reported), a.Estimated.Plus(b.Estimated), a.Tokens + b.Tokens, a.Unknown + b.Unknown, a.Assumed.Plus(b.Assumed),
		Unmetered{a.Unmetered.ByProgram + b.Unmetered.ByProgram, a.Unmetered.ByTime + b.Unmetered.ByTime},
	}
}

// Minus returns the difference of two spends.
func (a Spend) Minus(b Spend) Spend {
	return a.Plus(Spend{-b.Reported, -b.Estimated, -b.Tokens, -b.Unknown, -b.Assumed, Unmetered{-b.Unmetered.ByProgram, -b.Unmetered.ByTime}})
}

// Charged is the amount that counts against limits.cost.
func (a Spend) Charged() spec.USD { return a.Reported.Plus(a.Estimated).Plus(a.Assumed) }

// Known reports whether Reported is the whole cost.
func (a Spend) Known() bool { return a.Unknown == 0 && a.Estimated == 0 }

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
