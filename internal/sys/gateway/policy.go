package gateway

import (
	"context"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
)

// A Policy says which hosts a gateway lets through. Link-local addresses, where clouds keep credentials, never pass
// unless Hosts has that very address.
type Policy struct {
	// Hosts are names, addresses, and patterns such as *.example.org.
	Hosts []string
	// More, if set, is asked about any other host.
	More func(ctx context.Context, host string) bool
	// Learn lets every host through, so that Traffic shows which ones a trusted command needs.
	Learn bool
}

func (p Policy) allows(ctx context.Context, host string) bool {
	if slices.ContainsFunc(p.Hosts, func(pattern string) bool { return matches(pattern, host) }) {
		return true
	}
	addr, err := netip.ParseAddr(host)
	switch {
	case err == nil && isLinkLocal(addr):
		return false
	case p.Learn, p.More != nil && p.More(ctx, host):
		return true
	}
	// A name in /etc/hosts reaches us as its address.
	return err == nil && slices.ContainsFunc(p.Hosts, func(name string) bool {
		if strings.HasPrefix(name, "*") {
			return false
		}
		known, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
		return slices.ContainsFunc(known, func(other netip.Addr) bool { return other.Unmap() == addr })
	})
}

// matches reports whether a pattern is a host's name, or is *. and a domain above it.
func matches(pattern, host string) bool {
	if domain, wild := strings.CutPrefix(pattern, "*"); wild {
		return strings.HasSuffix(host, domain)
	}
	return pattern == host
}

// IsNeighbour reports whether a name without a domain is that of a machine on one of this machine's own networks, as a
// job's service container is.
func IsNeighbour(ctx context.Context, host string) bool {
	if strings.ContainsAny(host, ".:") {
		return false
	}
	found, _ := net.DefaultResolver.LookupIP(ctx, "ip", host)
	return len(found) > 0 && slices.ContainsFunc(ownAddresses(), func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.Contains(found[0])
	})
}

// awsMetadata is where AWS serves an instance's credentials over IPv6.
var awsMetadata = netip.MustParsePrefix("fd00:ec2::/32")

func isLinkLocal(addr netip.Addr) bool {
	return addr.IsLinkLocalUnicast() || awsMetadata.Contains(addr)
}

// Traffic is what commands have tried to reach. Each list is sorted, and holds only names and addresses.
type Traffic struct{ Reached, Blocked []string }

// UDP stands among the blocked hosts for datagrams, which reach none.
const UDP = "UDP"

// maxHosts bounds each list, since a command can make up any number of names.
const maxHosts = 200

// A Log collects the traffic of several gateways. The zero Log is ready for use.
type Log struct {
	mu      sync.Mutex
	allowed map[string]bool
}

func (l *Log) add(host string, allowed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.allowed == nil {
		l.allowed = map[string]bool{}
	}
	if len(l.allowed) < maxHosts {
		l.allowed[host] = allowed
	}
}

// Take returns the traffic since the last call.
func (l *Log) Take() (t Traffic) {
	l.mu.Lock()
	defer l.mu.Unlock()
	hosts := slices.Sorted(maps.Keys(l.allowed))
	for _, host := range hosts {
		// A resolver also tries each name with the machine's search domains after it.
		searched := slices.ContainsFunc(hosts, func(other string) bool { return strings.HasPrefix(host, other+".") })
		switch {
		case l.allowed[host]:
			t.Reached = append(t.Reached, host)
		case !searched:
			t.Blocked = append(t.Blocked, host)
		}
	}
	l.allowed = nil
	return t
}
