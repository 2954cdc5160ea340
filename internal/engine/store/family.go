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
	if c.IsChild() {
		parent, err := c.Related(c.Root())
		if err != nil {
			return err
		}
		loop.SyncChild(parent, c.Draft)
		return errors.Join(parent.Err(), c.Err())
	}
	for _, record := range c.Working() {
		child, err := c.Related(c.AddressOf(record.Number))
		if err != nil {
			return err
		}
		if loop.SyncChild(c.Draft, child); child.Err() != nil {
			return child.Err()
		}
	}
	return c.Err()
}
