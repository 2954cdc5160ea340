package ghapi

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	gh "github.com/google/go-github/v66/github"
)

// An App makes the calls that a GitHub App makes in its own name.
type App struct {
	id        int64
	key       *rsa.PrivateKey
	apiURL    string
	transport http.RoundTripper // All clients share it, so that connections are reused.
	api       *gh.Client
}

// NewApp returns the App with that id at apiURL. Every request goes through wire.
func NewApp(apiURL string, id int64, key *rsa.PrivateKey, transport http.RoundTripper) (_ *App, err error) {
	a := &App{id: id, key: key, apiURL: apiURL, transport: transport}
	a.api, err = newAPI(apiURL, a.signing())
	return a, err
}

// signing returns a new transport each time, as ghinstallation writes to the one that it is given.
func (a *App) signing() *ghinstallation.AppsTransport {
	t := ghinstallation.NewAppsTransportFromPrivateKey(retrying(a.transport), a.id, a.key)
	t.BaseURL = a.apiURL
	return t
}

// Bot returns the name under which the App writes.
func (a *App) Bot(ctx context.Context) (string, error) {
	app, _, err := a.api.Apps.Get(ctx, "")
	if status := statusOf(err); status == http.StatusUnauthorized || status == http.StatusNotFound {
		return "", fmt.Errorf("%s does not accept the key for the App %d (%s); check that the id and the key are the same App's, and that this machine's clock is right", a.apiURL, a.id, messageOf(err))
	} else if err != nil {
		return "", fmt.Errorf("asking %s about the App: %w", a.apiURL, err)
	}
	return app.GetSlug() + "[bot]", nil
}

// Installations returns the ids of the installations that are not suspended.
func (a *App) Installations(ctx context.Context) (ids []int64, err error) {
	for opts := (&gh.ListOptions{PerPage: 100}); ; {
		page, resp, err := a.api.Apps.ListInstallations(ctx, opts)
		if err != nil {
			return nil, fmt.Errorf("listing installations: %w", err)
		}
		for _, in := range page {
			if in.SuspendedAt == nil {
				ids = append(ids, in.GetID())
			}
		}
		if opts.Page = resp.NextPage; opts.Page == 0 {
			return ids, nil
		}
	}
}

// A Delivery is one try at sending a webhook. All tries for an event have one GUID.
type Delivery struct {
	ID            int64
	GUID          string
	Event, Action string
	Repository    int64
	At            time.Time
	Accepted      bool
	Again         bool // Again says that this is a redelivery.
}

// Deliveries calls visit for each of the App's deliveries, newest first, until it returns false.
func (a *App) Deliveries(ctx context.Context, visit func(Delivery) bool) error {
	for opts := (&gh.ListCursorOptions{PerPage: 100}); ; {
		page, resp, err := a.api.Apps.ListHookDeliveries(ctx, opts)
		if err != nil {
			return fmt.Errorf("listing deliveries: %w", err)
		}
		for _, d := range page {
			if !visit(Delivery{
				ID: d.GetID(), GUID: d.GetGUID(), Event: d.GetEvent(), Action: d.GetAction(), Repository: d.GetRepositoryID(),
				At: d.GetDeliveredAt().Time, Accepted: d.GetStatusCode()/100 == 2, Again: d.GetRedelivery(),
			}) {
				return nil
			}
		}
		if opts.Cursor = resp.Cursor; opts.Cursor == "" {
			return nil
		}
	}
}

// Payload returns the body of a delivery.
func (a *App) Payload(ctx context.Context, delivery int64) ([]byte, error) {
	d, _, err := a.api.Apps.GetHookDelivery(ctx, delivery)
	if statusOf(err) == http.StatusNotFound {
		err = ErrNotFound
	}
	if err != nil {
		return nil, fmt.Errorf("reading the delivery %d: %w", delivery, err)
	}
	return d.GetRequest().GetRawPayload(), nil
}

// Redeliver asks GitHub to send a delivery again.
func (a *App) Redeliver(ctx context.Context, delivery int64) error {
	_, _, err := a.api.Apps.RedeliverHookDelivery(ctx, delivery)
	if _, accepted := errors.AsType[*gh.AcceptedError](err); err != nil && !accepted {
		return fmt.Errorf("asking for the delivery %d again: %w", delivery, err)
	}
	return nil
}
