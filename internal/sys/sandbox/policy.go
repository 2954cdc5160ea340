package sandbox

import (
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/gateway"
)

// A Policy is what a box's commands may reach, beyond their own folders, the system, the toolchains and loopback.
type Policy struct {
	Network gateway.Policy
	// OpenNetwork leaves the network as it is. The host's Unix sockets still refuse connections.
	OpenNetwork bool
	// TellOfProxy sets HTTPS_PROXY and its like, for a program whose own resolver does not work in the fence.
	TellOfProxy bool
	// Readable are more files and folders. Sockets among them may be connected to.
	Readable []string
}

// Allow sets the policy for the box's later commands. None may be running.
func (b *Box) Allow(p Policy) { b.policy = p }

// Traffic returns the hosts that the box's commands have asked for since the last call.
func (b *Box) Traffic() gateway.Traffic { return b.traffic.Take() }

// A fence is a policy as a supervisor enforces it.
type fence struct {
	// Read and Write hold whole trees, except for the parts under Hide.
	Read, Write, Hide []string
	// Sockets are the trees whose Unix sockets may be connected to.
	Sockets []string
	// SlashTmp takes the place of /tmp, where there are namespaces.
	SlashTmp string

	Open bool
	// Gateway and Token lead to other machines. ClosedPorts are those of this one that would lead round the gateway.
	Gateway     netip.AddrPort
	Token       string
	ClosedPorts []uint16
}

// WritableVariable names a variable that lists more folders for commands to write in. Only tests set it.
var WritableVariable string

// fence returns the box's fence, apart from its gateway.
func (b *Box) fence(env []string) *fence {
	s := b.site
	f := &fence{Hide: s.hide, SlashTmp: b.SlashTmp(), Open: b.policy.OpenNetwork, ClosedPorts: append(gateway.LocalUpstreamPorts(), dnsPort)}
	f.Write = slices.Concat([]string{s.Work(), b.root()}, resolve(filepath.SplitList(os.Getenv(WritableVariable))))
	if b.siteHome {
		f.Write = append(f.Write, s.Home())
	}
	if b.name == installBox {
		f.Write = append(f.Write, s.Tools())
	}
	readable := resolve(b.policy.Readable)
	f.Sockets = slices.Concat(f.Write, readable)
	f.Read = slices.Concat(s.toolchains(), []string{s.Tools()}, readable, resolve(LoginFiles(env)))
	// Folders that every user shares are safe only where the box has its own, or a user of its own whose files Reset removes.
	if s.namespaces || s.ownTmp && b.account.separate() {
		f.Write = append(f.Write, sharedFolders...)
	}
	// Otherwise the terminals would include the person's own.
	if s.namespaces || b.account.separate() {
		f.Write = append(f.Write, "/dev/pts", "/dev/ptmx")
	}
	if s.namespaces {
		f.Sockets = append(f.Sockets, sharedFolders...)
	}
	f.Write = append(f.Write, devices...)
	return f
}

const dnsPort = 53

// LoginFiles returns the files that a cloud's variables name. Whoever passes such a variable on means its file too.
func LoginFiles(env []string) (files []string) {
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); name == "GOOGLE_APPLICATION_CREDENTIALS" || strings.HasPrefix(name, "AWS_") && strings.HasSuffix(name, "_FILE") {
			files = append(files, value)
		}
	}
	return files
}

// connect gives a fenced plan its gateway, which the caller must close. It returns nil if the plan needs none.
func (b *Box) connect(p *plan) (*gateway.Gateway, error) {
	if p.Fence == nil || p.Fence.Open {
		return nil, nil
	}
	g, err := gateway.Start(b.policy.Network, &b.traffic)
	if err != nil {
		return nil, err
	}
	p.Fence.Gateway, p.Fence.Token = g.Address, g.Token
	// On Linux every connection reaches the gateway by itself, so programs are told of it only if they expect a proxy.
	if runtime.GOOS != "linux" || b.policy.TellOfProxy || len(gateway.Upstreams()) > 0 {
		for _, name := range gateway.Variables {
			p.Inherited[name] = g.URL()
		}
		p.Inherited["NO_PROXY"], p.Inherited["no_proxy"] = "localhost,127.0.0.1,::1", "localhost,127.0.0.1,::1"
	}
	return g, nil
}

// within reports whether path is tree, or lies below it.
func within(path, tree string) bool {
	return path == tree || strings.HasPrefix(path, strings.TrimSuffix(tree, "/")+"/")
}

func withinAny(path string, trees []string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return within(path, tree) })
}
