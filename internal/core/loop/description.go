package loop

import "github.com/looptick/looptick/internal/core/verdict"

// Described returns the description of the best commit. That of an earlier attempt may no longer be true of it.
func (s State) Described() verdict.Description {
	if best := s.Best(); best != nil {
		return best.Description
	}
	return verdict.Description{}
}
