package verdict

import "github.com/looptick/looptick/internal/core/spec"

// A Reading is a count of tokens, and what they cost.
type Reading struct {
	Tokens spec.Tokens
	Cost   spec.USD
}

// Plus returns the sum of two readings.
func (a Reading) Plus(b Reading) Reading {
	return Reading{a.Tokens.Plus(b.Tokens), a.Cost.Plus(b.Cost)}
}

// Bill returns the spend of one call of a named agent. counted is all that the call is known to have used, at the
// agent's Rate, and own is the part whose cost the program has reported. The rest, such as what its shell used, is
// charged on top.
func Bill(agent spec.Agent, counted, own Reading) Spend {
	rest := counted.Tokens.Beyond(own.Tokens)
	spend := Spend{Reported: own.Cost, Tokens: own.Tokens.Plus(rest).Total()}
	// Nothing says which model the rest was for, so it takes the highest rate that the whole allows.
	if charge := min(counted.Cost, agent.Rate("").Of(rest)); agent.Priced() {
		spend.Reported = spend.Reported.Plus(charge)
	} else {
		spend.Estimated = charge
	}
	return spend
}
