package git

import (
	"errors"
	"testing"
)

func (r rig) worktree() (string, *Worktree) {
	r.Helper()
	dir := r.checkout(r.base)
	w, err := r.Record(dir, r.base, r.base)
	if errors.Is(err, ErrUnfit) {
		r.Skip("checkouts are not used again on this file system")
	}
	r.must(err)
	return dir, w
}

// likeNew compares all that a command could find in dir with a fresh checkout.
func (r rig) likeNew(dir, commit string) {
	r.Helper()
	const describe = `export GIT_OPTIONAL_LOCKS=0
		find . -path ./.git/objects -prune -o -type d -printf '%p %m\n' -o -printf '%p %y %m %n %l\n' | sort
		grep -r --exclude-dir=objects --exclude=index '' . | sort
		git status --porcelain --ignored; git ls-files --stage; git fsck --no-dangling; git log --format=%H`
	if got, want := r.sh(dir, describe), r.sh(r.checkout(commit), describe); got != want {
		r.Errorf("the checkout has\n%s\nwant\n%s", got, want)
	}
}

func TestWorktreeKeepsNothingThatWasTouched(t *testing.T) {
	const forge = "cp -p dir/inner ../old; echo INNER >dir/inner; touch -r ../old dir/inner"
	for name, test := range map[string]struct{ script, want string }{
		"same size and time":    {forge, "dir/inner=100644"},
		"and a new file":        {forge + "; touch new", "dir/inner=100644 new=100644"},
		"in a closed folder":    {forge + "; chmod 700 dir", "dir/inner=100644"},
		"through a hard link":   {"ln dir/inner ../link; echo INNER >../link", "dir/inner=100644"},
		"a link kept for later": {"ln file ../link", ""},
		"swapped":               {"mv file x; mv dir/inner file; mv x dir/inner", "dir/inner=100644 file=100644"},
		"folder moved away":     {"mv dir ..; ln -s ../dir dir", "dir=120000 dir/inner="},
		"emptied":               {"rm dir/inner", "dir/inner="},
		"modes":                 {"chmod 600 file; chmod +x dir/inner", "dir/inner=100755"},
		"build output":          {"mkdir -p out/deep; touch out/deep/a.log dir/b.log", ""},
		"git directory":         {"echo x >file; git add file; git tag t; git config core.fsmonitor x; mkdir .git/hooks; echo >.git/shallow", "file=100644"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			dir, w := r.worktree()
			// The second time, the files are those that Reset wrote.
			for range 2 {
				r.sh(dir, "rm -rf ../link ../dir; "+test.script)
				if tree, err := w.Snapshot(t.Context(), dir); err != nil || r.changed(tree) != test.want {
					t.Errorf("got %q, %v, want %q", r.changed(tree), err, test.want)
				}
				r.must(w.Reset(dir, r.base, r.base))
				r.likeNew(dir, r.base)
			}
		})
	}
}

func TestWorktreeRefusesWhatItCannotMend(t *testing.T) {
	for _, script := range []string{"chmod u+w .git/objects/pack/*", "chmod 700 .", "mv ../work ../moved; ln -s moved ../work"} {
		t.Run(script, func(t *testing.T) {
			r := newRig(t)
			dir, w := r.worktree()
			if r.sh(dir, script); !errors.Is(w.Reset(dir, r.base, r.base), ErrUnfit) {
				t.Error("the checkout was used again")
			}
		})
	}
}
