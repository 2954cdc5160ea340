package loop_test

import (
	"fmt"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

// A driver plays a tick's part, with a clock of its own and no I/O.
type driver struct {
	*loop.Draft
	commits int
}

var holder = loop.Holder{Host: "laptop", PID: 7}

func newDriver(def spec.Definition) *driver {
	d := &driver{Draft: loop.NewDraft(loop.Empty("fix"), time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC), "test")}
	d.Add(loop.Started{Run: 1, Definition: def.Resolved(), Base: d.commit("start")})
	return d
}

func (d *driver) commit(tree string) verdict.Commit {
	d.commits++
	return verdict.Commit{SHA: fmt.Sprintf("c%d", d.commits), Tree: tree}
}

// claim takes the lease, and reports whether any work was due.
func (d *driver) claim() bool {
	do, due := d.Next(d.Now).(loop.Do)
	if due {
		d.Add(d.Claim(do.Work, holder, d.Now))
	}
	return due
}

// settle gives up the lease, and concludes.
func (d *driver) settle(worked time.Duration) {
	d.Now = d.Now.Add(worked)
	d.Add(loop.Settled{Worked: spec.Duration(worked)})
	d.conclude()
}

// conclude records an ending that is due. Delivery is left to the caller.
func (d *driver) conclude() {
	switch step := d.Next(d.Now).(type) {
	case loop.End:
		d.Add(step.Ended)
	case loop.Hand:
		d.Add(step.Handed)
		d.conclude()
	}
}

func (d *driver) deliver() {
	d.Add(loop.Delivered{Branch: "topic", Commit: d.Head().SHA})
	d.conclude()
}

func (d *driver) move(tree string) {
	d.Add(loop.Moved{Base: d.commit("new base for " + tree), Commit: d.commit(tree)})
}

// set changes a limit.
func (d *driver) set(key, value string) (err error) {
	after := d.Def
	if after.Limits, err = after.Limits.With(key, value); err == nil {
		d.command(loop.Changed{By: "writer", Key: key, Before: d.Def, After: after})
	}
	return err
}

// redefine takes up a definition that has one more check.
func (d *driver) redefine(check string) {
	after := d.Def
	after.Verify = append([]spec.Check{{Run: check}}, after.Verify...)
	d.command(loop.Changed{By: "writer", Key: "definition", Before: d.Def, After: after.Resolved()})
}

func (d *driver) command(event loop.Payload) {
	d.Add(event)
	d.conclude()
}

func (d *driver) review(approved bool) {
	if event, applies := d.Review("writer", approved, ""); applies {
		d.Add(event)
	}
	d.conclude()
}
