package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/view"
)

// Work is what the agent's job hands over. The agent may have taken that job
// over, so this is read as its own word.
type Work struct {
	Ticket string         `json:"ticket"`
	Report loop.Executed  `json:"report"`
	Answer Answer         `json:"answer,omitzero"` // in place of a report, if the agent was consulted
	Fault  *verdict.Fault `json:"fault,omitempty"`
	// Edits turn the run's base into the attempt. They are plain files, so that
	// git never parses an object that the agent could have made.
	Edits []Edit `json:"edits,omitempty"`
	Blobs Blobs  `json:"blobs,omitempty"` // the pictures
	// Refused are the rules that the attempt broke. It then has no Edits: it may
	// hold a secret, and whoever can read the repository can read an artifact.
	Refused []verdict.Breach `json:"refused,omitempty"`
}

// An Edit sets a path or, with no mode, removes it.
type Edit struct {
	Path []byte `json:"path"` // not a string, as it need not be UTF-8
	Mode string `json:"mode,omitempty"`
	Data []byte `json:"data,omitempty"` // of a submodule, its commit's id
	LFS  []byte `json:"lfs,omitempty"`  // the content, where Data points to Git LFS
}

// The bounds on a Work, beside those on pictures.
const (
	maxEdits = 20_000
	maxSaid  = 1000
	maxName  = 200
)

var objectID = lazyregexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

// pack adds to work the content of the commit and the pictures that it reports.
func (b *Bench) pack(ctx context.Context, s loop.State, work *Work) (err error) {
	if len(work.Refused) > 0 {
		return nil
	}
	changes, err := b.Repo.Diff(ctx, s.Base.SHA, work.Report.Commit.SHA)
	if err != nil {
		return err
	}
	if len(changes) > maxEdits {
		work.Refused = []verdict.Breach{{Path: ".", Rule: fmt.Sprintf("has over %d changed files; have git ignore what is built or downloaded", maxEdits)}}
		return nil
	}
	for _, c := range changes {
		edit := Edit{Path: []byte(c.Path), Mode: c.New.Mode, Data: []byte(c.New.SHA)}
		if c.New.IsBlob() {
			if edit.Data, err = b.Repo.ReadBlob(c.New.SHA, math.MaxInt64); err != nil {
				return err
			}
			if edit.LFS, err = b.Repo.ReadLFS(c.New.SHA); err != nil {
				return err
			}
		}
		work.Edits = append(work.Edits, edit)
	}
	work.Blobs, err = b.export(work.Report)
	return err
}

func (b *Bench) breaches(ctx context.Context, s loop.State, commit verdict.Commit) ([]verdict.Breach, error) {
	if commit == s.Head() {
		return nil, nil
	}
	g, err := b.guardOf(ctx, s)
	if err != nil {
		return nil, err
	}
	return g.Breaches(ctx, commit.SHA)
}

// unpack makes an attempt of its own from the agent's job's word, and returns the
// rules that it breaks. Its Spend is valid with a fault that is not errLost.
func (b *Bench) unpack(ctx context.Context, s loop.State, read func() (Work, error)) (done loop.Executed, refused []verdict.Breach, err error) {
	work, err := read()
	if err == nil {
		err = errors.Join(sameTicket(work.Ticket, s.Here()), plausible(work.Report.Spend))
	}
	if err != nil {
		return done, nil, b.lost("execute", err)
	}
	secrets, said := b.secretsOf(s.Def), work.Report
	clean := func(text string, limit int) string { return output.Cut(secrets.Redact(text), limit) }
	done = s.Attempting()
	done.Summary, done.Blocked, done.TimedOut = clean(said.Summary, maxSaid), clean(said.Blocked, maxSaid), said.TimedOut
	for _, left := range said.LeftOut[:min(len(said.LeftOut), maxPaths)] {
		done.LeftOut = append(done.LeftOut, verdict.Breach{Path: clean(left.Path, maxName), Rule: clean(left.Rule, maxName)})
	}
	done.Spend = charged(s, s.Executor(), said.Spend)

	switch {
	case work.Fault != nil:
		return done, nil, b.told(s, *work.Fault)
	case len(work.Refused) > 0:
		// The attempt is only ever discarded, so its own account of it can do no harm.
		if !objectID.MatchString(said.Commit.SHA) || !objectID.MatchString(said.Commit.Tree) {
			return done, nil, b.lost("execute", errors.New("it names no commit"))
		}
		c := said.Changes
		done.Commit, done.Changes = said.Commit, verdict.Changes{Files: max(c.Files, 0), Added: max(c.Added, 0), Removed: max(c.Removed, 0)}
		for _, path := range c.Paths[:min(len(c.Paths), maxPaths)] {
			done.Changes.Paths = append(done.Changes.Paths, clean(path, maxName))
		}
		for _, breach := range work.Refused[:min(len(work.Refused), maxPaths)] {
			refused = append(refused, verdict.Breach{Path: clean(breach.Path, maxName), Rule: clean(breach.Rule, maxName)})
		}
		return done, refused, nil
	}

	done.Pictures = said.Pictures
	tree, err := b.rebuild(ctx, s, work)
	if err == nil {
		err = b.admitPictures(ctx, s.Def, work)
	}
	if err != nil {
		return done, nil, b.lost("execute", err)
	}
	if done.Commit = s.Head(); tree == s.Head().Tree {
		return done, nil, nil
	}
	done.Commit.Tree = tree
	if done.Commit.SHA, err = b.Repo.Commit(ctx, tree, view.CommitMessage(s, done.Attempt), s.Base.SHA); err != nil {
		return done, nil, err
	}
	from, err := b.startingPoint(ctx, s)
	if err != nil {
		return done, nil, err
	}
	if done.Changes, err = b.changes(ctx, from.SHA, done.Commit.SHA); err != nil {
		return done, nil, err
	}
	refused, err = b.breaches(ctx, s, done.Commit)
	return done, refused, err
}

