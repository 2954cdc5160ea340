// Package setup registers the server's GitHub App from a manifest. A page on
// loopback sends the browser to GitHub, and GitHub sends it back with a code,
// which is traded for the App's credentials.
package setup

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

// flowTimeout is how long GitHub allows for the whole flow.
const flowTimeout = time.Hour

// An App is a registered App, without its secrets.
type App struct {
	ID         int64
	Name       string
	InstallURL string
}

// Progress receives the steps of a registration.
type Progress interface {
	// Ready gives the address that a person has to open.
	Ready(address string)
	// Setback gives a failure after which reloading the page tries again.
	Setback(err error)
}

// A flow is one registration.
type flow struct {
	options           Options
	progress          Progress
	host, path, state string
	manifest          string
	ended             chan struct{}

	mu       sync.Mutex // mu guards the fields below, and is held throughout an exchange.
	over     bool
	returned bool // The browser is back from GitHub, so the App exists.
	app      App
	err      error
}

// Register serves the page until the App's credentials are in o.Out, an hour has
// passed or ctx ends. It leaves a file only if GitHub gave credentials.
func Register(ctx context.Context, o Options, progress Progress) (App, error) {
	o, err := o.resolve()
	if err != nil {
		return App{}, err
	}
	// This only tests that the file can be created, because a killed process would leave it behind.
	file, err := reserve(o.Out)
	if err != nil {
		return App{}, err
	}
	if err := file.discard(); err != nil {
		return App{}, err
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return App{}, fmt.Errorf("cannot serve the page: %w", err)
	}
	defer func() { _ = listener.Close() }()
	f := &flow{
		options: o, progress: progress, ended: make(chan struct{}),
		host: listener.Addr().String(), path: "/" + rand.Text(), state: rand.Text(),
	}
	if f.manifest, err = o.manifest("http://" + f.host + f.path + "/done"); err != nil {
		return App{}, err
	}
	progress.Ready("http://" + f.host + f.path)
	f.serve(ctx, listener)
	return f.app, f.err
}

func (f *flow) serve(ctx context.Context, listener net.Listener) {
	server := &http.Server{Handler: f, ReadTimeout: 10 * time.Second, WriteTimeout: 2 * exchangeTimeout, MaxHeaderBytes: 64 << 10}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case <-f.ended:
	case err := <-failed:
		f.abandon(fmt.Errorf("cannot serve the page: %w", err))
	case <-time.After(flowTimeout):
		f.abandon(errors.New("gave up after an hour"))
	case <-ctx.Done():
		f.abandon(errors.New("stopped"))
	}
	// A second is enough to send the last page, and idle browser connections are not worth waiting for.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close()
	}
}

// abandon ends the flow with an error, unless an exchange that is under way ends it first.
func (f *flow) abandon(why error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.over:
	case f.returned:
		f.end(f.lostCredentials(why))
	default:
		f.end(fmt.Errorf("%w, and wrote nothing; if you had already created the App, delete it at %s before you try again", why, f.options.appsURL()))
	}
}

func (f *flow) end(err error) {
	f.over, f.err = true, err
	close(f.ended)
}

// lostCredentials adds to an error how to recover an App whose credentials were not saved.
func (f *flow) lostCredentials(why error) error {
	return fmt.Errorf("%w; the App is at %s, where you can give it a new key and webhook secret, or delete it and try again", why, f.options.appsURL())
}

// redeem ends the flow, unless its error leaves the code good for another try.
func (f *flow) redeem(ctx context.Context, code string) error {
	f.returned = true
	file, err := reserve(f.options.Out)
	if err != nil {
		return err
	}
	c, err := exchange(ctx, f.options.APIURL, code)
	if err != nil {
		if err = errors.Join(err, file.discard()); errors.Is(err, errSpent) {
			f.end(f.lostCredentials(err))
			return f.err
		}
		return err
	}
	f.app = App{ID: c.ID, Name: c.Name, InstallURL: c.Page + "/installations/new"}
	switch err := file.save(f.options, c); {
	case err != nil:
		f.end(f.lostCredentials(err))
	case c.Secret == "":
		f.end(fmt.Errorf("GitHub gave no webhook secret; set one at %s, and as LOOPTICK_WEBHOOK_SECRET in %s, which has the rest", f.options.appsURL(), f.options.Out))
	default:
		f.end(nil)
	}
	return f.err
}
