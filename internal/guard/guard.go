// Package guard decides what an attempt's diff may touch.
package guard

import (
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/loop"
	"github.com/looptick/looptick/internal/output"
	"github.com/looptick/looptick/internal/secret"
)

const (
	// maxBreaches is as many as feedback can use.
	maxBreaches = 10
	// maxGrowth keeps a run's work under the size of file that GitHub accepts.
	maxGrowth = 50 << 20
)

// Objects reads git objects.
type Objects interface {
	Open(name string, use func(git.Object) error) error
}

// Inspect returns the rules that changes break.
func Inspect(objects Objects, changes []git.Change, secrets secret.Set) ([]loop.Breach, error) {
	var breaches []loop.Breach
	in := inspector{objects: objects, secrets: secrets}
	for _, c := range changes {
		rule, err := in.rule(c)
		if err != nil {
			return nil, err
		}
		if rule != "" {
			breaches = append(breaches, loop.Breach{Path: output.Cut(secrets.Redact(c.Path), 200), Rule: rule})
		}
		if len(breaches) == maxBreaches || in.size > maxGrowth {
			break
		}
	}
	return breaches, nil
}

type inspector struct {
	objects Objects
	secrets secret.Set
	size    int64 // of the changed files so far
}

func (in *inspector) rule(c git.Change) (string, error) {
	if top, _, _ := strings.Cut(c.Path, "/"); strings.EqualFold(top, ".github") {
		return "is protected: only people change the rules", nil
	}
	if !c.New.IsBlob() {
		return "", nil
	}
	if _, found := in.secrets.Find(c.Path); found && !c.Old.Exists() {
		return "has a secret in its name", nil
	}
	name, size, err := in.scan(c.New)
	if in.size += size; in.size > maxGrowth {
		return fmt.Sprintf("takes the change past %d MB; have git ignore what is built or downloaded", maxGrowth>>20), err
	}
	if name == "" || err != nil {
		return "", err
	}
	// A commit cannot be redacted, so it is not stored at all.
	if before, _, err := in.scan(c.Old); before == name || err != nil {
		return "", err
	}
	return "holds the value of a secret; read it from the environment instead", nil
}

// scan returns the name of a secret that a file holds, and the file's size.
func (in *inspector) scan(e git.Entry) (name string, size int64, err error) {
	if !e.IsBlob() {
		return "", 0, nil
	}
	err = in.objects.Open(e.SHA, func(o git.Object) error {
		size = o.Size
		name, _, err = in.secrets.FindIn(o)
		return err
	})
	return name, size, err
}
