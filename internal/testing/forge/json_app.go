package forge

import (
	"fmt"
	"net/http"
	"time"

	"github.com/google/go-github/v66/github"
)

// selection says that an installation has chosen repositories, and not all of its owner's.
const selection = "selected"

type appJSON struct {
	github.App
	Permissions grant    `json:"permissions"`
	Events      []string `json:"events"`
}

func (a *App) json() appJSON {
	page := new(a.f.ServerURL + "/apps/" + a.Slug)
	return appJSON{Permissions: a.permissions, Events: a.events, App: github.App{
		ID: &a.ID, NodeID: nodeID(a.ID), Slug: &a.Slug, Name: &a.Slug, Owner: a.f.userJSON(a.Slug + "-owner"), Description: new(""),
		ExternalURL: page, HTMLURL: page, CreatedAt: stamp(a.created), UpdatedAt: stamp(a.created), InstallationsCount: new(len(a.installations)),
	}}
}

// accountJSON has an enterprise's fields as well as a user's, since GitHub's description asks for both.
type accountJSON struct {
	*github.User
	Slug string `json:"slug"`
}

type installationJSON struct {
	github.Installation
	Account        accountJSON       `json:"account"`
	Permissions    grant             `json:"permissions"`
	Events         []string          `json:"events"`
	SingleFileName null              `json:"single_file_name"`
	SuspendedAt    *github.Timestamp `json:"suspended_at"`
	SuspendedBy    *github.User      `json:"suspended_by"`
}

func (in *Installation) json() installationJSON {
	a, f, created := in.app, in.app.f, stamp(in.created)
	owner := f.userJSON(in.owner)
	owner.Name, owner.CreatedAt, owner.UpdatedAt = owner.Login, created, created
	j := installationJSON{Account: accountJSON{owner, in.owner}, Permissions: a.permissions, Events: a.events, Installation: github.Installation{
		ID: &in.ID, AppID: &a.ID, AppSlug: &a.Slug, TargetID: owner.ID, TargetType: owner.Type,
		RepositorySelection: new(selection), CreatedAt: created, UpdatedAt: created,
		AccessTokensURL: new(fmt.Sprintf("%s/app/installations/%d/access_tokens", f.APIURL, in.ID)),
		RepositoriesURL: new(f.APIURL + "/installation/repositories"),
		HTMLURL:         new(fmt.Sprintf("%s/settings/installations/%d", f.ServerURL, in.ID)),
	}}
	if !in.suspended.IsZero() {
		j.SuspendedAt, j.SuspendedBy = stamp(in.suspended), f.userJSON(in.owner)
	}
	return j
}

// briefJSON is all that an installation's events say of repositories. It lacks the default branch.
func briefJSON(repos []*Repo) []github.Repository {
	all := make([]github.Repository, len(repos))
	for i, r := range repos {
		all[i] = github.Repository{ID: &r.id, NodeID: nodeID(r.id), Name: &r.Name, FullName: &r.FullName, Private: new(true)}
	}
	return all
}

type deliveryJSON struct {
	ID             int64     `json:"id"`
	GUID           string    `json:"guid"`
	DeliveredAt    time.Time `json:"delivered_at"`
	Redelivery     bool      `json:"redelivery"`
	Duration       float64   `json:"duration"`
	Status         string    `json:"status"`
	StatusCode     int       `json:"status_code"`
	Event          string    `json:"event"`
	Action         *string   `json:"action"`
	InstallationID int64     `json:"installation_id"`
	RepositoryID   *int64    `json:"repository_id"`
}

func (d delivery) json() deliveryJSON {
	j := deliveryJSON{
		ID: d.ID, GUID: d.GUID, DeliveredAt: d.at, Redelivery: d.Redelivery, Status: "OK", StatusCode: d.Status,
		Event: d.Event, Action: orNull(d.Action), InstallationID: d.installationID,
	}
	if d.repoID != 0 {
		j.RepositoryID = &d.repoID
	}
	if d.Status == 0 {
		j.Status = "failed to connect to host"
	} else if d.Status >= http.StatusMultipleChoices {
		j.Status = fmt.Sprintf("Invalid HTTP Response: %d", d.Status)
	}
	return j
}
