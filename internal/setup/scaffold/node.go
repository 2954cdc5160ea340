package scaffold

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// nodeRoot returns the folder in which a package's dependencies are installed: its workspace's, or else its own.
func (f folder) nodeRoot() folder {
	for up := f; up.dir != "." && !f.has("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"); {
		if up.dir = path.Dir(up.dir); up.isNodeWorkspace() {
			return up
		}
	}
	return f
}

func (f folder) isNodeWorkspace() bool {
	return f.has("pnpm-workspace.yaml") || f.nodeManifest().Workspaces != nil
}

var (
	plainVersion = lazyregexp.MustCompile(`^[\w.-]+`)
	oldPnpmLock  = lazyregexp.MustCompile(`^lockfileVersion: '?([56])`)
)

// manager returns the command that runs pnpm or Yarn at the project's version, or else at the one given. npx comes with
// every Node, as corepack no longer does, and puts the program on PATH for scripts that call it again.
func (f folder) manager(name, version string) string {
	root := f.nodeRoot()
	if pinned, ok := strings.CutPrefix(root.nodeManifest().PackageManager, name+"@"); ok {
		version = pinned
	}
	version = plainVersion.FindString(version)
	if name == "pnpm" {
		if m := oldPnpmLock.FindStringSubmatch(root.text("pnpm-lock.yaml")); m != nil && version == "" {
			version = map[string]string{"5": "7", "6": "8"}[m[1]]
		}
		return "npx --yes pnpm@" + cmp.Or(version, "10")
	}
	// Yarn 1 starts the copy of a later one that a project keeps.
	if strings.HasPrefix(version, "1.") || strings.Contains(root.text(".yarnrc.yml"), "yarnPath") || version == "" && !root.hasNewYarn() {
		return "npx --yes yarn@1"
	}
	return "npx --yes --package @yarnpkg/cli-dist@" + cmp.Or(version, "4") + " yarn"
}

func (f folder) hasNewYarn() bool { return strings.Contains(f.text("yarn.lock"), "__metadata:") }

// withManagers makes a script fetch the pnpm or Yarn that it calls.
func (f folder) withManagers(script, pnpmVersion string) string {
	calls := callsIn(script)
	slices.SortFunc(calls, func(a, b call) int { return b.at - a.at })
	for _, c := range calls {
		if name := c.words[0]; name == "pnpm" || name == "yarn" {
			script = script[:c.at] + f.manager(name, when(name == "pnpm", pnpmVersion)) + script[c.at+len(name):]
		}
	}
	return script
}

func detectNode(f folder) Project {
	if !f.has("package.json") {
		return Project{}
	}
	root := f.nodeRoot()
	pinned := root.nodeManifest().PackageManager
	uses := func(manager string, locks ...string) bool {
		return strings.HasPrefix(pinned, manager+"@") || pinned == "" && root.has(locks...)
	}
	kind, install, test := "npm", "npm install --no-package-lock", "npm test"
	switch {
	case uses("pnpm", "pnpm-lock.yaml", "pnpm-workspace.yaml"):
		kind, install, test = "pnpm", "pnpm install"+when(root.has("pnpm-lock.yaml"), " --frozen-lockfile"), "pnpm test"
	case uses("yarn", "yarn.lock"):
		frozen := " --frozen-lockfile"
		if root.hasNewYarn() {
			frozen = " --immutable"
		}
		kind, install, test = "Yarn", "yarn install"+when(root.has("yarn.lock"), frozen), "yarn test"
	case uses("bun", "bun.lock", "bun.lockb"):
		kind, install, test = "Bun", "npx --yes bun install --frozen-lockfile", "npx --yes bun run test"
	case root.has("package-lock.json", "npm-shrinkwrap.json"):
		install = "npm ci"
	}
	p := Project{Kind: "Node (" + kind + ")", File: "package.json", Setup: []string{f.withManagers(install, "")}, setupDir: root.dir}
	if script := f.nodeManifest().Scripts["test"]; script != "" && !strings.Contains(script, "no test specified") {
		p.Verify = []string{f.withManagers(test, "")}
	}
	return p
}

// A nodeManifest is a package.json. One that does not parse counts as empty.
type nodeManifest struct {
	Name, PackageManager          string
	Scripts                       map[string]string
	Workspaces                    json.RawMessage
	Dependencies, DevDependencies map[string]string
}

func (f folder) nodeManifest() (m nodeManifest) {
	_ = json.Unmarshal([]byte(f.text("package.json")), &m)
	return m
}
