package forge

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

func getApp(c *call) reply { return reply{http.StatusOK, c.app.json()} }

func listInstallations(c *call) reply {
	return reply{http.StatusOK, paginate(c, c.app.installations, (*Installation).json)}
}

func createAccessToken(c *call) reply {
	var wish struct {
		Repositories []string
		IDs          []int64 `json:"repository_ids"`
		Permissions  grant
	}
	in := c.app.installation(c.number("installation_id"))
	switch {
	case in == nil:
		return notFound
	case !in.suspended.IsZero():
		return refuse(http.StatusForbidden, suspendedMessage)
	case len(c.body) > 0 && !c.decode(&wish):
		return badJSON
	}
	only, ok := in.narrow(wish.Repositories, wish.IDs)
	if !ok {
		return refuse(http.StatusUnprocessableEntity, "There is at least one repository that does not exist or is not accessible to the parent installation.")
	}
	for scope, level := range wish.Permissions {
		if !c.app.permissions.allow(scope, level) {
			return refuse(http.StatusUnprocessableEntity, "The permissions requested are not granted to this installation.")
		}
	}
	if len(wish.Permissions) == 0 {
		wish.Permissions = c.app.permissions
	}
	a := in.mint(only, wish.Permissions)
	var repos []repoJSON
	for _, r := range only {
		repos = append(repos, r.json())
	}
	return reply{http.StatusCreated, struct {
		Token       string     `json:"token"`
		Expires     time.Time  `json:"expires_at"`
		Permissions grant      `json:"permissions"`
		Selection   string     `json:"repository_selection"`
		Repos       []repoJSON `json:"repositories,omitempty"`
	}{a.secret, a.expires.UTC().Truncate(time.Second), a.permissions, selection, repos}}
}

// narrow finds repositories by their names, without the owner, and by their ids. All must be the installation's.
func (in *Installation) narrow(names []string, ids []int64) (only []*Repo, ok bool) {
	for _, r := range in.repos {
		if slices.Contains(names, r.Name) || slices.Contains(ids, r.id) {
			only, names, ids = append(only, r), without(names, r.Name), without(ids, r.id)
		}
	}
	return only, len(names)+len(ids) == 0
}

func listInstalledRepos(c *call) reply {
	var repos []*Repo
	switch t := c.token; {
	case t.personal():
		return refuse(http.StatusForbidden, "You must authenticate with an installation access token in order to list repositories for an installation.")
	case t.run != nil:
		repos = []*Repo{t.run.repo}
	default:
		repos = slices.DeleteFunc(slices.Clone(t.access.installation.repos), func(r *Repo) bool { return !t.sees(r) })
	}
	return reply{http.StatusOK, struct {
		Total     int        `json:"total_count"`
		Selection string     `json:"repository_selection"`
		Repos     []repoJSON `json:"repositories"`
	}{len(repos), selection, paginate(c, repos, (*Repo).json)}}
}

// listDeliveries pages by a cursor, so that new deliveries do not shift the pages.
func listDeliveries(c *call) reply {
	query := c.URL.Query()
	var from int64
	if cursor := query.Get("cursor"); cursor != "" {
		if _, err := fmt.Sscanf(cursor, "v1_%d", &from); err != nil {
			return refuse(http.StatusBadRequest, "Invalid cursor")
		}
	}
	page, size, status := []deliveryJSON{}, c.pageSize(), query.Get("status")
	for _, d := range slices.Backward(c.app.hook.log) {
		succeeded := d.Status >= http.StatusOK && d.Status < http.StatusBadRequest
		if from != 0 && d.ID > from || status != "" && succeeded != (status == "success") {
			continue
		}
		if len(page) == size {
			query.Set("cursor", "v1_"+strconv.FormatInt(d.ID, 10))
			c.header.Set("Link", c.link("next", query))
			break
		}
		page = append(page, d.json())
	}
	return reply{http.StatusOK, page}
}

func getDelivery(c *call) reply {
	d, ok := c.delivery()
	if !ok {
		return notFound
	}
	type message struct {
		Headers map[string]string `json:"headers"`
		Payload json.RawMessage   `json:"payload"`
	}
	return reply{http.StatusOK, struct {
		deliveryJSON
		Request  message `json:"request"`
		Response message `json:"response"` // not kept
	}{d.json(), message{c.app.headers(d), d.Payload}, message{}}}
}

func createAttempt(c *call) reply {
	d, ok := c.delivery()
	if !ok {
		return notFound
	}
	c.app.redeliver(d)
	return reply{http.StatusAccepted, struct{}{}}
}

func (c *call) delivery() (delivery, bool) {
	id := c.number("delivery_id")
	for _, d := range c.app.hook.log {
		if d.ID == id {
			return d, true
		}
	}
	return delivery{}, false
}
