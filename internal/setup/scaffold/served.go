package scaffold

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
)

// Served returns the loops as the workflows run them, with the steps' inputs applied, and the keys and variables that
// they lack. defined holds the catalog's valid loops.
func Served(workflows []Workflow, catalog spec.Catalog, defined []Loop) (loops []Loop, gaps []Gap) {
	plain := slices.Clone(defined)
	mayHaveLoop := len(catalog.Names()) > 0
	for _, w := range workflows {
		mayHaveLoop = mayHaveLoop || len(w.steps) == 0
		for _, s := range w.steps {
			if s.command || len(s.inputGaps()) > 0 {
				mayHaveLoop = true
				continue
			}
			switch l, err := s.ownLoop(catalog, defined); {
			case err != nil:
				mayHaveLoop, gaps = true, append(gaps, Gap{File: w.File, Text: err.Error()})
			case l != nil:
				mayHaveLoop, loops = true, append(loops, *l)
				// This step runs its loop's first tick, so it must have the variables itself.
				gaps = append(gaps, workflowSet{{File: w.File, steps: []step{s}}}.unmet([]Loop{*l})...)
				plain = slices.DeleteFunc(plain, func(p Loop) bool { return s.literal("loop") != "" && p.File == l.File })
			}
		}
	}
	if !mayHaveLoop && len(workflows) > 0 {
		gaps = append(gaps, Gap{File: workflows[0].File, Text: "there is no loop to run; under `with`, add `agent` and `verify`, or write " + path.Join(spec.Dir, spec.DefaultName+".yml")})
	}
	return append(plain, loops...), distinct(append(gaps, workflowSet(workflows).unmet(plain)...))
}

// ownLoop returns the loop that the step's inputs define or override, or nil if there is none or it is unknown.
func (s step) ownLoop(catalog spec.Catalog, defined []Loop) (_ *Loop, err error) {
	in, named := s.inline(), s.literal("loop")
	name, l := cmp.Or(named, spec.DefaultName), Loop{Definition: spec.Blank()}
	valid := slices.IndexFunc(defined, func(l Loop) bool { return l.name() == name })
	switch {
	case isExpression(s.with.Value("loop")) && len(catalog.Names()) > 0, named == "" && in.Empty():
		return nil, nil
	case valid >= 0 && (named != "" || in.Goal != ""):
		l = defined[valid]
	case catalog.Has(name): // it is invalid, or is default.yml, which comes before the inputs
		return nil, nil
	case named != "" && s.with.Value("verify") == "":
		_, _, err = catalog.Load(name)
		return nil, fmt.Errorf("under `with`, %w", err)
	}
	if l.Definition, err = in.Over(l.Definition); err != nil {
		return nil, err
	}
	// A comment or an issue can give the goal.
	if missing := slices.DeleteFunc(l.Missing(), func(key string) bool { return key == "goal" }); len(missing) > 0 {
		return nil, fmt.Errorf("the step's loop has no %s; add what is missing under `with`, or write %s", strings.Join(missing, " and no "), path.Join(spec.Dir, name+".yml"))
	}
	return &l, nil
}

func (l Loop) name() string {
	name, _ := spec.NameOf(l.File)
	return name
}
