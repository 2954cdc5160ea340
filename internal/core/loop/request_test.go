package loop_test

import (
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
)

func TestARequestIsStartedOnce(t *testing.T) {
	d := loop.NewDraft(loop.Empty("deps"), time.Now(), "n")
	def := spec.Blank().WithGoal("Tidy up.")
	def.Agent.Use = spec.Claude
	d.Add(loop.Requested{Run: 1}, loop.CommentPosted{ID: 7})
	if !d.Due(d.Now) || d.Resting() || d.Waiting(d.Now).For != loop.ForRunner {
		t.Errorf("a request's next step is %#v", d.Next(d.Now))
	}
	if d.Add(loop.Started{Run: 1, Definition: def}); d.Err() != nil || d.Sticky.ID != 7 || d.Next(d.Now) != (loop.Do{Work: loop.Verify}) {
		t.Errorf("once started it has the comment %d, and goes on to %#v: %v", d.Sticky.ID, d.Next(d.Now), d.Err())
	}
	if d.Add(loop.Started{Run: 1, Definition: def}); d.Err() == nil {
		t.Error("a run was started twice")
	}
}
