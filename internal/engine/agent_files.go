package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/treecopy"
	"github.com/looptick/looptick/internal/verify/check"
)

// maxDiff is how much of an attempt's diff is kept for later ones.
const maxDiff = 256 << 10

// keepDiff stores what an attempt changed, apart from hidden files, and returns the blob's id.
func (e *Engine) keepDiff(ctx context.Context, s loop.State, from, to string) (id string, err error) {
	if len(s.Def.Hide) > 0 {
		changes, err := e.Repo.Diff(ctx, from, to)
		if err != nil {
			return "", err
		}
		visible := slices.DeleteFunc(changes, func(c git.Change) bool { return s.Def.Hide.Match(c.Path) })
		if to, err = e.Repo.Apply(ctx, from, visible); err != nil {
			return "", err
		}
	}
	diff, whole, err := e.Repo.TextPatch(ctx, from, to, maxDiff)
	if err != nil {
		return "", err
	}
	if !whole {
		// Half a line could be half a secret, which nothing would recognise.
		diff = diff[:strings.LastIndexByte(diff, '\n')+1] + fmt.Sprintf("[… cut at %d KB …]\n", maxDiff>>10)
	}
	return e.storeDiff(ctx, s, diff)
}

// storeDiff stores nothing of a diff that holds a secret, as the secret may be there in another form too.
func (e *Engine) storeDiff(ctx context.Context, s loop.State, diff string) (id string, err error) {
	secrets := e.Workspace.SecretsOf(s.Def)
	if _, found := secrets.Find(diff); found || diff == "" || len(diff) > 2*maxDiff {
		return "", nil
	}
	return e.Repo.WriteBlob(ctx, []byte(secrets.Redact(diff)))
}

// writeAgentFiles fills dir with a folder for each verified commit, and reports whether it wrote any file.
// s must be the state as the agent may see it.
func (e *Engine) writeAgentFiles(s loop.State, dir string) (bool, error) {
	files := map[string][]byte{}
	// blob returns nil for a file that is no longer kept.
	blob := func(id string) []byte {
		if id == "" {
			return nil
		}
		data, _ := e.Repo.ReadBlob(id, 2*check.MaxLog)
		return data
	}
	addOutputs := func(folder string, v *verdict.Verdict) {
		if v == nil {
			return
		}
		if v.Setup != nil {
			files[folder+"/setup.log"] = []byte(v.Setup.Output)
		}
		for i, r := range v.Results {
			text := blob(r.Log)
			if text == nil {
				text = []byte(r.Output)
			}
			if len(text) > 0 {
				files[fmt.Sprintf("%s/check-%d-%s.log", folder, i+1, fileName(r.Name))] = text
			}
		}
	}
	addOutputs("start", s.Baseline)
	for _, t := range s.Trials {
		folder := "attempt-" + strconv.Itoa(t.Attempt)
		if t.Seed {
			folder = "parent"
		} else if t.Child != 0 {
			folder = "child-" + strconv.Itoa(t.Child)
		}
		if diff := blob(t.Diff); diff != nil {
			files[folder+"/change.diff"] = diff
		}
		addOutputs(folder, t.Verdict)
	}

	err := errors.Join(treecopy.Remove(dir), os.Mkdir(dir, 0o755))
	for name, data := range files {
		if file := filepath.Join(dir, name); err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o444))
		}
	}
	return len(files) > 0, err
}

var notInFileName = lazyregexp.MustCompile(`[^A-Za-z0-9]+`)

// fileName returns the first words of a check's name.
func fileName(name string) string {
	name = notInFileName.ReplaceAllString(name, "-")
	return strings.Trim(name[:min(len(name), 30)], "-")
}
