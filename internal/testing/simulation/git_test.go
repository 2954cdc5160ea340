package simulation_test

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/sys/git"
)

// A commit of the state branch has files. One of work has only a tree, whose name says whether it is good.
type commit struct {
	tree, parent, message string
	merged                string // the second parent
	files                 map[string][]byte
	folders               map[string][]string // listed so far
}

func (c *commit) good() bool { return strings.HasPrefix(c.tree, "good") }

// Work that passes the checks may be unproven or doubtful to the probes, or wrong to the reviewer.
func (c *commit) unproven() bool { return strings.Contains(c.tree, "unproven") && !c.doubtful() }
func (c *commit) doubtful() bool { return strings.Contains(c.tree, "doubtful") }
func (c *commit) wrong() bool    { return strings.Contains(c.tree, "wrong") }

// change names the work in a commit, whatever it has been rebased onto. The reviewer reads a change only once.
func (c *commit) change() string {
	name, _, _ := strings.Cut(c.tree, " on ")
	return name
}

// byAgent reports whether the commit passes the checks, and is not a person's push.
func (c *commit) byAgent() bool { return c.good() && !strings.HasPrefix(c.tree, "good push") }

// objects are the repository's commits. Every process has them all.
type objects map[string]*commit

func (o objects) add(c *commit) string {
	sha := "c" + strconv.Itoa(len(o))
	c.folders, o[sha] = map[string][]string{}, c
	return sha
}

func (o objects) Has(name string) bool {
	sha, path, inside := strings.Cut(name, ":")
	if !inside || o[sha] == nil {
		return o[sha] != nil
	}
	names, _ := o.ReadDir(sha, path)
	return o[sha].files[path] != nil || len(names) > 0
}

func (o objects) ReadDir(sha, dir string) ([]string, error) {
	c := o[sha]
	names, listed := c.folders[dir]
	if !listed {
		for path := range c.files {
			if rest, inside := strings.CutPrefix(path, dir); inside && strings.HasPrefix(rest, "/") {
				name, _, _ := strings.Cut(rest[1:], "/")
				names = append(names, name)
			}
		}
		slices.Sort(names)
		names = slices.Compact(names)
		c.folders[dir] = names
	}
	return names, nil
}

