package simulation_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/verdict"
)

// This file has a campaign's trees, and the agent's and the checks' part in them.

// itemFiles is a campaign's tree, with one file for each item. A file's version is named as a plain run's tree is.
type itemFiles map[string]string

// sharedFile is no item. The work on any item may change it, and so conflict with another's.
const sharedFile = "shared"

func itemName(n int) string { return fmt.Sprint("item", n) }

func (p plan) firstTree() string {
	files := itemFiles{}
	for n, version := range p.items {
		files[itemName(n)] = version
	}
	return files.tree()
}

func (f itemFiles) tree() string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		entries = append(entries, name+"="+f[name])
	}
	return strings.Join(entries, ",")
}

func (c *commit) hasItems() bool { return strings.Contains(c.tree, "=") }

func (c *commit) items() itemFiles {
	files := itemFiles{}
	for entry := range strings.SplitSeq(c.tree, ",") {
		name, version, _ := strings.Cut(entry, "=")
		files[name] = version
	}
	return files
}

func (f itemFiles) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool { return name == sharedFile })
}

// merge applies the change between two other trees to f.
func (f itemFiles) merge(from, to itemFiles) (_ itemFiles, clean bool) {
	for name, version := range to {
		if version == from[name] || version == f[name] {
			continue
		} else if f[name] != from[name] {
			return nil, false
		}
		f[name] = version
	}
	return f, true
}

// part returns an item's file as if it were a plain run's commit. Two clashing files make every item fail.
func (c *commit) part(item string) *commit {
	if strings.Count(c.tree, "clashing") > 1 {
		return &commit{tree: "bad clash"}
	}
	return &commit{tree: c.items()[item]}
}

// workIn returns what a run's checks and reviewer see of a commit.
func (w *world) workIn(s loop.State, sha string) *commit {
	if s.IsItem() {
		return w.objects[sha].part(s.Origin.Parent.Item)
	}
	return w.objects[sha]
}

// editItem returns the tree in which the agent has left a version of its item.
func (w worker) editItem(s loop.State, version string) string {
	files, item := w.objects[s.Base.SHA].items(), s.Origin.Parent.Item
	switch luck := w.luck.IntN(6); {
	case strings.Contains(files[item], "hopeless"):
		version = strings.Replace(version, "good", "bad", 1)
	case luck <= 1:
		files[sharedFile] = fmt.Sprint("edit ", len(w.objects))
	case luck <= 3:
		version += " clashing"
	}
	files[item] = version
	return files.tree()
}

// verifyCampaign lists the items, or else checks a batch's items together and blames a commit, as Verifier.Together does.
func (w worker) verifyCampaign(s loop.State) verdict.Verdict {
	b := s.Campaign.Batch
	if b == nil {
		return verdict.Verdict{Items: w.objects[s.Base.SHA].items().names()}
	}
	head := w.objects[b.Head().SHA]
	for i, e := range b.Entries {
		if !head.part(e.Item.Name).good() {
			v := verdict.AllSkipped(s.Def)
			fails := func(at loop.Entry) bool { return !w.objects[at.Commit.SHA].part(e.Item.Name).good() }
			v.Results[0].Status, v.Breaker = verdict.Failed, 1+i+slices.IndexFunc(b.Entries[i:], fails)
			return v
		}
	}
	w.verified[head.tree] = true
	return verdict.Verdict{}
}
