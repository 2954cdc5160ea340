package forge

import (
	"slices"
	"time"
)

// Installation is an App on one account, with the repositories chosen for it.
type Installation struct {
	ID int64

	app                *App
	owner              string
	repos              []*Repo
	created, suspended time.Time
	gone               bool
	quota              quota
	calls              int
}

// Install installs the App on some of an owner's repositories.
func (a *App) Install(owner string, repos ...*Repo) *Installation {
	a.f.t.Helper()
	defer a.f.lock()()
	if slices.ContainsFunc(a.installations, func(in *Installation) bool { return in.owner == owner }) {
		a.f.t.Fatalf("forge: %s is already installed on %s: use Add", a.Slug, owner)
	}
	in := &Installation{ID: a.f.nextID(), app: a, owner: owner, created: now(), quota: quota{limit: 5000}}
	a.installations = append(a.installations, in)
	in.add(repos)
	in.changed("created")
	return in
}

// Add gives the installation more repositories. Its tokens reach them at once, unless they were narrowed.
func (in *Installation) Add(repos ...*Repo) {
	in.app.f.t.Helper()
	defer in.app.f.lock()()
	in.add(repos)
	in.selected("added", repos, nil)
}

func (in *Installation) add(repos []*Repo) {
	in.app.f.t.Helper()
	for _, r := range repos {
		if in.gone || r.Owner != in.owner || slices.Contains(r.installations, in) {
			in.app.f.t.Fatalf("forge: cannot add %s: give a live installation a repository of %s that it lacks", r.FullName, in.owner)
		}
		in.repos, r.installations = append(in.repos, r), append(r.installations, in)
	}
}

// Remove takes repositories from the installation and from its tokens.
func (in *Installation) Remove(repos ...*Repo) {
	defer in.app.f.lock()()
	in.remove(repos)
	in.selected("removed", nil, repos)
}

func (in *Installation) remove(repos []*Repo) {
	for _, r := range repos {
		r.installations = without(r.installations, in)
		in.repos = without(in.repos, r)
	}
}

func without[T comparable](items []T, unwanted T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return item == unwanted })
}

// Suspend stops the webhooks of its repositories, and has its tokens and requests for more refused with 403.
func (in *Installation) Suspend() {
	defer in.app.f.lock()()
	in.suspended = now()
	in.changed("suspend")
}

// Unsuspend undoes Suspend. What happened meanwhile is never delivered.
func (in *Installation) Unsuspend() {
	defer in.app.f.lock()()
	in.suspended = time.Time{}
	in.changed("unsuspend")
}

// Uninstall deletes the installation and ends its tokens.
func (in *Installation) Uninstall() {
	defer in.app.f.lock()()
	in.changed("deleted")
	in.remove(in.repos)
	in.gone, in.app.installations = true, without(in.app.installations, in)
}

// SetRateLimit leaves the installation's tokens that many requests until the
// given time has passed. They otherwise share 5,000 an hour.
func (in *Installation) SetRateLimit(remaining int, resetIn time.Duration) {
	defer in.app.f.lock()()
	in.quota.leave(remaining, resetIn)
}

// Calls counts the REST requests made with the installation's tokens, refused ones too.
func (in *Installation) Calls() int {
	defer in.app.f.lock()()
	return in.calls
}
