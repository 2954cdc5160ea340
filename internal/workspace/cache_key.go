package workspace

import (
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/sandbox"
)

// commonTools are the programs that may have a hand in setup without being named.
var commonTools = strings.Fields("go node npm yarn pnpm python python3 uv poetry ruby bundle java mvn gradle cargo rustc php composer dotnet cc make")

// setupOf describes the parts of a definition that a trusted snapshot depends on.
func setupOf(p Project) string {
	return fmt.Sprintf("%q %q %q %t", p.Def.Setup, p.Def.Env, p.Def.Readable, hasQuietCheck(p))
}

// keyOf identifies all that setup's result depends on, apart from the repository's files.
func (w *Workspace) keyOf(p Project) string {
	tools := slices.Clone(commonTools)
	for _, command := range p.Def.Setup {
		if words := strings.Fields(command); len(words) > 0 && !strings.Contains(words[0], "/") {
			tools = append(tools, words[0])
		}
	}
	// Anyone may see the key, and a token may differ in every job.
	env := w.Variables(p.Def.Env)
	for i, entry := range env {
		if _, found := w.SecretsOf(p.Def).Find(entry); found {
			env[i], _, _ = strings.Cut(entry, "=")
		}
	}
	for _, file := range readable(p.Def) {
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			env = append(env, fmt.Sprint(file, info.Size(), info.ModTime().UnixNano()))
		}
	}
	return w.key("setup", []string{setupOf(p)}, env, sandbox.Toolchains(tools), []string{w.Repository})
}

func (w *Workspace) key(kind string, facts ...[]string) string {
	const format = 1
	system, _ := os.ReadFile("/etc/os-release") // Other systems have none.
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s %s %q %q %t %q", format, runtime.GOOS, runtime.GOARCH, system, w.Site.Root(), w.Site.Fenced(), facts))
	return fmt.Sprintf("%s-%x", kind, sum[:12])
}
