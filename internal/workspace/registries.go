package workspace

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

// askToolchains makes each installed toolchain print the addresses of its registries.
const askToolchains = `exec 2>/dev/null
{ go env GOPROXY; go env GOSUMDB | sed 's|^[^ +]*\.[^ +]*|https://&|'; } &
npm config get registry &
yarn config get registry &
python3 -c 'from pip._internal.commands import create_command
from pip._internal.models.index import PyPI
options = create_command("install").parse_args([])[0]
print(options.index_url, *options.extra_index_urls)
if options.index_url == PyPI.simple_url: print("https://" + PyPI.file_storage_domain)' &
gem sources --list &
wait`

var webAddress = lazyregexp.MustCompile(`https?://[^\s,|+"']+`)

// HostsIn returns the hosts of the web addresses in a text.
func HostsIn(text string) (hosts []string) {
	for _, address := range webAddress.FindAllString(text, -1) {
		if u, err := url.Parse(address); err == nil && u.Hostname() != "" {
			hosts = append(hosts, strings.ToLower(u.Hostname()))
		}
	}
	return hosts
}

// registryCache holds the toolchains' last answer, and the variables that they were given.
type registryCache struct {
	sync.Mutex
	asked bool
	env   []string
	hosts []string
}

// registries returns the hosts from which the toolchains fetch packages. Asking takes a second, so it waits until a
// command wants an unknown host. The toolchains run outside the checkout, whose settings the agent can change.
func (w *Workspace) registries(env []string) []string {
	c := &w.knownRegistries
	c.Lock()
	defer c.Unlock()
	if c.asked && slices.Equal(c.env, env) {
		return c.hosts
	}
	var said output.Tail
	// A toolchain that cannot answer has no registry, and the blocked host is reported.
	if box, err := w.Site.Box(toolchainsBox); err == nil {
		_, _ = box.Run(context.Background(), sandbox.Command{Args: sandbox.Shell(askToolchains), Env: env, Stdout: &said, Timeout: time.Minute})
	}
	c.asked, c.env, c.hosts = true, env, HostsIn(said.String())
	return c.hosts
}
