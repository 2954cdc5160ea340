package forge

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Files maps paths to contents. A file that starts with "#!" is committed as executable.
type Files map[string]string

// Commit adds or replaces files on a branch as a person, and returns the new
// commit. A new branch starts from main.
func (r *Repo) Commit(login, branch string, files Files) string {
	r.f.t.Helper()
	defer r.f.lock()()
	defer r.refsChanged(login, r.branches())
	return r.commit(login, branch, files, nil)
}

// Remove is Commit for deleting files.
func (r *Repo) Remove(login, branch string, paths ...string) string {
	r.f.t.Helper()
	defer r.f.lock()()
	defer r.refsChanged(login, r.branches())
	return r.commit(login, branch, nil, paths)
}

// SetBranch creates a branch at a revision, or forces it there, as the owner.
func (r *Repo) SetBranch(branch, rev string) {
	r.f.t.Helper()
	defer r.f.lock()()
	defer r.refsChanged(r.Owner, r.branches())
	r.git("update-ref", "refs/heads/"+branch, rev)
}

// DeleteBranch deletes a branch, which closes the pull requests made from it.
func (r *Repo) DeleteBranch(branch string) {
	r.f.t.Helper()
	defer r.f.lock()()
	defer r.refsChanged(r.Owner, r.branches())
	r.git("update-ref", "-d", "refs/heads/"+branch)
}

// Tip is the commit that a branch or any other revision names, or "" if there is none.
func (r *Repo) Tip(rev string) string {
	r.f.t.Helper()
	sha, _, _ := strings.Cut(r.gitInput(rev+"^{commit}\n", "cat-file", "--batch-check"), " commit ")
	if strings.HasSuffix(sha, " missing\n") {
		return ""
	}
	return sha
}

// Files reads the files of a revision: all, or those at or under the given paths.
func (r *Repo) Files(rev string, paths ...string) Files {
	r.f.t.Helper()
	var names []string
	var ids strings.Builder
	for entry := range strings.SplitSeq(r.git(append([]string{"ls-tree", "-rz", rev, "--"}, paths...)...), "\x00") {
		meta, name, _ := strings.Cut(entry, "\t")
		if _, id, ok := strings.Cut(meta, " blob "); ok {
			names = append(names, name)
			ids.WriteString(id + "\n")
		}
	}
	files, blobs := Files{}, r.gitInput(ids.String(), "cat-file", "--batch=%(objectsize)")
	for _, name := range names {
		header, rest, _ := strings.Cut(blobs, "\n")
		size, err := strconv.Atoi(header)
		r.f.must(err)
		files[name], blobs = rest[:size], rest[size+1:]
	}
	return files
}

// Git runs git in the bare repository, to inspect it, and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.f.t.Helper()
	return r.git(args...)
}

func (r *Repo) commit(login, branch string, files Files, remove []string) string {
	r.f.t.Helper()
	var s strings.Builder
	// The number keeps two like commits in one second from being the same commit.
	message := fmt.Sprintf("Change %d\n", r.f.nextID())
	fmt.Fprintf(&s, "commit refs/heads/%s\nmark :1\ncommitter %s <%[2]s@example.com> %d +0000\ndata %d\n%s",
		branch, login, now().Unix(), len(message), message)
	tips := r.branches()
	if parent := cmp.Or(tips[branch], tips[defaultBranch]); parent != "" {
		fmt.Fprintf(&s, "from %s\n", parent)
	}
	for _, path := range remove {
		fmt.Fprintf(&s, "D %q\n", path)
	}
	for path, content := range files {
		mode := "644"
		if strings.HasPrefix(content, "#!") {
			mode = "755"
		}
		fmt.Fprintf(&s, "M %s inline %q\ndata %d\n%s\n", mode, path, len(content), content)
	}
	return strings.TrimSpace(r.gitInput(s.String()+"\nget-mark :1\n", "fast-import", "--quiet"))
}

// branches maps each branch to its tip.
func (r *Repo) branches() map[string]string { return r.refs("refs/heads") }

// refs reads the files themselves, as the forge packs no ref.
func (r *Repo) refs(kind string) map[string]string {
	tips, files := map[string]string{}, os.DirFS(filepath.Join(r.Dir, kind))
	// A kind that has no folder has no refs.
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
		if sha, err := fs.ReadFile(files, name); err == nil && !strings.HasSuffix(name, ".lock") {
			tips[name] = strings.TrimSpace(string(sha))
		}
		return nil
	})
	return tips
}

// refsChanged does what follows a push, given the branches as they were before it.
func (r *Repo) refsChanged(login string, before map[string]string) {
	after := r.branches()
	branches := moved(before, after)
	if len(branches) > 0 {
		// Tests push many times a second, and each push is to show.
		r.pushed = time.Unix(max(now().Unix(), r.pushed.Unix()+1), 0).UTC()
	}
	for _, branch := range branches {
		r.pushEvent(login, branch, before[branch], after[branch])
	}
	r.syncPulls(login)
	if r.parent != nil {
		r.parent.syncPulls(login)
	}
	if old, tip := before[defaultBranch], after[defaultBranch]; old != tip && old != "" && tip != "" {
		r.closeMentioned(login, r.git("log", "--format=%B", old+".."+tip))
	}
}

func (r *Repo) git(args ...string) string {
	r.f.t.Helper()
	return strings.TrimSpace(r.gitInput("", args...))
}

// gitInput needs no lock.
func (r *Repo) gitInput(input string, args ...string) string {
	r.f.t.Helper()
	var stderr strings.Builder
	cmd := r.command(args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		r.f.t.Fatalf("forge: git %s in %s: %v\n%s", strings.Join(args, " "), r.FullName, err, &stderr)
	}
	return string(out)
}

func (r *Repo) command(args ...string) *exec.Cmd {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = r.f.dir, append(r.f.gitEnv(), "GIT_DIR="+r.Dir)
	return cmd
}

// gitEnv is git's whole environment, so that the machine's settings have no say.
func (f *Forge) gitEnv() []string {
	settings := [][2]string{
		{"core.hooksPath", filepath.Join(f.dir, "hooks")},
		{"core.fsync", "none"},
		{"gc.auto", "0"},
		{"maintenance.auto", "false"},
		{"receive.autogc", "false"},
		{"receive.fsckObjects", "true"},
		{"receive.hideRefs", "refs/pull"},
		{"uploadpack.allowAnySHA1InWant", "true"},
		{"uploadpack.allowFilter", "true"},
	}
	env := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + f.dir, "LC_ALL=C",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=" + strconv.Itoa(len(settings)),
	}
	for i, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s[1]))
	}
	return env
}