// charged leaves it to the definition to say what a call of unknown cost is charged.
func charged(s loop.State, a spec.Agent, said verdict.Spend) verdict.Spend {
	if said.Assumed > 0 {
		return s.AssumedSpend(said.Tokens)
	}
	if said.Unknown > 0 {
		return s.SpendOf(a, nil, said.Tokens)
	}
	return s.SpendOf(a, &said.Reported, said.Tokens)
}

// told returns a fault that the agent's job tells of.
func (b *Bench) told(s loop.State, fault verdict.Fault) error {
	fault.Message = output.Cut(b.secretsOf(s.Def).Redact(fault.Message), 2*maxSaid)
	return faultError{fault}
}

// unpackAnswer is unpack for an agent that was consulted.
func (b *Bench) unpackAnswer(s loop.State, read func() (Work, error)) (Answer, error) {
	work, err := read()
	if err == nil {
		err = errors.Join(sameTicket(work.Ticket, s.Here()), plausible(work.Answer.Spend))
	}
	if err != nil {
		return Answer{}, b.lost("execute", err)
	}
	if work.Answer.Spend = charged(s, s.Consultant(s.Lease.Work), work.Answer.Spend); work.Fault != nil {
		return work.Answer, b.told(s, *work.Fault)
	}
	return work.Answer, nil
}

// rebuild returns the tree that the edits make of the run's base.
func (b *Bench) rebuild(ctx context.Context, s loop.State, work Work) (_ string, err error) {
	if len(work.Edits) > maxEdits {
		return "", fmt.Errorf("it changes over %d files", maxEdits)
	}
	changes, contents := make([]git.Change, len(work.Edits)), make([][]byte, len(work.Edits))
	for i, edit := range work.Edits {
		contents[i] = edit.Data
	}
	blobs, err := b.Repo.WriteBlobs(ctx, contents...)
	if err != nil {
		return "", err
	}
	for i, edit := range work.Edits {
		entry := git.Entry{Mode: edit.Mode}
		switch {
		case len(edit.Path) == 0, bytes.IndexByte(edit.Path, 0) >= 0:
			err = errors.New("it has a path that git cannot store")
		case edit.Mode == git.ModeFile, edit.Mode == git.ModeExecutable, edit.Mode == git.ModeLink:
			if entry.SHA = blobs[i]; len(edit.LFS) > 0 {
				err = b.Repo.WriteLFS(ctx, edit.LFS)
			}
		case edit.Mode == git.ModeSubmodule && objectID.Match(edit.Data):
			entry.SHA = string(edit.Data)
		case edit.Mode != "":
			err = errors.New("it has an entry that is no file, link or submodule")
		}
		if err != nil {
			return "", err
		}
		changes[i] = git.Change{Path: string(edit.Path), New: entry}
	}
	// git leaves out a path such as .git/config or ../x, which shows here too.
	tree, err := b.Repo.Apply(ctx, s.Base.Tree, changes)
	if err == nil && tree != work.Report.Commit.Tree {
		err = errors.New("its files do not make the tree that it names")
	}
	return tree, err
}

// admitPictures holds the work's pictures to the bounds of those taken here, and stores them.
func (b *Bench) admitPictures(ctx context.Context, def spec.Definition, work Work) error {
	pictures := work.Report.Pictures
	wanted := slices.ContainsFunc(def.Verify, func(c spec.Check) bool { return len(c.Images) > 0 })
	if len(pictures) > maxPictures || len(pictures) > 0 && !wanted {
		return errors.New("it has more pictures than a judge may be shown")
	}
	for _, p := range pictures {
		data := work.Blobs[p.Blob]
		_, secret := b.Secrets.Find(p.Name + string(data))
		named := fs.ValidPath(p.Name) && p.Name != "." && len(p.Name) <= unix.PathMax && !unsafeInName.MatchString(p.Name)
		if secret || !named || len(data) > maxPicture || !slices.Contains(pictureTypes, http.DetectContentType(data)) {
			return errors.New("it has a picture whose name, size or content is not allowed")
		}
	}
	return b.admit(ctx, work.Report, work.Blobs)
}
