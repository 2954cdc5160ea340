package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/verify"
	"github.com/looptick/looptick/internal/view"
)

// A piece is an item's work, as the difference between two commits.
type piece struct {
	loop.Entry
	from, to string
	message  string
}

// gather adds to c the campaign's batch, put together on the head of the branch that it is for.
func (e *Engine) gather(ctx context.Context, c *store.Change) error {
	pieces, hosts, err := e.piecesOf(ctx, c)
	if err != nil {
		return err
	}
	var tip string
	if c.Origin.Target != "" {
		tip, err = e.Store.Resolve(ctx, c.Origin.Target)
	} else if len(pieces) == 0 && e.clone != nil && e.clone.HasAncestor(ctx, c.Base.SHA) {
		tip, err = e.clone.Head(ctx) // A person has just given a command here. At other times HEAD may be on any branch.
	}
	if err != nil {
		return err
	}
	base, err := e.Store.Commit(ctx, cmp.Or(tip, c.Base.SHA))
	if err != nil {
		return err
	}
	// Items' writes often win the race against this one. Merging again each time would only lose it again.
	gathered, err := e.gatheredBatches.once(fmt.Sprint(base, pieces), func() (loop.Gathered, error) { return e.stack(ctx, base, pieces, hosts) })
	if err == nil {
		c.Add(gathered)
	}
	return err
}

// stack makes one commit of each piece, on top of base. It leaves out those that do not fit, or change nothing.
func (e *Engine) stack(ctx context.Context, base verdict.Commit, pieces []piece, hosts verdict.Hosts) (gathered loop.Gathered, err error) {
	gathered.Base = base
	head := base
	for _, p := range pieces {
		tree := head.Tree
		if p.Misfit == "" {
			tree, err = e.Store.Repo.Replay(ctx, p.from, p.to, head.SHA)
		}
		if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
			p.Misfit, err = "It conflicted with newer commits:\n"+e.Workspace.Clean(conflict.Detail), nil
		} else if err != nil {
			return gathered, err
		}
		if p.Misfit != "" || tree == head.Tree {
			gathered.LeftOut = append(gathered.LeftOut, loop.Entry{Item: p.Item, Child: p.Child, Misfit: p.Misfit})
			continue
		}
		sha, err := e.Store.Repo.Commit(ctx, tree, p.message, head.SHA)
		if err != nil {
			return gathered, err
		}
		head = verdict.Commit{SHA: sha, Tree: tree}
		p.Commit, gathered.Hosts = head, hosts
		gathered.Entries = append(gathered.Entries, p.Entry)
	}
	return gathered, nil
}

// piecesOf returns the work that the batch has and that which joins it, and the hosts that its checks have reached.
// It restores their commits, so that the caller can read them.
func (e *Engine) piecesOf(ctx context.Context, c *store.Change) (pieces []piece, hosts verdict.Hosts, err error) {
	if b := c.Campaign.Batch; b != nil {
		if err := e.Store.Restore(ctx, c.State); err != nil {
			return nil, nil, err
		}
		from := b.Base.SHA
		for _, entry := range b.Entries {
			child, err := c.Related(c.AddressOf(entry.Child))
			if err != nil {
				return nil, nil, err
			}
			pieces, from = append(pieces, piece{entry, from, entry.Commit.SHA, view.DeliveryMessage(child.State)}), entry.Commit.SHA
		}
		hosts = b.Hosts
	}
	for _, record := range c.ToGather() {
		child, err := c.Related(c.AddressOf(record.Number))
		if err == nil {
			err = e.Store.Restore(ctx, child.State)
		}
		if err != nil {
			return nil, nil, err
		}
		entry := loop.Entry{Item: record.Item, Child: record.Number, Subject: view.PullTitle(child.State), Grade: child.BestVerdict().Grade(), Unjudged: child.Unjudged()}
		if evidence := child.BestVerdict().Evidence; evidence != nil {
			entry.ChangesTests = len(evidence.Allowed) > 0
		}
		pieces, hosts = append(pieces, piece{entry, child.Base.SHA, child.Head().SHA, view.DeliveryMessage(child.State)}), hosts.Plus(child.LearnedHosts())
	}
	return pieces, hosts, nil
}

// verifyCampaign does the work under a campaign's lease: it verifies the batch, or else runs the command that lists the items.
func (e *Engine) verifyCampaign(ctx context.Context, s loop.State) (verdict.Verdict, error) {
	r := verify.Request{Project: e.project(s), Commit: s.Base.SHA, Upstream: s.Origin.Upstream}
	b := s.Campaign.Batch
	if b == nil {
		return e.Verifier.List(ctx, r)
	}
	var commits []verify.ItemCommit
	for _, entry := range b.Entries {
		commits = append(commits, verify.ItemCommit{Item: entry.Item.Name, Commit: entry.Commit.SHA})
	}
	r.Hosts = r.Hosts.Plus(b.Hosts)
	return e.Verifier.Together(ctx, r, commits)
}

// deliverBatch adds to c a new branch with the verified batch, or else the event that says why not.
func (e *Engine) deliverBatch(ctx context.Context, c *store.Change) error {
	if len(c.Campaign.Batch.Entries) == 0 {
		c.Add(loop.BatchDelivered{})
		return nil
	}
	pieces, _, err := e.piecesOf(ctx, c)
	if err != nil {
		return err
	}
	commits := make([]content, len(pieces))
	for i, p := range pieces {
		commits[i] = content{p.Commit.Tree, p.message}
	}
	made, err := e.authored(ctx, c.State, []string{c.Campaign.Batch.Base.SHA}, commits...)
	if err != nil {
		return err
	}
	branches, err := e.Store.Refs.Branches(ctx)
	if err != nil {
		return err
	}
	names := store.BatchBranches(c.State, made.SHA)
	i := slices.IndexFunc(names, func(name string) bool { return branches[name] == "" && branches.Allow(name) })
	if i < 0 {
		c.Add(e.noFreeBranch(names))
		return nil
	}
	delivered := loop.BatchDelivered{Branch: names[i], Commit: made.SHA}
	if made.Author == ghapi.WorkflowBot {
		delivered.Hold = e.holdOnCI(c.State, delivered.Branch)
	}
	c.MoveBranch(delivered.Branch, "", made.SHA)
	c.Add(delivered)
	return nil
}
