package git

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const gitmodules = ".gitmodules"

type submodule struct {
	name, path, url string
	skipped         bool // by `update = none`
}

// readSubmodules reads the .gitmodules that from names, as "--blob=ID" or "--file=PATH".
func (r *Repo) readSubmodules(ctx context.Context, from string) (all []submodule, err error) {
	out, err := r.run(ctx, "config", "--null", "--list", "--no-includes", from)
	for _, setting := range fields(out) {
		key, value, _ := strings.Cut(setting, "\n")
		name, isSubmodule := strings.CutPrefix(strings.TrimSuffix(key, filepath.Ext(key)), "submodule.")
		if !isSubmodule || !filepath.IsLocal(name) {
			continue
		}
		i := slices.IndexFunc(all, func(m submodule) bool { return m.name == name })
		if i < 0 {
			i, all = len(all), append(all, submodule{name: name})
		}
		switch filepath.Ext(key) {
		case ".path":
			all[i].path = filepath.Clean(value)
		case ".url":
			all[i].url = value
		case ".update":
			all[i].skipped = value == "none"
		}
	}
	return all, err
}

func (r *Repo) submodulesOf(ctx context.Context, commit string) ([]submodule, error) {
	if !r.Has(commit + ":" + gitmodules) {
		return nil, nil
	}
	return r.readSubmodules(ctx, "--blob="+commit+":"+gitmodules)
}

func submoduleAt(all []submodule, path string) (submodule, bool) {
	if i := slices.IndexFunc(all, func(m submodule) bool { return m.path == path }); i >= 0 {
		return all[i], true
	}
	return submodule{}, false
}

// trustedAt returns the submodule at path as the starting commit defines it. The current .gitmodules is untrusted, and
// is used only to follow a submodule that has moved.
func trustedAt(atStart, now []submodule, path string) (submodule, bool) {
	if m, ok := submoduleAt(atStart, path); ok {
		return m, true
	}
	if moved, ok := submoduleAt(now, path); ok {
		if i := slices.IndexFunc(atStart, func(m submodule) bool { return m.name == moved.name }); i >= 0 {
			return atStart[i], true
		}
	}
	return submodule{}, false
}

// nested is the checkout of a submodule.
type nested struct {
	name, path string
	repo       *Repo
	view       View
}

// nestedIn fetches the submodules among a commit's files. As for git, one that
// .gitmodules does not list, or says to skip, stays an empty folder.
func (r *Repo) nestedIn(ctx context.Context, v View, files map[string]Entry) (all []nested, err error) {
	var atStart, now []submodule
	for path, e := range files {
		if e.Mode != ModeSubmodule {
			continue
		}
		if atStart == nil {
			if atStart, err = r.submodulesOf(ctx, v.Start); err != nil {
				return nil, err
			}
			now, _ = r.submodulesOf(ctx, v.Commit) // a broken .gitmodules moves no submodule
		}
		if m, ok := trustedAt(atStart, now, path); ok && !m.skipped && !slices.Contains(r.person.skipped, m.name) {
			n, err := r.fetchSubmodule(ctx, v, m, path, e.SHA)
			if err != nil {
				return nil, err
			}
			all = append(all, n)
		}
	}
	return all, nil
}

func (r *Repo) fetchSubmodule(ctx context.Context, v View, m submodule, path, commit string) (n nested, err error) {
	atStart, err := r.list(ctx, v.Start, m.path)
	if err != nil {
		return n, err
	}
	n = nested{name: m.name, path: path, view: View{Start: commit, Commit: commit, submodule: true, origin: m.url}}
	if e := atStart[m.path]; e.Mode == ModeSubmodule {
		n.view.Start = e.SHA
	}
	if n.repo, err = r.submoduleWith(ctx, m, n.view.Start, commit); err != nil {
		fix := "push that commit and allow access to it"
		if _, local := r.source.(*Clone); local {
			fix = "get it with `git submodule update --init --recursive`"
		}
		return n, fmt.Errorf("the submodule %s cannot be fetched at %.12s from %s; %s, or set `update = none` for it if the checks can do without it\n%w",
			path, commit, withoutLogin(m.url), fix, err)
	}
	if v.Hidden != nil {
		n.view.Hidden = func(file string) bool { return v.Hidden(path + "/" + file) }
	}
	return n, nil
}

// submoduleWith returns a repository that has commits of a submodule: the person's
// own clone of it, if that has them, and otherwise one that has fetched them.
func (r *Repo) submoduleWith(ctx context.Context, m submodule, commits ...string) (sub *Repo, err error) {
	open := func(key string, create func(dir string) (*Repo, error)) (*Repo, error) {
		if _, known := r.submodules[key]; !known {
			dir, err := os.MkdirTemp(r.dir, "submodule")
			if err != nil {
				return nil, err
			}
			if r.submodules[key], err = create(dir); err != nil {
				delete(r.submodules, key)
				return nil, err
			}
		}
		return r.submodules[key], nil
	}
	sub, err = open("clone "+m.name, func(dir string) (*Repo, error) {
		if clone := r.source.submoduleClone(ctx, m); clone != nil {
			return NewRepo(ctx, dir, clone)
		}
		return nil, os.ErrNotExist
	})
	if err != nil || slices.ContainsFunc(commits, func(commit string) bool { return !sub.Has(commit) }) {
		sub, err = open("address "+m.url, func(dir string) (*Repo, error) {
			repo, err := newRepo(ctx, dir, r.format)
			if err == nil {
				r.source.submoduleRemote(ctx, m, repo)
			}
			return repo, err
		})
	}
	for _, commit := range commits {
		if err == nil {
			err = sub.source.Fetch(ctx, commit)
		}
	}
	return sub, err
}

func (*Remote) submoduleClone(context.Context, submodule) *Clone { return nil }

func (r *Remote) submoduleRemote(_ context.Context, m submodule, repo *Repo) {
	git := userRunner()
	git.prompts = r.prompts
	repo.connectSubmodule(git, resolveAddress(r.url, m.url), r.login)
}

// connectSubmodule allows the protocols that `git submodule` does, which rules out a folder of this machine.
func (r *Repo) connectSubmodule(git runner, address string, l login) {
	r.connect(git.with("GIT_PROTOCOL_FROM_USER=0"), address, l)
}

// resolveAddress resolves a submodule's address, which may be relative to its superproject's.
func resolveAddress(super, address string) string {
	if !strings.HasPrefix(address, "./") && !strings.HasPrefix(address, "../") {
		return address
	}
	resolved := strings.TrimRight(super, "/") + "/"
	for {
		if rest, ok := strings.CutPrefix(address, "./"); ok {
			address = rest
		} else if rest, ok := strings.CutPrefix(address, "../"); ok && resolved != "" {
			// An SSH address such as host:repo has a colon where a URL has a slash.
			address, resolved = rest, resolved[:strings.LastIndexAny(resolved[:len(resolved)-1], "/:")+1]
		} else {
			return resolved + address
		}
	}
}

// withoutLogin returns an address without the password or token that it may hold.
func withoutLogin(address string) string {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(u.Scheme, "http") {
		return address
	}
	u.User = nil
	return u.String()
}
