package forge

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-github/v66/github"
)

// subscribers are the installations that hear of an event in the repository.
func (r *Repo) subscribers(name string) []*Installation {
	return slices.DeleteFunc(slices.Clone(r.installations), func(in *Installation) bool {
		return !in.suspended.IsZero() || !slices.Contains(in.app.events, name)
	})
}

// notify sends the webhooks for an act in the repository, whoever did it.
func (r *Repo) notify(name, login string, p payload) {
	type hookJSON struct {
		payload
		Installation github.Installation `json:"installation"`
	}
	// Only in a push are these times numbers.
	type pushRepoJSON struct {
		repoJSON
		CreatedAt int64 `json:"created_at"`
		PushedAt  int64 `json:"pushed_at"`
	}
	for _, in := range r.subscribers(name) {
		p.Repository, p.Sender = r.json(), r.f.userJSON(login)
		hook := hookJSON{p, github.Installation{ID: &in.ID, NodeID: nodeID(in.ID)}}
		d := Delivery{Event: name, Action: p.Action, Repo: r.FullName}
		if name != "push" {
			in.notify(d, r.id, hook)
			continue
		}
		in.notify(d, r.id, struct {
			hookJSON
			Repository pushRepoJSON `json:"repository"`
		}{hook, pushRepoJSON{p.Repository, r.created.Unix(), r.pushed.Unix()}})
	}
}

func (in *Installation) notify(d Delivery, repoID int64, body any) {
	var err error
	d.Payload, err = json.Marshal(body)
	in.app.f.must(err)
	in.app.deliver(delivery{Delivery: d, installationID: in.ID, repoID: repoID})
}

// notifyPush is for a branch or a tag. Unlike a workflow, an App is told each commit's files.
func (r *Repo) notifyPush(login, ref, before, after string) {
	if len(r.subscribers("push")) == 0 {
		return
	}
	p := r.pushPayload(login, ref, before, after)
	for _, commit := range p.Commits {
		r.listFiles(commit)
	}
	if last := len(p.Commits) - 1; last >= 0 && p.Commits[last].GetID() == after {
		p.HeadCommit = p.Commits[last]
	} else if p.HeadCommit != nil {
		r.listFiles(p.HeadCommit)
	}
	r.notify("push", login, p)
}

func (r *Repo) listFiles(commit *github.HeadCommit) {
	changes := r.git("diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-status", "--diff-merges=first-parent", commit.GetID())
	for change := range slices.Chunk(strings.FieldsFunc(changes, func(c rune) bool { return c == 0 }), 2) {
		switch path := change[1]; change[0] {
		case "A":
			commit.Added = append(commit.Added, path)
		case "D":
			commit.Removed = append(commit.Removed, path)
		default:
			commit.Modified = append(commit.Modified, path)
		}
	}
}

// watchTags returns what sends the webhooks for the tags that have changed since.
func (r *Repo) watchTags(login string) (notify func()) {
	if len(r.subscribers("push")) == 0 {
		return func() {}
	}
	before := r.refs("refs/tags")
	return func() {
		after := r.refs("refs/tags")
		for _, tag := range moved(before, after) {
			r.notifyPush(login, "refs/tags/"+tag, before[tag], after[tag])
		}
	}
}

// moved lists the refs that were made, changed or deleted.
func moved(before, after map[string]string) []string {
	either := maps.Clone(before)
	maps.Copy(either, after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(either)), func(name string) bool { return before[name] == after[name] })
}

// changed sends the installation event, which every App gets.
func (in *Installation) changed(action string) {
	in.notify(Delivery{Event: "installation", Action: action}, 0, struct {
		Action       string              `json:"action"`
		Installation installationJSON    `json:"installation"`
		Repositories []github.Repository `json:"repositories"`
		Sender       *github.User        `json:"sender"`
	}{action, in.json(), briefJSON(in.repos), in.app.f.userJSON(in.owner)})
}

// selected sends the installation_repositories event, which every App gets.
func (in *Installation) selected(action string, added, removed []*Repo) {
	in.notify(Delivery{Event: "installation_repositories", Action: action}, 0, struct {
		Action       string              `json:"action"`
		Installation installationJSON    `json:"installation"`
		Selection    string              `json:"repository_selection"`
		Added        []github.Repository `json:"repositories_added"`
		Removed      []github.Repository `json:"repositories_removed"`
		Sender       *github.User        `json:"sender"`
	}{action, in.json(), selection, briefJSON(added), briefJSON(removed), in.app.f.userJSON(in.owner)})
}
