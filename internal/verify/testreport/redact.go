package testreport

import "slices"

// Redacted returns the set with clean applied to every name, because a test may be named after a secret value. Two
// sets can be compared only if the same function cleaned both.
func (r TestSet) Redacted(clean func(string) string) TestSet {
	out := TestSet{suites: map[string]*suite{}, lines: r.lines, outputs: renamed(r.outputs, clean)}
	for key, s := range r.suites {
		c := *s
		c.Tests, c.Faults, c.Hollow, c.Steady = nil, renamed(s.Faults, clean), renamed(s.Hollow, clean), nil
		if s.Tests != nil {
			c.Tests = make(map[string]tally, len(s.Tests))
		}
		for name, t := range s.Tests {
			name = clean(name)
			c.Tests[name] = c.Tests[name].plus(t)
		}
		for _, name := range s.Steady {
			c.Steady = append(c.Steady, clean(name))
		}
		slices.Sort(c.Steady)
		out.suites[key] = &c
	}
	return out
}

func renamed[V any](m map[string]V, clean func(string) string) map[string]V {
	out := make(map[string]V, len(m))
	for name, v := range m {
		out[clean(name)] = v
	}
	return out
}
