package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/gateway"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

// fences reports whether a project's commands are kept from some hosts.
func (w *Workspace) fences(p Project) bool {
	return w.Folder == nil && w.Site.Fenced() && !p.Def.Network.Open()
}

// Lineage says how far a project's starting commit is the work of people. With no fence, nobody needs to know.
func (w *Workspace) Lineage(ctx context.Context, p Project) (git.Lineage, error) {
	if !w.fences(p) {
		return git.Lineage{}, nil
	}
	return w.findLineage(ctx, p)
}

func (w *Workspace) findLineage(ctx context.Context, p Project) (git.Lineage, error) {
	if w.lineageOf != p.Base {
		found, err := w.Repo.LineageOf(ctx, p.Base, p.Branch)
		if err != nil {
			return found, w.checkoutFault(ctx, err)
		}
		w.lineageOf, w.lineage = p.Base, found
	}
	return w.lineage, nil
}

// Learned returns the hosts that commands have reached in this tick, on commits that no agent wrote.
func (w *Workspace) Learned() verdict.Hosts { return w.learned }

// A Fence bounds the commands of one box, until the box is given another.
type Fence struct {
	w       *Workspace
	p       Project
	box     *sandbox.Box
	learn   bool
	reached *verdict.Hosts // all that Blocked has seen reached
}

// Fence keeps a box's commands to what a project may reach, and to the hosts of an agent's provider.
func (w *Workspace) Fence(p Project, box *sandbox.Box, more ...string) Fence {
	return w.fence(p, box, false, more)
}

func (w *Workspace) fence(p Project, box *sandbox.Box, learn bool, more []string) Fence {
	box.Traffic() // What earlier commands asked for is not this fence's.
	env := w.Variables(p.Def.Env)
	box.Allow(sandbox.Policy{
		OpenNetwork: p.Def.Network.Open(), Readable: readable(p.Def), TellOfProxy: len(more) > 0,
		Network: gateway.Policy{
			Hosts: slices.Concat[[]string](p.Def.Network, p.Hosts, w.learned, more), Learn: learn,
			More: func(ctx context.Context, host string) bool {
				return w.Services && gateway.IsNeighbour(ctx, host) || slices.Contains(w.registries(env), host)
			},
		},
	})
	return Fence{w, p, box, learn, new(verdict.Hosts)}
}

// Blocked returns the first few hosts that were kept from the commands since the last call. The zero Fence has none.
func (f Fence) Blocked() (hosts verdict.Hosts) {
	if f.box == nil {
		return nil
	}
	traffic := f.box.Traffic()
	// A name is stored and shown, so one that holds a secret is left out.
	secrets := f.w.SecretsOf(f.p.Def)
	telling := func(host string) bool { return secrets.Redact(host) != host }
	if *f.reached = f.reached.Plus(slices.DeleteFunc(traffic.Reached, telling)); f.learn {
		f.w.learned = f.w.learned.Plus(*f.reached)
	}
	return hosts.Plus(slices.DeleteFunc(traffic.Blocked, telling)).Few()
}

var startedFile = lazyregexp.MustCompile(`^(?:(?:sh|bash|python[\d.]*|node|ruby|perl) +)?(/[^\s;&|]+)`)

// readable returns the files that a definition lets commands read: those that it lists, and each program or script that it starts
// by an absolute path.
func readable(def spec.Definition) (paths []string) {
	home, _ := os.UserHomeDir()
	for _, path := range def.Readable {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(home, rest)
		}
		paths = append(paths, path)
	}
	for _, command := range def.Commands() {
		if started := startedFile.FindStringSubmatch(command); started != nil {
			if info, err := os.Stat(started[1]); err == nil && info.Mode().IsRegular() {
				paths = append(paths, started[1])
			}
		}
	}
	return paths
}
