package git

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// A rig is a private repository that has fetched one commit.
type rig struct {
	*testing.T
	*Repo
	origin, base string
}

func newRig(t *testing.T) rig {
	t.Parallel()
	r := rig{T: t, origin: t.TempDir()}
	r.must(Create(t.Context(), r.origin, fstest.MapFS{
		"file":       {Data: []byte("1\n2\n3\n4\n5\n6\n7\n8\n9\n")},
		"dir/inner":  {Data: []byte("inner\n")},
		".gitignore": {Data: []byte("*.log\n")},
	}, "Start"))
	return r.another()
}

// another returns a second repository that has only the base.
func (r rig) another() rig {
	var err error
	r.Repo, err = NewRepo(r.Context(), filepath.Join(r.TempDir(), "git"), nil)
	r.must(err)
	r.Cleanup(func() { r.must(r.Close()) })
	remote := r.Remote("file://"+r.origin, "made-up")
	r.base, err = remote.Tip(r.Context(), BranchRef("main"))
	r.must(errors.Join(err, remote.Fetch(r.Context(), r.base)))
	return r
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) sh(dir, script string) string {
	r.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, plainRunner().env
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (r rig) checkout(commit string) string {
	r.Helper()
	dir := filepath.Join(r.TempDir(), "work")
	r.must(r.Checkout(r.Context(), dir, View{Start: r.base, Commit: commit}))
	return dir
}

// change returns a commit of what a script does to the base.
func (r rig) change(script string) string {
	r.Helper()
	dir := r.checkout(r.base)
	index, err := r.Index(r.Context(), dir, View{Start: r.base, Commit: r.base})
	r.must(err)
	r.sh(dir, script)
	changes, _, err := index.Changes(r.Context(), 1<<20)
	r.must(err)
	tree, err := r.TreeOf(r.base)
	r.must(err)
	tree, err = r.Apply(r.Context(), tree, changes)
	r.must(err)
	commit, err := r.Commit(r.Context(), tree, "Change", r.base)
	r.must(err)
	return commit
}

// changed lists the paths that differ from the base, each with its new mode.
func (r rig) changed(to string) string {
	r.Helper()
	changes, err := r.Diff(r.Context(), r.base, to)
	r.must(err)
	var list []string
	for _, c := range changes {
		list = append(list, c.Path+"="+c.New.Mode)
	}
	return strings.Join(list, " ")
}

const nest = "nest() { git init -q $1; touch $1/code; git -C $1 add .; git -C $1 commit -qm x; }; "

func TestChangesAndSwitch(t *testing.T) {
	for name, test := range map[string]struct{ script, want string }{
		"ignored file":         {"touch a.log; git add -f a.log", ""},
		"newly ignored":        {"echo file >>.gitignore; echo x >file", ".gitignore=100644 file=100644"},
		"excluded in .git":     {"echo new >.git/info/exclude; touch new", "new=100644"},
		"hidden from index":    {"git update-index --assume-unchanged file; chmod +x file", "file=100755"},
		"all deleted":          {"rm -rf .git .gitignore file dir", ".gitignore= dir/inner= file="},
		"file to folder":       {"rm file; mkdir file; touch file/x", "file= file/x=100644"},
		"folder to file":       {"rm -r dir; touch dir", "dir=100644 dir/inner="},
		"folder to link":       {"mv dir real; ln -s real dir", "dir=120000 dir/inner= real/inner=100644"},
		"nested twice":         {nest + "nest a; nest a/b", "a/b/code=100644 a/code=100644"},
		"folder to repository": {nest + "nest dir", "dir/code=100644"},
		"file to repository":   {nest + "rm file; nest file", "file= file/code=100644"},
		"file to pipe":         {"rm file; mkfifo file", "file="},
		"name git refuses":     {"touch git~1 new", "new=100644"},
		"same size and time":   {"cp -p dir/inner ../old; echo INNER >dir/inner; touch -r ../old dir/inner", "dir/inner=100644"},
		"unreadable":           {"echo x >file; chmod 0 file", "file=100644"},
		"line ends":            {`echo '* text eol=crlf' >.gitattributes`, ".gitattributes=100644"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			commit := r.change(test.script)
			if got := r.changed(commit); got != test.want {
				t.Fatalf("got %q, want %q", got, test.want)
			}

			// Switch gives what a fresh checkout gives, and keeps what setup made.
			const describe = "find . -name .git -prune -o -print | sort; git status --porcelain; git rev-parse HEAD"
			dir := r.checkout(r.base)
			r.sh(dir, "touch built.log")
			_, err := r.Switch(t.Context(), dir, r.base, View{Start: r.base, Commit: commit})
			r.must(err)
			if got, want := r.sh(dir, "rm built.log; "+describe), r.sh(r.checkout(commit), describe); got != want {
				t.Errorf("Switch gave\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestReplay(t *testing.T) {
	r := newRig(t)
	edit := func(from, to string) string { return "sed s/" + from + "/" + to + "/ file >new; mv new file; " }
	work := r.change(edit("2", "two") + `printf '\0\1' >binary; chmod +x dir/inner`)

	tree, err := r.Replay(t.Context(), r.base, work, r.change(edit("4", "four")))
	r.must(err)
	text, err := r.ReadFile(tree, "file", 100)
	r.must(err)
	if got := r.changed(tree); got != "binary=100644 dir/inner=100755 file=100644" || !strings.Contains(string(text), "two\n3\nfour") {
		t.Errorf("got %s, and the file holds %q", got, text)
	}
	if tree, err := r.Replay(t.Context(), r.base, work, work); err != nil || r.changed(tree) != r.changed(work) {
		t.Errorf("onto the same change: %s, %v", tree, err)
	}
	if tree, err := r.Replay(t.Context(), r.base, r.base, work); err != nil || r.changed(tree) != r.changed(work) {
		t.Errorf("no change: %s, %v", tree, err)
	}
	tree, err = r.Replay(t.Context(), r.base, work, r.change("mv file renamed"))
	if text, _ := r.ReadFile(tree, "renamed", 100); err != nil || !strings.Contains(string(text), "two") {
		t.Errorf("onto a rename: %q, %v", text, err)
	}
	for _, script := range []string{edit("2", "deux"), "rm file", "echo other >binary", "mkdir binary; touch binary/x"} {
		_, err := r.Replay(t.Context(), r.base, work, r.change(script))
		if _, ok := errors.AsType[*ConflictError](err); !ok {
			t.Errorf("onto %q: got %v, want a conflict", script, err)
		}
	}
}

func TestWrapCarriesACommit(t *testing.T) {
	r := newRig(t)
	for _, script := range []string{"mkdir -p .github/workflows; echo x >.github/workflows/ci.yml", "rm file", "true"} {
		commit := r.change(script)
		wrapped, err := r.Wrap(t.Context(), r.base, commit)
		r.must(err)
		if names, _ := r.ReadDir(wrapped, ""); len(names) != 1 || r.Has(wrapped+"^") {
			t.Errorf("the wrapper has a parent, or more than a bundle: %v", names)
		}
		r.must(r.Remote("file://"+r.origin, "").Update(t.Context(), []RefUpdate{{Ref: "refs/looptick/a/1", New: wrapped, Force: true}}))

		other := r.another()
		r.must(other.Remote("file://"+r.origin, "").Fetch(t.Context(), wrapped))
		r.must(other.Unwrap(t.Context(), wrapped))
		if got, want := other.changed(commit), r.changed(commit); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
