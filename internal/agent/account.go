package agent

import (
	"sync"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// An account is the running cost of one call, from what the proxy has metered and what the program has reported.
type account struct {
	agent spec.Agent
	limit spec.USD

	mu       sync.Mutex
	metered  verdict.Reading
	streamed spec.Tokens     // all that the program has reported
	own      verdict.Reading // the part of that for which it gave a cost
}

// charge books one response of a model.
func (a *account) charge(model string, used spec.Tokens) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.metered = a.metered.Plus(verdict.Reading{Tokens: used, Cost: a.agent.Rate(model).Of(used)})
}

// follow takes note of what the program has reported so far.
func (a *account) follow(t tally) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.streamed = t.tokens; t.cost != nil {
		a.own = verdict.Reading{Tokens: t.tokens, Cost: *t.cost}
	}
}

// bypassed reports whether the proxy has metered nothing.
func (a *account) bypassed() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.metered == verdict.Reading{}
}

func (a *account) spend() verdict.Spend {
	a.mu.Lock()
	defer a.mu.Unlock()
	counted := a.metered
	if a.streamed.Total() > counted.Tokens.Total() {
		counted = verdict.Reading{Tokens: a.streamed, Cost: a.agent.Rate(a.agent.Model).Of(a.streamed)}
	}
	return verdict.Bill(a.agent, counted, a.own)
}

// spent reports whether the call has reached its cap. A shell may be able to forge its program's report, so where the
// proxy's rates are near the truth, no report lowers its count.
func (a *account) spent() bool {
	charged := a.spend().Charged()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.agent.Priced() || a.agent.Use == spec.Claude {
		charged = max(charged, a.metered.Cost)
	}
	return charged >= a.limit
}
