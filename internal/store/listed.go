package store

import (
	"context"
	"time"

	"github.com/looptick/looptick/internal/loop"
)

// Listed returns the lines that a list of the loops shows. With states, each loop's
// latest run is read too, and its state is given by its id.
func (s *Store) Listed(ctx context.Context, now time.Time, states bool) ([]loop.Line, map[string]loop.State, error) {
	snap, err := s.Read(ctx)
	if err != nil {
		return nil, nil, err
	}
	lines, err := snap.Board()
	if err != nil {
		return nil, nil, err
	}
	runs := map[string]loop.State{}
	for i, line := range lines {
		if !states && !line.Live() && line.Wake.IsZero() {
			continue // time does not change it
		}
		run, err := snap.Run(loop.Address{ID: line.ID})
		if err != nil {
			return nil, nil, err
		}
		runs[line.ID], lines[i] = run.State, run.Line(run.Dir, now)
	}
	return loop.Listed(lines), runs, nil
}
