package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/spec/foreign"
)

var errEndedElsewhere = errors.New(`its status says that the loop has ended; set that to "active" to tick it again`)

// foreignLoop returns the definition in another tool's loop.json of that name, if there is one.
func (s *repository) foreignLoop(name string) (in foreign.Import, found bool, err error) {
	file := foreign.LoopJSONPath(name)
	data, err := readDefinition(filepath.Join(s.clone.Top, file))
	if errors.Is(err, fs.ErrNotExist) {
		return in, false, nil
	} else if err != nil {
		return in, true, err
	}
	if in, err = foreign.Read(file, data); err == nil {
		_, err = vetted(file, in.Definition)
	}
	in.Definition.On = spec.Triggers{} // the caller of `tick` does the scheduling
	return in, true, err
}

func (s *repository) foreignDefinition(name string, in foreign.Import, flags spec.Inline) (spec.Definition, error) {
	file := foreign.LoopJSONPath(name)
	if in.Ended && s.observing {
		return in.Definition, fmt.Errorf("%s: %w", file, errEndedElsewhere)
	}
	for _, note := range in.Unhonoured {
		s.progress.Note("not honoured: " + note)
	}
	def, err := withFlags(in.Definition, flags)
	if err == nil && len(def.Missing()) > 0 && !s.observing {
		err = fmt.Errorf("%s has no agent; pass --agent, or only evaluate its sources with `looptick tick %s`", file, name)
	}
	return def, err
}
