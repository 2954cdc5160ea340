package git

import (
	"errors"
	"strings"
	"testing"
)

func TestMerge(t *testing.T) {
	// Each script starts on the branch ours, and theirs is at the same commit.
	const prelude = `git init -q -b ours .; seq 9 >file; mkdir dir; echo x >dir/inner
		commit() { git add -A; git commit -qm x; }
		edit() { sed "s/^$1/$2/" file >new; mv new file; commit; }
		commit; git branch theirs; `
	for _, c := range []struct{ name, script, path, want, conflict string }{
		{name: "a renamed file is edited", script: `git mv file moved; commit; git switch -q theirs; edit 2 two`, path: "moved", want: "1\ntwo\n3"},
		{name: "an edited file is renamed", script: `edit 2 two; git switch -q theirs; git mv file moved; commit`, path: "moved", want: "1\ntwo\n3"},
		{name: "a folder becomes a file", script: `edit 2 two; git switch -q theirs; rm -r dir; echo flat >dir; commit`, path: "dir", want: "flat"},
		{name: "there are two merge bases", path: "file", want: "1\nTWO\n3\n4\n5\n6\n7\nEIGHT", script: `edit 2 two; git branch first; git switch -q theirs; edit 8 eight
			git switch -q ours; git merge -q --no-edit theirs; edit two TWO; edit eight EIGHT; git switch -q theirs; git merge -q --no-edit first`},
		{name: "a file is stored against its attributes", path: "file", want: "two\r\n3\r\n4\r\nfive\r\n", script: `printf '%s\r\n' $(seq 9) >file; commit; git branch -f theirs
			edit 2 two; git switch -q theirs; edit 5 five; echo '* text filter=x' >.gitattributes; git add .gitattributes; git commit -qm x`},
		{name: "a merge driver is named", script: `echo '* merge=union' >.gitattributes; edit 2 two; git switch -q theirs; edit 2 deux`, conflict: "file"},
		{name: "an edited file is deleted", script: `edit 2 two; git switch -q theirs; rm file; commit`, conflict: "file deleted"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := rig{T: t, origin: t.TempDir()}
			r.sh(r.origin, prelude+c.script+"; git branch main ours")
			r = r.another()
			remote := r.Remote("file://"+r.origin, "made-up")
			theirs, err := remote.Tip(t.Context(), BranchRef("theirs"))
			r.must(err)
			_, err = remote.MergeBase(t.Context(), r.base, theirs)
			r.must(err)

			tree, err := r.Merge(t.Context(), r.base, theirs)
			if c.conflict != "" {
				if conflict, ok := errors.AsType[*ConflictError](err); !ok || !strings.Contains(conflict.Detail, c.conflict) {
					t.Errorf("got %v, want a conflict with %q", err, c.conflict)
				}
				return
			}
			r.must(err)
			text, err := r.ReadFile(tree, c.path, 100)
			if err != nil || !strings.Contains(string(text), c.want) {
				t.Errorf("%s holds %q (%v), want %q in it", c.path, text, err, c.want)
			}
		})
	}
}
