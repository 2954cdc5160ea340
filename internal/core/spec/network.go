package spec

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A Network lists the further hosts that commands may reach, or is the one word `open`.
type Network []string

const openNetwork = "open"

// Open reports whether commands may reach every host.
func (n Network) Open() bool { return slices.Contains(n, openNetwork) }

var hostPattern = lazyregexp.MustCompile(`^(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

func (d *decoder) network(n *node) Network {
	return each(n, func(n *node) string {
		return parsed(d, n, `a host's name with no scheme or port, such as api.example.com or "*.example.org"; or open`, func(s string) (string, bool) {
			if addr, err := netip.ParseAddr(s); err == nil {
				return addr.Unmap().String(), true
			}
			s = strings.ToLower(strings.TrimSuffix(s, "."))
			return s, hostPattern.MatchString(s)
		})
	})
}

func (d *decoder) readable(n *node) string {
	return parsed(d, n, "a path that starts with / or ~/, such as ~/sdk", func(s string) (string, bool) {
		return s, path.IsAbs(s) || strings.HasPrefix(s, "~/")
	})
}
