package agent

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"time"
)

// A login signs the proxy's requests where no key is stored. The proxy forwards one request at a time, so it needs no lock.
type login interface {
	// refresh makes the login ready to sign.
	refresh(ctx context.Context) error
	sign(r *http.Request, body []byte) error
	// discard forgets a token that was refused, and reports whether another can be had.
	discard() bool
	// secrets are the values that it has used.
	secrets() []string
}

// A signIn is a provider's way to do without a stored key.
type signIn struct {
	// variable selects it, when it is set.
	variable string
	// carrier is the variable in which the program gets its throw-away key.
	carrier string
	// login reads the job's settings, and calls nothing.
	login func(job Job, upstream string) (login, error)
	// fix is the advice for when the provider refuses the login.
	fix string
}

// A signInError is a failure to sign in that may pass.
type signInError string

func (e signInError) Error() string { return string(e) }

// signInTimeout bounds each request for a token.
const signInTimeout = 30 * time.Second

// signing is a transport that signs each request with a login.
type signing struct{ login }

func (s signing) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body) // The proxy has it in memory.
	}
	for again := true; ; again = false {
		out := r.Clone(r.Context())
		out.Body = io.NopCloser(bytes.NewReader(body))
		for _, name := range keyHeaders {
			out.Header.Del(name)
		}
		err := s.refresh(r.Context())
		if err == nil {
			err = s.sign(out, body)
		}
		if err != nil {
			return nil, err
		}
		resp, err := http.DefaultTransport.RoundTrip(out)
		if err != nil || resp.StatusCode != http.StatusUnauthorized || !again || !s.discard() {
			return resp, err
		}
		_ = resp.Body.Close()
	}
}

// A bearer is a login by a short-lived token, which it replaces once half of its life has passed.
type bearer struct {
	fetch func(context.Context) (token string, life time.Duration, err error)
	// beta is the feature of Anthropic's API that such a token needs, if any.
	beta string

	tokens           []string // the last is in use
	renewAt, expires time.Time
}

func (b *bearer) refresh(ctx context.Context) error {
	now := time.Now()
	if now.Before(b.renewAt) {
		return nil
	}
	token, life, err := b.fetch(ctx)
	if err == nil {
		b.tokens, b.renewAt, b.expires = append(b.tokens, token), now.Add(life/2), now.Add(life)
	} else if time.Now().After(b.expires) {
		return err
	}
	return nil
}

func (b *bearer) sign(r *http.Request, _ []byte) error {
	r.Header.Set("Authorization", "Bearer "+b.tokens[len(b.tokens)-1])
	if b.beta != "" {
		r.Header.Set(betaHeader, strings.Join(append(r.Header.Values(betaHeader), b.beta), ","))
	}
	return nil
}

func (b *bearer) discard() bool {
	b.renewAt, b.expires = time.Time{}, time.Time{}
	return true
}

func (b *bearer) secrets() []string { return b.tokens }
