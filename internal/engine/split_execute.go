package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/view"
	"github.com/looptick/looptick/internal/workspace"
)

// An ExecuteArtifact is what the agent's job hands over. The agent may have taken that job
// over, so nothing in it is trusted.
type ExecuteArtifact struct {
	Ticket string         `json:"ticket"`
	Report loop.Executed  `json:"report"`
	Answer Answer         `json:"answer,omitzero"` // in place of a report, if the agent was consulted
	Fault  *verdict.Fault `json:"fault,omitempty"`
	// Edits turn the run's base into the attempt. They are plain files, so that git never parses an object that the
	// agent could have made.
	Edits []Edit `json:"edits,omitempty"`
	Blobs Blobs  `json:"blobs,omitempty"` // the pictures
	// Diff is the content of the report's Diff, which is only ever shown to a later agent.
	Diff []byte `json:"diff,omitempty"`
	// Refused are the rules that the attempt broke. It then has no Edits: it may
	// hold a secret, and whoever can read the repository can read an artifact.
	Refused []verdict.Breach `json:"refused,omitempty"`
}

// An Edit sets a path or, with no mode, removes it.
type Edit struct {
	Path []byte `json:"path"` // bytes, because a path need not be UTF-8
	Mode string `json:"mode,omitempty"`
	Data []byte `json:"data,omitempty"` // for a submodule, its commit's id
	LFS  []byte `json:"lfs,omitempty"`  // the content, where Data points to Git LFS
}

// These bound an ExecuteArtifact, beside those on pictures.
const (
	maxEdits = 20_000
	maxText  = 1000
	maxName  = 200
)

var objectID = lazyregexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

// pack adds to work the content of the commit and the pictures that it reports.
func (e *Engine) pack(ctx context.Context, s loop.State, work *ExecuteArtifact) (err error) {
	if id := work.Report.Diff; id != "" {
		if work.Diff, err = e.Repo.ReadBlob(id, math.MaxInt64); err != nil {
			return err
		}
	}
	if len(work.Refused) > 0 {
		return nil
	}
	changes, err := e.Repo.Diff(ctx, s.Base.SHA, work.Report.Commit.SHA)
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
			if edit.Data, err = e.Repo.ReadBlob(c.New.SHA, math.MaxInt64); err != nil {
				return err
			}
			if edit.LFS, err = e.Repo.ReadLFS(c.New.SHA); err != nil {
				return err
			}
		}
		work.Edits = append(work.Edits, edit)
	}
	work.Blobs, err = e.readBlobs(work.Report)
	return err
}

func (e *Engine) breaches(ctx context.Context, s loop.State, commit verdict.Commit) ([]verdict.Breach, error) {
	if commit == s.Head() {
		return nil, nil
	}
	g, err := e.Verifier.Guard(ctx, e.project(s))
	if err != nil {
		return nil, err
	}
	return g.Breaches(ctx, commit.SHA)
}

// unpack builds the attempt's commit anew from the execute job's artifact, and returns the
// rules that it breaks. Its Spend is valid with a fault that is not errLost.
func (e *Engine) unpack(ctx context.Context, s loop.State, read func() (ExecuteArtifact, error)) (done loop.Executed, refused []verdict.Breach, err error) {
	work, err := read()
	if err == nil {
		err = errors.Join(sameTicket(work.Ticket, s.Here()), checkSpend(work.Report.Spend))
	}
	if err != nil {
		return done, nil, e.lost("execute", err)
	}
	secrets, said := e.Workspace.SecretsOf(s.Def), work.Report
	clean := func(text string, limit int) string { return output.Cut(secrets.Redact(text), limit) }
	done = s.Attempting()
	done.Summary, done.Blocked, done.TimedOut, done.Capped = clean(said.Summary, maxText), clean(said.Blocked, maxText), said.TimedOut, said.Capped
	for _, left := range said.LeftOut[:min(len(said.LeftOut), workspace.MaxPaths)] {
		done.LeftOut = append(done.LeftOut, verdict.Breach{Path: clean(left.Path, maxName), Rule: clean(left.Rule, maxName)})
	}
	done.Description = said.Description.Cleaned(secrets.Redact)
	for _, a := range said.Answers[:min(len(said.Answers), maxName)] {
		done.Answers = append(done.Answers, loop.ThreadAnswer{Thread: a.Thread, Changed: a.Changed, Text: clean(a.Text, maxText)})
	}
	done.BlockedHosts = done.BlockedHosts.Plus(said.BlockedHosts).Few()
	done.Spend = charged(s, s.Executor(), said.Spend)
	if done.Diff, err = e.storeDiff(ctx, s, string(work.Diff)); err != nil {
		return done, nil, err
	}

	switch {
	case work.Fault != nil:
		return done, nil, e.reportedFault(s, *work.Fault)
	case len(work.Refused) > 0:
		// The attempt is only ever discarded, so its own account of it can do no harm.
		if !objectID.MatchString(said.Commit.SHA) || !objectID.MatchString(said.Commit.Tree) {
			return done, nil, e.lost("execute", errors.New("it names no commit"))
		}
		c := said.Changes
		done.Commit, done.Changes = said.Commit, verdict.Changes{Files: max(c.Files, 0), Added: max(c.Added, 0), Removed: max(c.Removed, 0)}
		for _, path := range c.Paths[:min(len(c.Paths), workspace.MaxPaths)] {
			done.Changes.Paths = append(done.Changes.Paths, clean(path, maxName))
		}
		for _, breach := range work.Refused[:min(len(work.Refused), workspace.MaxPaths)] {
			refused = append(refused, verdict.Breach{Path: clean(breach.Path, maxName), Rule: clean(breach.Rule, maxName)})
		}
		return done, refused, nil
	}

	done.Pictures = said.Pictures
	tree, err := e.rebuild(ctx, s, work)
	if err == nil {
		err = e.storePictures(ctx, s.Def, work)
	}
	if err != nil {
		return done, nil, e.lost("execute", err)
	}
	if done.Commit = s.Head(); tree == s.Head().Tree {
		return done, nil, nil
	}
	done.Commit.Tree = tree
	if done.Commit.SHA, err = e.Repo.Commit(ctx, tree, view.CommitMessage(s, done.Attempt), s.Base.SHA); err != nil {
		return done, nil, err
	}
	from, err := e.startingPoint(ctx, s)
	if err != nil {
		return done, nil, err
	}
	if done.Changes, err = e.changes(ctx, from.SHA, done.Commit.SHA); err != nil {
		return done, nil, err
	}
	refused, err = e.breaches(ctx, s, done.Commit)
	return done, refused, err
}

