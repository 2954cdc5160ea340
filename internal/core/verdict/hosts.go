package verdict

import (
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// Hosts are names and addresses of other machines, sorted and without repeats.
type Hosts []string

// UDP stands among blocked hosts for datagrams, which only an open network lets through.
const UDP = "UDP"

// MaxBlocked bounds a list of blocked hosts, since a command can make up any number.
const MaxBlocked = 10

var hostName = lazyregexp.MustCompile(`^[\w.:-]{1,253}$`)

// Plus returns the hosts of both lists. It drops what is no host, so the result is safe in any text.
func (h Hosts) Plus(more []string) Hosts {
	all := slices.DeleteFunc(slices.Concat(h, more), func(host string) bool { return !hostName.MatchString(host) })
	if len(all) == 0 {
		return nil
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Without returns the hosts that are not among others.
func (h Hosts) Without(others Hosts) Hosts {
	return slices.DeleteFunc(slices.Clone(h), func(host string) bool { return slices.Contains(others, host) })
}

// Few returns the first MaxBlocked hosts.
func (h Hosts) Few() Hosts { return h[:min(len(h), MaxBlocked)] }

// Line returns the line of a definition that would allow these hosts, with those that it names already.
func (h Hosts) Line(named []string) string {
	if slices.Contains(h, UDP) {
		return "network: open"
	}
	all := slices.Concat(named, h.Without(named))
	for i, host := range all {
		if strings.ContainsAny(host, "*:") {
			all[i] = `"` + host + `"`
		}
	}
	return "network: [" + strings.Join(all, ", ") + "]"
}

// Advice returns sentences to append to a fault's message, or "".
func (h Hosts) Advice() string {
	if len(h) == 0 {
		return ""
	}
	return " The sandbox blocked " + strings.Join(h, ", ") + "; `" + h.Line(nil) + "` in the definition would allow that."
}

// Blocked returns the hosts that the sandbox kept from setup and the checks.
func (v Verdict) Blocked() Hosts { return blockedIn(append(v.Failures(), v.Results...)) }

// BlockedInFailures returns the hosts that the sandbox kept from what failed.
func (v Verdict) BlockedInFailures() Hosts { return blockedIn(v.Failures()) }

func blockedIn(results []Result) (hosts Hosts) {
	for _, r := range results {
		hosts = hosts.Plus(r.Blocked)
	}
	return hosts
}
