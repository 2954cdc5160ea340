package command

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/secret"
)

const madeUpKey = "made-up-key-0123456789"

// A rig is a git repository in which comment 10 has started the loop "fix".
type rig struct {
	*testing.T
	svc     Service
	started loop.Started
}

func newRig(t *testing.T) rig {
	t.Parallel()
	r, dir := rig{T: t}, t.TempDir()
	r.must(git.Create(t.Context(), dir, fstest.MapFS{"file": {Data: []byte("one\n")}}, "Start"))
	clone, err := git.FindClone(t.Context(), dir)
	r.must(err)
	repo, err := git.NewRepo(t.Context(), filepath.Join(t.TempDir(), "git"), clone)
	r.must(err)
	t.Cleanup(func() { r.must(repo.Close()) })
	r.svc = Service{Store: &store.Store{Repo: repo, Refs: clone}, Secrets: secret.Set{}.With("KEY", madeUpKey)}
	sha, err := r.svc.Store.Resolve(t.Context(), "main")
	r.must(err)
	r.started.Base, err = r.svc.Store.Commit(t.Context(), sha)
	r.must(err)
	def := spec.Blank()
	def.Goal, def.Agent.Run, def.Verify = "Fix it with "+madeUpKey, "true", []spec.Check{{Run: "true"}}
	r.started.Definition, r.started.Origin = def, loop.Origin{By: "ann", Comment: 10}
	_, err = r.svc.Start(t.Context(), "fix", r.started)
	r.must(err)
	r.started.Origin.Comment = 0
	return r
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) load(run int) loop.State {
	r.Helper()
	loaded, err := r.svc.Store.Load(r.Context(), loop.Address{ID: "fix", Run: run})
	r.must(err)
	return loaded.State
}

func (r rig) apply(verb Verb, text string, comment int64) (loop.State, error) {
	return r.svc.Apply(r.Context(), verb, Input{
		Run: r.load(0), By: Sender{Name: "bob", Comment: comment, Written: time.Now()}, Text: text,
		Restart: func() (loop.State, error) { return r.svc.Retry(r.Context(), "fix", r.started) },
	})
}

func TestVerbsChangeARun(t *testing.T) {
	r := newRig(t)
	for _, step := range []struct {
		verb Verb
		text string
		done func(loop.State) bool
	}{
		{Pause, "", func(s loop.State) bool { return s.PausedBy == "bob" }},
		{Resume, "", func(s loop.State) bool { return s.PausedBy == "" }},
		{Set, "limits.attempts=17", func(s loop.State) bool { return s.Def.Limits.Attempts == 17 }},
		{Retry, "", func(s loop.State) bool { return s.Run == 2 && r.load(1).Phase() == loop.Cancelled }},
		{Cancel, "", func(s loop.State) bool { return s.Phase() == loop.Cancelled }},
	} {
		if _, err := r.apply(step.verb, step.text, 0); err != nil || !step.done(r.load(0)) {
			t.Fatalf("%s %s had no effect: %v", step.verb, step.text, err)
		}
	}
}

func TestARefusalChangesNothing(t *testing.T) {
	r := newRig(t)
	before := r.load(0).Seq
	for _, tt := range []struct {
		verb    Verb
		text    string
		comment int64
		want    string
	}{
		{Approve, "", 0, "not waiting for a review"},
		{Reject, " ", 0, "needs a reason"},
		{ForcePass, "", 0, "needs a reason"},
		{Resume, "", 0, "not paused"},
		{Council, "", 0, "only for an escalated run"},
		{Continue, "", 0, "only an escalated run"},
		{Continue, "404 is the problem", 0, "from 1 to 100"},
		{Set, "cost", 0, "a limit and its value"},
		{Plan, strings.Repeat("a", maxReason+1), 0, "over the limit"},
		{Cancel, "", 9, "written before"},
		{Retry, "", 9, "written before"},
	} {
		_, err := r.apply(tt.verb, tt.text, tt.comment)
		if refusal, _ := errors.AsType[Refusal](err); !strings.Contains(string(refusal), tt.want) {
			t.Errorf("%s gave %v, want a refusal with %q", tt.verb, err, tt.want)
		}
	}
	if s := r.load(0); s.Seq != before || s.Run != 1 {
		t.Errorf("%s has %d events, and had %d", s.Name(), s.Seq, before)
	}
}

func TestACommentIsAppliedOnce(t *testing.T) {
	r := newRig(t)
	_, err := r.apply(Pause, "", 11)
	r.must(err)
	_, err = r.apply(Resume, "", 12)
	r.must(err)
	if _, err := r.apply(Pause, "", 11); !errors.Is(err, ErrDuplicateComment) || r.load(0).PausedBy != "" {
		t.Errorf("the repeated comment gave %v", err)
	}
}

func TestALiveRunIsNotReplacedByAccident(t *testing.T) {
	r := newRig(t)
	if _, err := r.svc.Start(t.Context(), "fix", r.started); !errors.Is(err, ErrLive) {
		t.Errorf("a second start gave %v", err)
	}
	r.started.Definition.Context = []string{"missing"}
	if _, err := r.apply(Retry, "", 0); err == nil || !r.load(1).Live() {
		t.Errorf("a retry that cannot start gave %v, and left the run %s", err, r.load(1).Phase())
	}
}

func TestSecretsStayOutOfTheLog(t *testing.T) {
	r := newRig(t)
	if goal := r.load(0).Def.Goal; strings.Contains(goal, madeUpKey) {
		t.Errorf("the stored goal is %q", goal)
	}
	r.started.Definition.Agent.Run = "agent --key " + madeUpKey
	if _, err := r.svc.Start(t.Context(), "other", r.started); err == nil || !strings.Contains(err.Error(), "the value of KEY") {
		t.Errorf("a definition with a secret gave %v", err)
	}
}

func TestEveryVerbHasItsHelp(t *testing.T) {
	for _, s := range Verbs {
		if len(s.Forms) == 0 || s.Apply != nil && (s.Usage == "" || s.Summary == "") || s.Verb.TakesText() && s.TextName == "" {
			t.Errorf("the row of %s is incomplete", s.Verb)
		}
	}
	if last := Verbs[len(Verbs)-1]; last.Effect == "" {
		t.Errorf("%s has no Effect, and no later row to share", last.Verb)
	}
}