// charged returns a call's spend. The definition, and not the artifact, says what an unknown cost is charged.
func charged(s loop.State, a spec.Agent, said verdict.Spend) verdict.Spend {
	switch {
	case said.Assumed > 0, said.Unknown > 0 && a.Named():
		said.Unknown, said.Assumed = 1, s.UnknownCost()
	case said.Unknown > 0:
		said.Unknown = 1
	}
	return said.Plus(verdict.Spend{})
}

// reportedFault returns a fault from the execute job's artifact, with its text redacted and cut.
func (e *Engine) reportedFault(s loop.State, fault verdict.Fault) error {
	fault.Message = output.Cut(e.Workspace.SecretsOf(s.Def).Redact(fault.Message), 2*maxText)
	return fault
}

// unpackAnswer is unpack for an agent that was consulted.
func (e *Engine) unpackAnswer(s loop.State, read func() (ExecuteArtifact, error)) (Answer, error) {
	work, err := read()
	if err == nil {
		err = errors.Join(sameTicket(work.Ticket, s.Here()), checkSpend(work.Answer.Spend))
	}
	if err != nil {
		return Answer{}, e.lost("execute", err)
	}
	if work.Answer.Spend = charged(s, s.Consultant(s.Lease.Work), work.Answer.Spend); work.Fault != nil {
		return work.Answer, e.reportedFault(s, *work.Fault)
	}
	return work.Answer, nil
}

// rebuild returns the tree that the edits make of the run's base.
func (e *Engine) rebuild(ctx context.Context, s loop.State, work ExecuteArtifact) (_ string, err error) {
	if len(work.Edits) > maxEdits {
		return "", fmt.Errorf("it changes over %d files", maxEdits)
	}
	changes, contents := make([]git.Change, len(work.Edits)), make([][]byte, len(work.Edits))
	for i, edit := range work.Edits {
		contents[i] = edit.Data
	}
	blobs, err := e.Repo.WriteBlobs(ctx, contents...)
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
				err = e.Repo.WriteLFS(ctx, edit.LFS)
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
	// Git leaves out a path such as .git/config or ../x, and the tree then differs too.
	tree, err := e.Repo.Apply(ctx, s.Base.Tree, changes)
	if err == nil && tree != work.Report.Commit.Tree {
		err = errors.New("its files do not make the tree that it names")
	}
	return tree, err
}

// storePictures checks the artifact's pictures against the bounds on local ones, and stores them.
func (e *Engine) storePictures(ctx context.Context, def spec.Definition, work ExecuteArtifact) error {
	pictures := work.Report.Pictures
	wanted := slices.ContainsFunc(def.Verify, func(c spec.Check) bool { return len(c.Images) > 0 })
	if len(pictures) > workspace.MaxPictures || len(pictures) > 0 && !wanted {
		return errors.New("it has more pictures than a judge may be shown")
	}
	for _, p := range pictures {
		if !e.Workspace.IsPicture(p.Name, work.Blobs[p.Blob]) {
			return errors.New("it has a picture whose name, size or content is not allowed")
		}
	}
	return e.storeBlobs(ctx, work.Report, work.Blobs)
}
