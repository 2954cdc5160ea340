package loop

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/verdict"
)

func (s State) verdicts() (all []verdict.Verdict) {
	if s.Baseline != nil {
		all = append(all, *s.Baseline)
	}
	for _, t := range s.Trials {
		if t.Verdict != nil {
			all = append(all, *t.Verdict)
		}
	}
	return all
}

// LearnedHosts returns the hosts that setup and the checks have reached on commits that no agent wrote.
func (s State) LearnedHosts() (hosts verdict.Hosts) {
	for _, v := range s.verdicts() {
		hosts = hosts.Plus(v.Reached)
	}
	return hosts
}

// BlockedHosts returns the first few hosts that the sandbox has kept from the run, and that are still not allowed.
func (s State) BlockedHosts() (hosts verdict.Hosts) {
	if s.Def.Network.Open() {
		return nil
	}
	for _, v := range s.verdicts() {
		hosts = hosts.Plus(v.Blocked())
	}
	for _, t := range s.Trials {
		hosts = hosts.Plus(t.BlockedHosts)
	}
	return hosts.Without(s.LearnedHosts().Plus(s.Def.Network)).Few()
}

// AskAboutHosts returns the fault that takes the place of a verdict, if something failed while the sandbox kept a host
// from it. The commit then stays unverified, and no attempt is spent on what a person may mend with one line. A person
// is asked about each host once; after that the failure is the agent's to deal with.
func (s State) AskAboutHosts(v verdict.Verdict) (Faulted, bool) {
	// Cloud libraries look for credentials at a link-local address as a matter of course.
	hosts := slices.DeleteFunc(v.BlockedInFailures().Without(s.askedHosts), func(host string) bool {
		addr, _ := netip.ParseAddr(host)
		return addr.IsLinkLocalUnicast()
	}).Few()
	if len(hosts) == 0 {
		return Faulted{}, false
	}
	failed := v.Failures()[slices.IndexFunc(v.Failures(), func(r verdict.Result) bool { return slices.Contains(r.Blocked, hosts[0]) })]
	message := fmt.Sprintf("%q fails, and the sandbox kept it from %s. To allow that, put this line in the definition, and answer `set definition` and then `continue`:\n%s\n"+
		"After `continue` alone, the agent is told to do without.", failed.Name, strings.Join(hosts, ", "), hosts.Line(s.Def.Network))
	return Faulted{Fault: verdict.Fault{Permanent: true, Message: message}, Spend: v.Spend, Hosts: hosts}, true
}
