package store

import (
	"errors"

	"github.com/looptick/looptick/internal/core/loop"
)

// A relative is a parent or a child that is written in the same update as the change's own run.
type relative struct {
	before Run
	*loop.Draft
}

// Related returns a parent or a child of the change's run, with what the change has added to it.
func (c *Change) Related(at loop.Address) (*loop.Draft, error) {
	for _, r := range c.kin {
		if r.ID == at.ID {
			return r.Draft, nil
		}
	}
	run, err := c.Snapshot.Run(at)
	if err != nil {
		return nil, err
	}
	c.kin = append(c.kin, relative{run, loop.NewDraft(run.State, c.Now, newNonce())})
	return c.kin[len(c.kin)-1].Draft, nil
}

// SyncChildren adds the events that the change implies for its run's parent or children. Every update ends with it, so
// that their logs cannot disagree.
func (c *Change) SyncChildren() error {
	if len(c.New) == 0 {
		return nil
	}
	parent, children := c.Draft, c.Working()
	if c.IsChild() {
		var err error
		if parent, err = c.Related(c.Root()); err != nil {
			return err
		}
		loop.SyncChild(parent, c.Draft)
		children = nil
	}
	for _, record := range children {
		if err := c.syncChild(parent, record); err != nil {
			return err
		}
	}
	// A campaign starts an item in the write that frees a worker, so that no tick of its own is needed for that.
	for next, starts := parent.NextItem(); starts && parent.Err() == nil; next, starts = parent.NextItem() {
		parent.Add(next)
		if err := c.syncChild(parent, parent.Children.List[len(parent.Children.List)-1]); err != nil {
			return err
		}
	}
	return errors.Join(parent.Err(), c.Err())
}

func (c *Change) syncChild(parent *loop.Draft, record loop.Child) error {
	child, err := c.Related(parent.AddressOf(record.Number))
	if err != nil {
		return err
	}
	loop.SyncChild(parent, child)
	return child.Err()
}

// NewItem returns the run of an item that the change has started, or nil.
func (c *Change) NewItem() *loop.Draft {
	for _, r := range c.kin {
		if r.before.Seq == 0 && r.IsItem() {
			return r.Draft
		}
	}
	return nil
}
