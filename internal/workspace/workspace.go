// Package workspace makes the checkouts in which agents and checks run, and runs `setup` in them.
package workspace

import (
	"context"
	"os"
	"slices"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/workspace/cache"
)

// These name the sandbox's boxes. Setup runs in the checks' box.
const (
	AgentBox   = "agent"
	CheckBox   = "check"
	JudgeBox   = "judge"
	InstallBox = "install"

	toolchainsBox = "toolchains"
)

// A Workspace gives each use a clean checkout and HOME, always at the same paths, because
// what setup builds often holds its own absolute path, as a Python environment does.
type Workspace struct {
	Site    *sandbox.Site
	Repo    *git.Repo
	Secrets secret.Set
	// Note shows a warning to whoever is watching.
	Note func(text string)
	// Install allows a named agent that is not on PATH to be installed.
	Install bool
	// Copies, if set, returns where else on this machine the files that match can be read.
	Copies func(ctx context.Context, match func(path string) bool) ([]string, error)
	// Folder, if set, is what Checkout copies.
	Folder *Folder
	// Services says that this is a job's container, whose neighbours are the job's service containers.
	Services bool

	// Cache, if set, keeps the trusted snapshot between processes. Repository tells it which repository this is.
	Cache      Cache
	Repository string
	// DefaultBranch is set on GitHub.
	DefaultBranch func(context.Context) (string, error)

	trusted     *snapshot
	trustedFor  string       // the parts of the definition that trusted depends on
	entry       *cache.Entry // the one that holds trusted
	renewed     bool         // trusted has changed enough to be worth an upload
	cacheFailed bool
	fromTrusted bool      // the checkout has nothing from another snapshot
	other       *snapshot // setup's result on any other commit, for this tick
	lastProject Project   // the one whose checkout is in place
	files       int       // how many the commit countedOn has
	countedOn   string

	learned         verdict.Hosts
	lineage         git.Lineage
	lineageOf       string
	knownRegistries registryCache
	warned          []string // the unset variables that Note has named
}

// A Project is a definition and the commit that its work began on.
type Project struct {
	Def  spec.Definition
	Base string
	// Branch is the base branch, or "" for the default one.
	Branch string
	// Hosts are those that earlier ticks of the run have learned.
	Hosts verdict.Hosts
	// Trusted, if set, is a commit other than Base whose commands may reach any host.
	Trusted string
	// Item is set in the run of a campaign's item. Agents and checks are told of it, and setup is not.
	Item string
	// AgentEnv holds NAME=value entries for every call of an agent.
	AgentEnv []string
	// Stage shows what is being done now.
	Stage func(text string)
}

// ItemEnv returns the variable that names the project's item, if it has one.
func (p Project) ItemEnv() []string {
	if p.Item == "" {
		return nil
	}
	return []string{"LOOPTICK_ITEM=" + p.Item}
}

// View returns the view of one of the project's commits, with nothing hidden.
func (p Project) View(commit string) git.View {
	return git.View{Start: p.Base, Commit: commit, Branch: p.Branch}
}

// Shell returns the means to run a project's commands in a box's checkout. untouched is the commit that is checked
// out, or "" if the checkout may hold more. If no agent wrote that commit, its commands may reach any host, and so show
// which ones the project needs.
func (w *Workspace) Shell(ctx context.Context, p Project, box *sandbox.Box, untouched string) (Shell, error) {
	sh := Shell{Box: box, Dir: w.Site.Work(), Env: w.Variables(p.Def.Env), Secrets: w.SecretsOf(p.Def), Scratch: w.Site.Root()}
	if w.Folder != nil {
		sh.Box = w.Folder.Runner
		return sh, nil
	}
	learn := untouched != "" && untouched == p.Trusted
	if untouched == p.Base && !learn {
		lineage, err := w.Lineage(ctx, p)
		if err != nil {
			return sh, err
		}
		learn = lineage.ByPeople
	}
	sh.Fence = w.fence(p, box, learn, nil)
	return sh, nil
}

// Variables returns NAME=value for those of names that are set.
func (w *Workspace) Variables(names []string) []string {
	var env []string
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		} else if !slices.Contains(w.warned, name) {
			w.warned = append(w.warned, name)
			w.Note("warning: env lists " + name + ", which is not set or holds the GitHub token, so it is not passed on")
		}
	}
	return env
}

// SecretsOf adds the values that a definition passes on, which may be secrets
// whatever their names.
func (w *Workspace) SecretsOf(def spec.Definition) secret.Set {
	secrets := w.Secrets
	names := slices.Clone(def.Env)
	for _, a := range def.Agents() {
		names = append(names, a.Env...)
	}
	for _, name := range names {
		secrets = secrets.Passed(name, os.Getenv(name))
	}
	return secrets
}

// Clean makes outside text fit for the log.
func (w *Workspace) Clean(text string) string { return output.Cut(w.Secrets.Redact(text), 2000) }

// MaxPaths is how many paths of a diff, or of the rules that it breaks, a log names.
const MaxPaths = 20

// Summarize counts the lines of a diff, and names its first few paths.
func (w *Workspace) Summarize(stats []git.Stat) verdict.Changes {
	c := verdict.Changes{Files: len(stats)}
	for _, stat := range stats {
		c.Added, c.Removed = c.Added+stat.Added, c.Removed+stat.Removed
		if len(c.Paths) < MaxPaths {
			c.Paths = append(c.Paths, output.Cut(w.Secrets.Redact(stat.Path), 200))
		}
	}
	return c
}
