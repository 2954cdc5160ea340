package forge

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"slices"
	"sync"
	"time"
)

// App is a GitHub App. Its exported fields never change.
type App struct {
	ID int64
	// Bot is the author of whatever its tokens write, and Secret signs its webhooks.
	Slug, Bot, Secret string
	// PEM is its private key, in PKCS #1.
	PEM []byte

	f             *Forge
	key           *rsa.PublicKey
	created       time.Time
	permissions   grant
	events        []string
	installations []*Installation
	tokenLife     time.Duration
	lag           int
	minted        []*access
	requests      int
	hook          webhook
}

// Mint is an installation token that an App was given.
type Mint struct {
	Token string
	// Repos are the full names that it was narrowed to. None means all of the installation's.
	Repos []string
	// Permissions are those that it has, which always include metadata.
	Permissions map[string]string
}

// appKey is shared by all Apps, because making a key is slow.
var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// CreateApp registers an App with the permissions and events that looptick's server needs.
func (f *Forge) CreateApp(slug string) *App {
	f.t.Helper()
	defer f.lock()()
	return f.createApp(slug,
		grant{"contents": "write", "issues": "write", "pull_requests": "write", "statuses": "write", "actions": "write", "checks": "read"},
		[]string{"push", "issues", "issue_comment", "pull_request", "pull_request_review", "pull_request_review_comment", "workflow_run", "merge_group"})
}

func (f *Forge) createApp(slug string, permissions map[string]string, events []string) *App {
	f.t.Helper()
	key, err := appKey()
	f.must(err)
	a := &App{
		ID: f.nextID(), Slug: slug, Bot: slug + "[bot]", Secret: rand.Text(),
		PEM: pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
		f:   f, key: &key.PublicKey, created: now(), tokenLife: time.Hour,
		permissions: grant(permissions).withMetadata(), events: append([]string{}, events...),
	}
	a.hook.idle.L = &f.mu
	f.userID(a.Bot)
	f.apps = append(f.apps, a)
	return a
}

// Lack takes a permission, such as "checks", from the App, as if it had been registered without it.
func (a *App) Lack(permission string) {
	defer a.f.lock()()
	delete(a.permissions, permission)
}

// Requests counts the REST and git requests made with the App's JWT or its tokens, refused ones too.
func (a *App) Requests() int {
	defer a.f.lock()()
	return a.requests
}

// SetTokenLife sets how long the tokens minted from now on last. At first it is an hour.
func (a *App) SetTokenLife(d time.Duration) {
	defer a.f.lock()()
	a.tokenLife = d
}

// RevokeTokens ends every token minted so far.
func (a *App) RevokeTokens() {
	defer a.f.lock()()
	for _, m := range a.minted {
		m.expires = time.Time{}
	}
}

// Minted lists the App's installation tokens, oldest first.
func (a *App) Minted() (all []Mint) {
	defer a.f.lock()()
	for _, m := range a.minted {
		mint := Mint{Token: m.secret, Permissions: maps.Clone(m.permissions)}
		for _, r := range m.only {
			mint.Repos = append(mint.Repos, r.FullName)
		}
		all = append(all, mint)
	}
	return all
}

// installation is nil for one that is gone.
func (a *App) installation(id int64) *Installation {
	if at := slices.IndexFunc(a.installations, func(in *Installation) bool { return in.ID == id }); at >= 0 {
		return a.installations[at]
	}
	return nil
}
