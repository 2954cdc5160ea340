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
func (e *Engine) gather(ctx context.Context, c *store.Change) (err error) {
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
	var gathered loop.Gathered
	if err == nil {
		gathered.Base, err = e.Store.Commit(ctx, cmp.Or(tip, c.Base.SHA))
	}
	if err != nil {
		return err
	}
	// Items' writes often come in between. Doing the merges again each time would lose to them again.
	key := fmt.Sprint(gathered.Base, pieces)
	if earlier, ok := e.made.Load(key); ok {
		c.Add(earlier.(loop.Gathered))
		return nil
	}
	head := gathered.Base
	for _, p := range pieces {
		tree := head.Tree
		if p.Misfit == "" {
			tree, err = e.Store.Repo.Replay(ctx, p.from, p.to, head.SHA)
		}
		if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
			p.Misfit, err = "It conflicted with newer commits:\n"+e.Workspace.Clean(conflict.Detail), nil
		} else if err != nil {
			return err
		}
		if p.Misfit != "" || tree == head.Tree {
			gathered.LeftOut = append(gathered.LeftOut, loop.Entry{Item: p.Item, Child: p.Child, Misfit: p.Misfit})
			continue
		}
		sha, err := e.Store.Repo.Commit(ctx, tree, p.message, head.SHA)
		if err != nil {
			return err
		}
		head = verdict.Commit{SHA: sha, Tree: tree}
		p.Commit, gathered.Hosts = head, hosts
		gathered.Entries = append(gathered.Entries, p.Entry)
	}
	e.made.Store(key, gathered)
	c.Add(gathered)
	return nil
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

// deliverBatch adds to c a new branch with the verified batch.
func (e *Engine) deliverBatch(ctx context.Context, c *store.Change) error {
	if len(c.Campaign.Batch.Entries) == 0 {
		c.Add(loop.BatchDelivered{})
		return nil
	}
	pieces, _, err := e.piecesOf(ctx, c)
	if err != nil {
		return err
	}
	made, err := e.authoredBatch(ctx, c.State, pieces)
	if err != nil {
		return err
	}
	branches, err := e.Store.Refs.Branches(ctx)
	names := store.BatchBranches(c.State, made.SHA)
	i := slices.IndexFunc(names, func(name string) bool { return branches[name] == "" && branches.Allow(name) })
	if i < 0 || err != nil {
		return errors.Join(err, fmt.Errorf("the branch %s is in the way; rename or delete it", names[0]))
	}
	delivered := loop.BatchDelivered{Branch: names[i], Commit: made.SHA}
	if made.Author == ghapi.WorkflowBot {
		delivered.Hold = e.holdOnCI(c.State, delivered.Branch)
	}
	c.MoveBranch(delivered.Branch, "", made.SHA)
	c.Add(delivered)
	return nil
}

// authoredBatch returns the last of a batch's commits, made again with a real author if that can be had.
func (e *Engine) authoredBatch(ctx context.Context, s loop.State, pieces []piece) (made ghapi.Commit, err error) {
	b := s.Campaign.Batch
	remote, onGitHub := e.Store.Refs.(*git.Remote)
	if earlier, ok := e.made.Load(b.Head().SHA); ok {
		return earlier.(ghapi.Commit), nil
	}
	made.SHA = b.Base.SHA
	if !onGitHub || e.clone != nil || e.GitHub == nil {
		for _, p := range pieces {
			if made, err = e.authored(ctx, s, p.Commit.Tree, p.message, made.SHA); err != nil {
				return made, err
			}
		}
		return made, nil
	}
	// GitHub has the trees from the batch's own ref, so no twin need be pushed.
	credit := e.credit(ctx, s)
	for _, p := range pieces {
		if err == nil {
			made, err = e.GitHub.CreateCommit(ctx, p.Commit.Tree, p.message+credit, []string{made.SHA})
		}
	}
	if err == nil {
		err = e.fetchMade(ctx, remote, made, b.Head())
	}
	if err != nil {
		e.Observer.Note("warning: the commits are by looptick, and are not signed: " + e.Workspace.Clean(err.Error()))
		made = ghapi.Commit{SHA: b.Head().SHA}
	}
	e.made.Store(b.Head().SHA, made)
	return made, nil
}

// takeNextItem claims the first work of an item that c has just started, so that this process carries on with it.
func (e *Engine) takeNextItem(c *store.Change) (*loop.Draft, error) {
	if err := c.SyncChildren(); err != nil {
		return nil, err
	}
	item := c.NewItem()
	if item != nil {
		item.Add(item.Claim(loop.Verify, e.Holder, c.Now))
		return item, item.Err()
	}
	return nil, nil
}
