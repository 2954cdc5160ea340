package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// ForCheck returns the definition by which someone else's change is checked: the named loop, or else the default one,
// the one that in gives, or the only one. It needs no goal or agent.
func (c Catalog) ForCheck(name string, in Inline) (def Definition, err error) {
	in = Inline{Verify: in.Verify, Setup: in.Setup, Env: in.Env}
	switch names := c.Names(); {
	case name != "":
	case c.Has(DefaultName):
		name = DefaultName
	case strings.TrimSpace(strings.Join(in.Verify, "")) != "":
	case len(names) == 1:
		name = names[0]
	case len(names) == 0:
		return def, fmt.Errorf("there is no check to make; pass a command as --verify or the input verify, or write one in %s/%s.yml", Dir, DefaultName)
	default:
		return def, fmt.Errorf("%s defines %s; choose one with --loop or the input loop", Dir, strings.Join(names, ", "))
	}
	def, source := Blank(), ""
	if name != "" {
		if def, source, err = c.Load(name); err != nil {
			return def, err
		}
	}
	if def.IsCampaign() && strings.TrimSpace(strings.Join(in.Verify, "")) == "" {
		return def, fmt.Errorf("%s is a campaign, whose checks are for one item; pass a command as --verify or the input verify", source)
	}
	if def, err = in.Over(def); err != nil {
		return def, err
	}
	if def = def.Resolved(); !slices.ContainsFunc(def.Verify, Check.Local) {
		return def, fmt.Errorf("%s has no check that runs in a checkout; add a command under verify", cmp.Or(source, "the loop"))
	}
	return def, nil
}
