package guard

import (
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/secret"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFileMayKeepItsSecretsAndGainNone(t *testing.T) {
	const a, b, c = "made-up-5d41402a", "made-up-b4b2a76b", "made-up-9719d911"
	ctx, dir := t.Context(), filepath.Join(t.TempDir(), "clone")
	must(t, git.Create(ctx, dir, fstest.MapFS{"config": {Data: []byte(a + " " + b)}}, "Start"))
	clone, err := git.FindClone(ctx, dir)
	must(t, err)
	base, err := clone.Head(ctx)
	must(t, err)
	repo, err := git.NewRepo(ctx, filepath.Join(t.TempDir(), "git"), clone)
	must(t, err)
	defer func() { must(t, repo.Close()) }()
	g, err := New(ctx, repo, spec.Definition{}, base, secret.Set{}.With("A", a).With("B", b).With("C", c))
	must(t, err)

	for text, refused := range map[string]bool{a + " and " + b: false, a: false, b: false, c: true, a + " " + b + " " + c: true} {
		commit, err := repo.Write(ctx, base, "Work", []git.File{{Path: "config", Data: []byte(text)}})
		must(t, err)
		f, err := g.Inspect(ctx, commit)
		must(t, err)
		if len(f.Breaches) > 0 != refused {
			t.Errorf("%q has the breaches %v", text, f.Breaches)
		}
	}
}

func TestAWorkflowsStepsComeInOneOrder(t *testing.T) {
	want, workflow := []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}, "jobs:\n"
	for _, name := range want {
		workflow += "  " + name + ": {steps: [{run: " + name + "}]}\n"
	}
	var got []string
	for _, step := range stepsOf([]byte(workflow)) {
		got = append(got, step.Script)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAStepRunsInTheNearestWorkingDirectory(t *testing.T) {
	var got []string
	for _, step := range stepsOf([]byte(`
defaults: {run: {working-directory: all}}
jobs:
  a:
    steps: [{run: make}]
  b:
    defaults: {run: {working-directory: job}}
    steps:
      - run: make
      - {run: make, working-directory: step}
      - {run: make, working-directory: "${{ github.workspace }}/top"}
`)) {
		got = append(got, step.Dir)
	}
	if want := []string{"all", "job", "step", "./top"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
