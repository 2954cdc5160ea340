package treecopy

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

const describe = `find . -printf '%p %y %m %T@ %l\n' | sort; find . -type f | sort | xargs cat`

// trees returns a used tree, the copy that is kept of it, and their record.
func trees(t *testing.T) (usedDir, keptDir string, r *Record) {
	dir := t.TempDir()
	t.Cleanup(func() { _ = Remove(dir) })
	sh(t, dir, `mkdir -p used/a/b used/c used/sealed outside; echo theirs >outside/f; cd used
		for d in . a a/b c sealed; do echo "in $d" >$d/f; echo "also $d" >$d/g; done; ln -s a/f link; chmod 755 g; chmod 555 sealed`)
	usedDir, keptDir = filepath.Join(dir, "used"), filepath.Join(dir, "kept")
	r, err := Keep(usedDir, keptDir, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return usedDir, keptDir, r
}

var edits = []string{
	`echo more >>f`, `cp -p f was; echo "in X" >f; touch -r was f; rm was`, `rm -f g`, `chmod 777 f`, `chmod 500 .`, `mkdir -p new/deep`, `mkfifo pipe`,
	`mv f t; mv g f; mv t g`, `ln f hard`, `rm -f f; mkdir f`, `rm -rf b; ln -s "$OUTSIDE" b`, `mv b moved`, `rm -rf b; echo file >b`, `touch -d 2001-01-01 . f`,
}

func TestRestoreUndoesAnyEdit(t *testing.T) {
	usedDir, keptDir, r := trees(t)
	want, random := sh(t, keptDir, describe), rand.New(rand.NewPCG(1, 2))
	outside := filepath.Join(filepath.Dir(usedDir), "outside")
	t.Setenv("OUTSIDE", outside)
	wantOutside := sh(t, outside, describe)
	for round := range 40 {
		var script strings.Builder
		for range 1 + random.IntN(3) {
			script.WriteString("(cd " + []string{".", "a", "c", "sealed"}[random.IntN(4)] + " && { " + edits[random.IntN(len(edits))] + "; }) 2>/dev/null; ")
		}
		sh(t, usedDir, script.String()+"true")
		var err error
		if r, err = Restore(keptDir, usedDir, r, Owner{}); err != nil {
			t.Fatalf("round %d, %s: %v", round, &script, err)
		}
		if got := sh(t, usedDir, describe); got != want {
			t.Fatalf("round %d, %s gave\n%s\nwant\n%s", round, &script, got, want)
		}
	}
	if got := sh(t, outside, describe); got != wantOutside {
		t.Errorf("a link led outside, which now has\n%s", got)
	}
}

func TestUntouchedFilesAreNotCopied(t *testing.T) {
	usedDir, keptDir, r := trees(t)
	if inMemory(usedDir) {
		t.Skip("tmpfs keeps no reliable change times")
	}
	// A link from outside would change the files, so they are held open, which keeps their inodes from being used again.
	var held []*os.File
	for _, name := range []string{"a/g", "a/b/f", "sealed/f"} {
		f, err := os.Open(filepath.Join(usedDir, name))
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = f.Close() }()
		held = append(held, f)
	}
	sh(t, usedDir, "touch new a/new a/f")
	if _, err := Restore(keptDir, usedDir, r, Owner{}); err != nil {
		t.Fatal(err)
	}
	for _, f := range held {
		before, _ := f.Stat()
		if after, _ := os.Stat(f.Name()); !os.SameFile(before, after) {
			t.Errorf("%s was copied", f.Name())
		}
	}
}

func TestKeepCopiesOnlyChanges(t *testing.T) {
	usedDir, keptDir, r := trees(t)
	sh(t, usedDir, "echo new >a/b/new; rm c/f")
	var copied []string
	if _, err := Keep(usedDir, keptDir, r, func(path string, _ bool) error {
		copied = append(copied, strings.TrimPrefix(path, keptDir))
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(copied, " "); got != "/a/b/new" && !inMemory(usedDir) {
		t.Errorf("copied %s", got)
	}
	if got, want := sh(t, keptDir, describe), sh(t, usedDir, describe); got != want {
		t.Errorf("kept\n%s\nwant\n%s", got, want)
	}
}

func TestDamageToTheKeptCopyIsFound(t *testing.T) {
	usedDir, keptDir, r := trees(t)
	sh(t, keptDir, "echo damaged >a/b/f")
	if _, err := Restore(keptDir, usedDir, r, Owner{}); !errors.Is(err, ErrChanged) {
		t.Errorf("got %v", err)
	}
}
