package git

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

var seeds = flag.Int("seeds", 12, "how many random repositories TestChangesAreWhatGitAdds tries")

// An editor writes shell commands that make random edits. Few names make them collide often.
type editor struct{ *rand.Rand }

func (e editor) pick(choices ...string) string { return choices[e.IntN(len(choices))] }

func (e editor) path() string {
	return "'./" + e.pick("", "", "a/", "a/b/", "out/", "sp ace/") + e.pick("a", "b", "x.txt", "y.bat", "z.log", "id.c", "é*") + "'"
}

func (e editor) rules(choices ...string) string {
	return fmt.Sprintf(`printf '%%s\n' '%s' '%s'`, e.pick(choices...), e.pick(choices...))
}

func (e editor) ignoreRules() string {
	return e.rules("*.log", "out/", "!z.log", "/a", "b", "a/b/*", "!x.txt", "#")
}

func (e editor) edits(n int) string {
	// Each edit makes room for itself, and may still fail, as git's copy of it then does too.
	script := "set +e; umask " + e.pick("022", "002", "077", "000") + `
		room() { mkdir -p "${1%/*}" || { rm -f "${1%/*}" a; mkdir -p "${1%/*}"; }; rm -rf "$1"; }
	`
	for range n {
		p, dir := e.path(), e.pick(".", "a", "a/b")
		script += e.pick(
			fmt.Sprintf(`room %s; printf '%s' >%[1]s`, p, e.pick(`one\n`, `two\n`, `one\r\ntwo\r\n`, `mixed\r\nends\n`, `\0bin\r\n`, `$Id: old $\n`, "")),
			fmt.Sprintf(`room %s; echo %d >%[1]s`, p, e.IntN(9)),
			fmt.Sprintf(`[ -f %s ] && [ ! -L %[1]s ] && printf 'more\r\n' >>%[1]s`, p),
			fmt.Sprintf("[ -f %s ] && chmod %s %[1]s", p, e.pick("755", "644", "600", "700", "664", "654")),
			fmt.Sprintf("chmod %s %s", e.pick("700", "775", "2755"), dir),
			fmt.Sprintf("room %s; ln -s %s %[1]s", p, e.pick("x.txt", "out", "nowhere")),
			fmt.Sprintf("rm -rf %s", p),
			fmt.Sprintf("mv %s %s", p, e.path()),
			fmt.Sprintf("%s >%s/.gitignore", e.ignoreRules(), dir),
			fmt.Sprintf("%s >%s/.gitattributes", e.rules("* text=auto", "*.bat text eol=crlf", "*.txt text", "*.txt -text", "*.c ident", "b filter=other", "* eol=lf"), dir),
		) + "\n"
	}
	return script + "true"
}

// The same edits are made in our checkout and in a plain clone, where `git add -A` stores them.
func TestChangesAreWhatGitAdds(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			e, r := editor{rand.New(rand.NewPCG(uint64(seed), 0))}, rig{T: t, origin: t.TempDir()}
			exclude, edits, theirs := "mkdir -p .git/info; "+e.ignoreRules()+" >.git/info/exclude", e.edits(12), t.TempDir()
			r.sh(r.origin, "git init -q -b main; "+e.edits(25)+"; set -e; git add -A; git commit -q --allow-empty -m Start; "+exclude)
			r.sh(theirs, "git clone -q "+r.origin+" .; "+exclude+"; "+edits)
			want := strings.TrimSpace(r.sh(theirs, "git read-tree HEAD; git add -A 2>/dev/null; git write-tree"))

			r = r.inClone()
			got, err := r.TreeOf(r.change(edits))
			if r.must(err); got != want {
				t.Errorf("after\n%s\nwe store\n%sand git\n%s", edits, r.sh(r.origin, "git ls-tree -r "+got), r.sh(theirs, "git ls-tree -r "+want))
			}
		})
	}
}

