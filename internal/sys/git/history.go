package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

type ref struct {
	name, sha string
	target    string // of a symbolic ref
}

func (r runner) refs(ctx context.Context, patterns ...string) (refs []ref, err error) {
	out, err := r.run(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname) %(symref)"}, patterns...)...)
	for line := range strings.Lines(out) {
		f := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		refs = append(refs, ref{name: f[1], sha: f[0], target: f[2]})
	}
	return refs, err
}

// A remote's history is fetched firstDepth commits deep. The depth is then quadrupled until the history is complete or
// exceeds maxHistory bytes.
const firstDepth = 100

var maxHistory int64 = 200 << 20

const remoteBranches = "refs/remotes/origin/"

func (r *Remote) history(ctx context.Context, commit, branch string) (refs []ref, err error) {
	var tip string
	if branch == "" {
		branch, tip, err = r.Default(ctx)
	} else {
		tip, err = r.Tip(ctx, BranchRef(branch))
	}
	if err != nil {
		return nil, err
	}
	tips := []string{commit}
	if tip != "" && branch != "" {
		tips = append(tips, tip)
		refs = []ref{{name: BranchRef(branch), sha: tip}, {name: remoteBranches + branch, sha: tip}, {name: remoteBranches + "HEAD", sha: tip, target: remoteBranches + branch}}
	}
	if err := r.deepen(ctx, tips); err != nil {
		return nil, fmt.Errorf("fetching the history: %w", err)
	}
	tags, err := r.repo.refs(ctx, "refs/tags")
	return append(refs, tags...), err
}

// MergeBase returns the commit at which the histories of two fetched commits meet, or "".
func (r *Remote) MergeBase(ctx context.Context, a, b string) (string, error) {
	if r.clone == nil {
		if err := r.deepen(ctx, []string{a, b}); err != nil {
			return "", err
		}
	}
	common, err := r.mergeBase(ctx, a, b)
	if common != "" && r.clone != nil {
		err = r.clone.Fetch(ctx, common)
	}
	return common, err
}

// deepen fetches the history of some commits, with the tags in it. If that is the
// whole history, it fetches the other tags too.
func (r *Remote) deepen(ctx context.Context, tips []string) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.ContainsFunc(tips, func(tip string) bool { return !slices.Contains(r.deep, tip) }) {
		return nil
	}
	defer func() {
		if err == nil {
			r.deep = append(r.deep, tips...)
		}
	}()
	// Git follows tags only where it stores a ref.
	var refspecs []string
	for _, tip := range tips {
		refspecs = append(refspecs, "+"+tip+":refs/history/"+tip)
	}
	before := diskUsage(r.repo.objects)
	for depth := firstDepth; ; depth *= 4 {
		deep := fmt.Sprint("--depth=", depth)
		if err := r.fetch(ctx, r.runner, refspecs, r.whole, deep); err != nil {
			return err
		}
		r.whole = append(r.whole, tips...)
		cut, err := r.repo.shallowAmong(ctx, tips)
		switch {
		case err != nil, diskUsage(r.repo.objects)-before > maxHistory:
			return err
		case len(cut) == 0:
			return r.fetch(ctx, r.runner, []string{"+refs/tags/*:refs/tags/*"}, r.whole, "--no-tags")
		}
	}
}

func diskUsage(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(_ string, d fs.DirEntry, err error) error {
		if err == nil {
			if info, err := d.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil // unreadable files are not counted
	})
	return bytes
}

// shallowAmong returns the commits in the history of tips whose parents are not here.
func (r *Repo) shallowAmong(ctx context.Context, tips []string) ([]string, error) {
	shallow, err := os.ReadFile(filepath.Join(r.dir, "shallow"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	roots, err := r.feed(ctx, lines(tips), "rev-list", "--max-parents=0", "--stdin")
	return slices.DeleteFunc(strings.Fields(roots), func(root string) bool { return !strings.Contains(string(shallow), root) }), err
}

// historyOf returns a git directory with a commit's history, the tags and the base
// branch. Each checkout gets a copy, and so shares nothing with us or with another.
func (r *Repo) historyOf(ctx context.Context, commit, branch string) (string, error) {
	if dir, ok := r.histories[commit]; ok {
		return dir, nil
	}
	refs, err := r.source.history(ctx, commit, branch)
	if err != nil {
		return "", err
	}
	// Broken refs are dropped, and so are looptick's branches, which clash with workRef or hold what the agent must
	// not see.
	refs = slices.DeleteFunc(refs, func(ref ref) bool { return ours.MatchString(ref.name) || !r.Has(ref.sha) })
	tips, script := map[string]bool{commit: true}, ""
	symbolic := map[string]string{}
	for _, ref := range refs {
		if tips[ref.sha] = true; ref.target == "" {
			script += "create " + ref.name + " " + ref.sha + "\n"
		} else {
			symbolic[ref.name] = "ref: " + ref.target + "\n"
		}
	}
	dir, err := os.MkdirTemp(r.dir, "history")
	if err != nil {
		return "", err
	}
	cut, err := r.shallowAmong(ctx, slices.Collect(maps.Keys(tips)))
	if err = errors.Join(err, r.initGitDir(dir, cut), writeFiles(dir, symbolic)); err != nil {
		return "", err
	}
	if err := r.packInto(ctx, dir, slices.Collect(maps.Keys(tips))...); err != nil {
		return "", err
	}
	git := plainRunner().with("GIT_DIR="+dir).configured(noSync, "core.logAllRefUpdates=false")
	if _, err := git.feed(ctx, script, "update-ref", "--stdin"); err != nil {
		return "", err
	}
	if _, err := git.run(ctx, "pack-refs", "--all"); err != nil {
		return "", err
	}
	r.histories[commit] = dir
	return dir, nil
}

var ours = lazyregexp.MustCompile(`^refs/heads/looptick(/|$)|^refs/(heads|remotes/[^/]+)/looptick-state$`)
