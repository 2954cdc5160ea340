package workspace

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/gateway"
	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/sys/workflow"
)

// unsaveable returns the values that no saved file may hold, and whether a project's commands are given any. They are
// more than a commit may not hold, since a false alarm costs only time: all that `env` passes but words, paths and what
// a workflow spells out.
func (w *Workspace) unsaveable(p Project) (secrets secret.Set, some bool) {
	names := slices.Clone(p.Def.Env)
	for _, name := range gateway.Variables {
		if !w.fences(p) && strings.Contains(os.Getenv(name), "@") { // Outside the fence, commands get a proxy's password.
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return secrets, false
	}
	var public []byte
	files, _ := w.Repo.ReadDir(p.Base, workflow.Dir) // Whatever cannot be read makes nothing public.
	for _, file := range files {
		text, _ := w.Repo.ReadFile(p.Base, path.Join(workflow.Dir, file), spec.MaxSize)
		public = append(public, text...)
	}
	for _, name := range names {
		value := os.Getenv(name)
		_, known := w.SecretsOf(p.Def).Find(value)
		word := !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLower(r) })
		if (known || !word && !filepath.IsAbs(value)) && !bytes.Contains(public, []byte(value)) {
			secrets, some = secrets.With(name, value), true
		}
	}
	return secrets, some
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