// inClone returns a repository that shares the objects of the clone at r.origin.
func (r rig) inClone() rig {
	clone, err := FindClone(r.Context(), r.origin)
	r.must(err)
	r.base, err = clone.Head(r.Context())
	r.must(errors.Join(err, clone.Fetch(r.Context(), r.base)))
	r.Repo, err = NewRepo(r.Context(), filepath.Join(r.TempDir(), "git"), clone)
	r.must(err)
	r.Cleanup(func() { r.must(r.Close()) })
	return r
}

// Git calls such a file modified in every clone, and `git add -A` would put it in each commit.
func TestAFileStoredAgainstItsAttributesIsNoChange(t *testing.T) {
	t.Parallel()
	r := rig{T: t, origin: t.TempDir()}
	r.sh(r.origin, `git init -q; printf 'a\r\n' >old.bat; git add -A; echo '*.bat text eol=crlf' >.gitattributes; git add .gitattributes; git commit -qm Start`)
	r = r.inClone()
	if got := r.changed(r.change("touch new")); got != "new=100644" {
		t.Errorf("got %q", got)
	}
}

func TestNewAttributesApplyToOldFiles(t *testing.T) {
	t.Parallel()
	r := rig{T: t, origin: t.TempDir()}
	r.sh(r.origin, `git init -q; printf 'a\r\n' >old.txt; git add -A; git commit -qm Start`)
	r = r.inClone()
	if got := r.changedAfter("touch -t 200101010000 old.txt", "echo '*.txt text' >.gitattributes"); got != "[.gitattributes old.txt] []" {
		t.Errorf("got %s", got)
	}
}

func TestAFileThatSetupRewroteCountsOnceItIsWrittenAgain(t *testing.T) {
	const setup = "echo new >file; echo new >dir/inner; touch -t 200101010000 file"
	if got := newRig(t).changedAfter(setup, "echo new >file"); got != "[file] []" {
		t.Errorf("got %s", got)
	}
}

func TestAFileThatGitRefusesCostsNoOther(t *testing.T) {
	const script = "echo '*.u16 working-tree-encoding=UTF-16' >.gitattributes; echo abc >a.u16; touch git~1; echo x >dir/inner; chmod 600 dir"
	if got := newRig(t).changedAfter("", script); got != "[.gitattributes dir/inner] [a.u16 git~1]" {
		t.Errorf("got %s", got)
	}
}

// changedAfter lists the paths that a script changes after a setup, and those that are left out.
func (r rig) changedAfter(setup, script string) string {
	dir := r.checkout(r.base)
	r.sh(dir, setup)
	index, err := r.Index(r.Context(), dir, View{Start: r.base, Commit: r.base})
	r.must(err)
	r.sh(dir, script)
	changes, leftOut, err := index.Changes(r.Context(), 1<<20)
	r.must(err)
	var paths [2][]string
	for _, c := range changes {
		if paths[0] = append(paths[0], c.Path); !r.Has(c.New.SHA) {
			r.Errorf("%s is not stored", c.Path)
		}
	}
	for _, left := range leftOut {
		paths[1] = append(paths[1], left.Path)
	}
	return fmt.Sprint(paths[0], paths[1])
}

func TestWhatSetupMadeAndWhatIsTooLargeAreNotStored(t *testing.T) {
	r := newRig(t).inClone()
	dir, before := r.checkout(r.base), r.sh(r.origin, "git count-objects")
	r.sh(dir, "echo installed >package; echo changed >file")
	index, err := r.Index(t.Context(), dir, View{Start: r.base, Commit: r.base})
	r.must(err)
	r.sh(dir, "echo 12345 >small; echo 1234567 >large")
	_, _, err = index.Changes(t.Context(), 12)
	if large, ok := errors.AsType[*TooLargeError](err); !ok || large.Largest != "large" {
		t.Errorf("got %v", err)
	}
	if after := r.sh(r.origin, "git count-objects"); after != before {
		t.Errorf("the clone had %sand has %s", before, after)
	}
}
