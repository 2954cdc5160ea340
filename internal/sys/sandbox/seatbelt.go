package sandbox

import (
	"fmt"
	"slices"
	"strings"
)

// machServices are those that ordinary command-line programs need. The others include the name server, the
// keychain's agents, the clipboard, and ways to start programs outside the sandbox.
var machServices = strings.Fields(`com.apple.system.opendirectoryd.libinfo com.apple.system.opendirectoryd.membership com.apple.bsd.dirhelper
	com.apple.system.logger com.apple.logd com.apple.system.notification_center com.apple.trustd com.apple.trustd.agent
	com.apple.SystemConfiguration.configd com.apple.FSEvents com.apple.fonts`)

// seatbelt returns the arguments that make macOS run a command inside a fence. Of rules that match, the last one decides.
func seatbelt(f *fence, command []string) []string {
	args, profile := []string{"/usr/bin/sandbox-exec"}, `(version 1)(deny default)(allow process-exec process-fork sysctl-read file-read-metadata
		ipc-posix-sem ipc-posix-shm user-preference-read system-socket)(allow signal process-info* (target same-sandbox))
		(deny sysctl-read (sysctl-name-prefix "kern.procargs"))(allow file-read* (literal "/"))
		(allow file-read* file-write* (subpath "/dev/fd") (literal "/dev/dtracehelper"))`
	// Paths are parameters, so that no name can change the profile.
	rule := func(form string, trees []string) {
		for _, tree := range trees {
			name := fmt.Sprint("P", len(args))
			args, profile = append(args, "-D", name+"="+tree), profile+fmt.Sprintf(form, `(subpath (param "`+name+`"))`)
		}
	}
	// A path sorts after those above it, so the deepest rule decides.
	for _, tree := range slices.Sorted(slices.Values(slices.Concat(f.Read, f.Hide))) {
		if slices.Contains(f.Read, tree) {
			rule("(allow file-read* file-read-data %s)", []string{tree})
		} else {
			rule("(deny file-read-data %s)", []string{tree})
		}
	}
	rule("(allow file-read* file-read-data file-write* file-ioctl %s)", f.Write)
	rule("(allow network* %s)", f.Sockets)
	for _, service := range machServices {
		profile += `(allow mach-lookup (global-name "` + service + `"))`
	}
	if f.Open {
		profile += `(allow network* (local ip) (remote ip) (literal "/private/var/run/mDNSResponder"))(allow mach-lookup (global-name "com.apple.dnssd.service"))`
	} else {
		profile += `(allow network-bind network-inbound (local ip "localhost:*"))(allow network-outbound (remote ip "localhost:*"))`
		for _, port := range f.ClosedPorts {
			profile += fmt.Sprintf(`(deny network-outbound (remote ip "localhost:%d"))`, port)
		}
	}
	return slices.Concat(args, []string{"-p", profile, "--"}, command)
}
