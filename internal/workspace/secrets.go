package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/looptick/looptick/internal/sys/secret"
)

// unsaveable returns the values that no saved file may hold, or nil if a project's commands are given none. They are
// more than a commit may not hold, since a false alarm costs only time: all that `env` passes but words and paths.
func (w *Workspace) unsaveable(p Project) *secret.Set {
	if len(p.Def.Env) == 0 && w.fences(p) { // Outside the fence, commands get a proxy's password.
		return nil
	}
	secrets := w.SecretsOf(p.Def)
	for _, name := range p.Def.Env {
		if value := os.Getenv(name); !filepath.IsAbs(value) && strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLower(r) }) {
			secrets = secrets.With(name, value)
		}
	}
	return &secrets
}

func holdsSecret(file string, link bool, secrets secret.Set) (bool, error) {
	if _, found := secrets.Find(file); found {
		return true, nil
	}
	if link {
		target, err := os.Readlink(file)
		_, found := secrets.Find(target)
		return found, err
	}
	f, err := os.Open(file)
	if err != nil {
		return false, err
	}
	defer func() { _ = f.Close() }()
	_, found, err := secrets.FindIn(f)
	return found, err
}