func (o objects) ReadFile(sha, path string, _ int64) ([]byte, error) {
	if data, ok := o[sha].files[path]; ok {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

func (o objects) Write(_ context.Context, parent, message string, files []git.File) (string, error) {
	c := &commit{parent: parent, message: message, files: map[string][]byte{}}
	if parent != "" {
		c.files = maps.Clone(o[parent].files)
	}
	for _, f := range files {
		if c.files[f.Path] = f.Data; f.Data == nil {
			delete(c.files, f.Path)
		}
	}
	return o.add(c), nil
}

func (o objects) Commit(_ context.Context, tree, _ string, parents ...string) (string, error) {
	return o.add(&commit{tree: tree, parent: parents[0], merged: strings.Join(parents[1:], "")}), nil
}

// Replay makes good work bad on a head that is treacherous.
func (o objects) Replay(_ context.Context, from, to, onto string) (string, error) {
	switch head := o[onto].tree; {
	case o[onto].hasItems():
		if files, clean := o[onto].items().merge(o[from].items(), o[to].items()); clean {
			return files.tree(), nil
		}
		return "", &git.ConflictError{Detail: sharedFile}
	case strings.Contains(head, "conflicting"):
		return "", &git.ConflictError{Detail: "answer"}
	case strings.Contains(head, "treacherous"):
		return "bad merge of " + to + onto, nil
	default:
		return o[to].tree + " on " + onto, nil
	}
}

func (o objects) Merge(ctx context.Context, ours, theirs string) (string, error) {
	if strings.Contains(o[theirs].tree, "conflicting") {
		return "", &git.ConflictError{Detail: "answer", Tree: "bad markers " + ours + theirs, Paths: []string{"answer"}}
	}
	return o.Replay(ctx, "", ours, theirs)
}

func (o objects) TreeOf(sha string) (string, error)                        { return o[sha].tree, nil }
func (objects) Wrap(_ context.Context, _, commit string) (string, error)   { return commit, nil }
func (objects) PushLFS(context.Context, string, string) error              { return nil }
func (objects) Unwrap(context.Context, string) error                       { return nil }
func (objects) Open(string, func(git.Object) error) error                  { return fs.ErrNotExist }
func (objects) List(context.Context, string) (map[string]git.Entry, error) { return nil, nil }
func (objects) Stats(context.Context, string, string) ([]git.Stat, error) {
	return []git.Stat{{Path: "answer"}}, nil
}
func (objects) ExactHunks(context.Context, string, string) ([]git.Hunk, error) { return nil, nil }

func (objects) Patch(_ context.Context, _, to string, _ int) (string, bool, error) {
	return "diff of " + to, true, nil
}

func (objects) Browse(string) (*git.Tree, error) { return nil, errors.ErrUnsupported }

// A tree is a commit of the state branch, or "" before the first.
type tree struct {
	objects objects
	sha     string
}

func (o objects) tree(sha string) store.Tree { return tree{o, sha} }

func (t tree) Find(path string) (git.Entry, error) {
	if !t.objects.Has(t.sha + ":" + path) {
		return git.Entry{}, nil
	}
	return git.Entry{Mode: git.ModeFile, SHA: path}, nil
}

func (t tree) ReadDir(path string) ([]string, error) { return t.objects.ReadDir(t.sha, path) }
func (t tree) ReadFile(path string) ([]byte, error)  { return t.objects.ReadFile(t.sha, path, 0) }
func (tree) Complete(...string) error                { return nil }

func (tree) List(context.Context, string) (map[string]git.Entry, error) {
	return nil, errors.ErrUnsupported
}

func (tree) ReadBlobs(context.Context, []string, func(int, []byte)) error {
	return errors.ErrUnsupported
}

func (t tree) Write(ctx context.Context, message string, files []git.File) (string, error) {
	return t.objects.Write(ctx, t.sha, message, files)
}

// A remote is a process's view of the refs.
type remote struct{ *process }

func (r remote) Tip(_ context.Context, ref string) (string, error) {
	if r.call(); ref == git.BranchRef(store.Branch) {
		r.read = r.refs[ref]
	}
	return r.refs[ref], nil
}

func (r remote) Branches(context.Context) (git.Branches, error) {
	r.call()
	branches := git.Branches{}
	for ref, sha := range r.refs {
		if name, ok := strings.CutPrefix(ref, git.BranchRef("")); ok && sha != "" {
			branches[name] = sha
		}
	}
	return branches, nil
}

func (remote) Fetch(context.Context, string) error { return nil }

func (r remote) Update(_ context.Context, updates []git.RefUpdate) error {
	what := words("pushes " + strings.ReplaceAll(strings.TrimSpace(r.objects[updates[0].New].message), "\n", "; "))
	return r.write(what, func() error {
		if slices.ContainsFunc(updates, func(u git.RefUpdate) bool { return !u.Force && r.refs[u.Ref] != u.Old }) {
			return errors.New("stale info")
		}
		for _, u := range updates {
			r.refs[u.Ref] = u.New
		}
		for _, u := range updates[1:] {
			if r.checkPush(u); u.Ref == git.BranchRef("fix") {
				r.headMoved(appBot)
				r.provoke(u.Old)
			}
		}
		r.read = updates[0].New
		r.pushed()
		return nil
	})
}

func (r remote) Default(context.Context) (branch, tip string, err error) {
	return "main", r.refs[git.BranchRef("main")], nil
}

func (r remote) Folders(context.Context, string, ...string) (git.Files, error) { return r.objects, nil }
func (remote) Changed(context.Context, string, string) ([]string, error)       { return nil, nil }
