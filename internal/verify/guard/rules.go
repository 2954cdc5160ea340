package guard

import (
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/secret"
)

// MaxChange keeps a run's work below GitHub's limit on the size of a file.
const MaxChange = 50 << 20

// Protected paths are matched without regard to case, because some file systems ignore it.
var (
	alwaysProtected = spec.Globs{".github"}
	neverAllowed    = spec.Globs{spec.Dir}
	// The agent cannot write to these folders, so a link into them cannot depend on a file that it made.
	systemFolders = spec.Globs{"usr", "bin", "sbin", "lib", "etc", "dev/null"}
)

var tooLarge = fmt.Sprintf("takes the change past %d MB; have git ignore what is built or downloaded", MaxChange>>20)

// TooLarge returns the breach for a change that was too large to store.
func (g *Guard) TooLarge(file string) verdict.Breach { return g.breach(file, tooLarge) }

// breaches returns the rules that changes break.
func (g *Guard) breaches(changes []git.Change) ([]verdict.Breach, error) {
	var breaches []verdict.Breach
	var growth int64
	for _, c := range changes {
		rule := PathRule(g.def, c.Path)
		if rule == "" && c.New.IsBlob() {
			var err error
			if rule, err = g.contentRule(c, &growth); err != nil {
				return nil, err
			}
		}
		if rule != "" {
			breaches = append(breaches, g.breach(c.Path, rule))
		}
		if len(breaches) == maxNamed || growth > MaxChange {
			break
		}
	}
	return breaches, nil
}

// PathRule returns the rule that keeps the agent from changing a file, or "".
func PathRule(def spec.Definition, file string) string {
	switch lower := strings.ToLower(file); {
	case def.Hide.Match(file):
		return "is hidden from the agent, and may not change (hide)"
	case neverAllowed.Match(lower), alwaysProtected.Match(lower) && !def.Allow.Match(file):
		return "is protected: only people change the rules"
	case def.Allow.Match(file):
		return ""
	case def.Protect.Match(file):
		return "is protected, and may not change (protect)"
	case len(def.Only) > 0 && !def.Only.Match(file):
		return "is outside the paths that may change (only)"
	default:
		return ""
	}
}

// contentRule returns the rule that a change's content breaks, if any, and adds the file's size to growth.
func (g *Guard) contentRule(c git.Change, growth *int64) (string, error) {
	if _, found := g.secrets.Find(c.Path); found && !c.Old.Exists() {
		return "has a secret in its name", nil
	}
	name, size, err := g.scan(c.New, g.secrets)
	if *growth += size; *growth > MaxChange || err != nil {
		return tooLarge, err
	}
	// A commit cannot be redacted, so one that adds a secret is refused.
	if name != "" {
		if gained, err := g.gainsSecret(c); gained || err != nil {
			return "holds the value of a secret; read it from the environment instead", err
		}
	}
	if c.New.Mode == git.ModeLink {
		target, err := g.repo.ReadBlob(c.New.SHA, 4096)
		if leadsOut(c.Path, string(target)) || err != nil {
			return "is a link to something that is not in the commit", err
		}
	}
	return "", nil
}

func leadsOut(link, target string) bool {
	if path.IsAbs(target) {
		return !systemFolders.Match(path.Clean(target)[1:])
	}
	to := path.Join(path.Dir(link), target)
	return !filepath.IsLocal(to) || spec.Globs{".git"}.Match(to)
}

// gainsSecret reports whether a file holds a secret that it did not hold at the start.
func (g *Guard) gainsSecret(c git.Change) (bool, error) {
	others := g.secrets
	for {
		held, _, err := g.scan(c.Old, others)
		if err != nil {
			return false, err
		}
		if held == "" {
			gained, _, err := g.scan(c.New, others)
			return gained != "", err
		}
		others = others.Without(held)
	}
}

// scan returns the name of one of the secrets that a file holds, and the file's size.
func (g *Guard) scan(e git.Entry, secrets secret.Set) (name string, size int64, err error) {
	if !e.IsBlob() {
		return "", 0, nil
	}
	err = g.repo.OpenContent(e.SHA, func(o git.Object) error {
		size = o.Size
		name, _, err = secrets.FindIn(io.LimitReader(o, MaxChange))
		return err
	})
	return name, size, err
}
