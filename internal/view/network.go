package view

import (
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// blocked lists the hosts that the sandbox kept from commands, with the line that would allow them, or returns "".
func (code style) blocked(hosts verdict.Hosts, def spec.Definition) string {
	if len(hosts) == 0 {
		return ""
	}
	return "The sandbox blocked " + code.list(hosts, verdict.MaxBlocked, len(hosts)) + ". This line in the definition would allow that: " + code(hosts.Line(def.Network))
}

func (code style) blockedIn(s loop.State) string { return code.blocked(s.BlockedHosts(), s.Def) }
