package git

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Credentials yield tokens that may expire.
type Credentials interface {
	Token(ctx context.Context) (string, error)
	// Discard is called with a token that the remote rejected.
	Discard(token string)
}

// lagging Credentials yield tokens that the remote may not know at first.
type lagging interface {
	Accepted(token string)
	// Lags reports whether a rejected token is worth another try, and if so waits for that.
	Lags(ctx context.Context, token string) bool
}

type fixedToken string

func (t fixedToken) Token(context.Context) (string, error) { return string(t), nil }
func (fixedToken) Discard(string)                          {}

// Remote makes url the repository's source, which it reaches with a token.
func (r *Repo) Remote(url, token string) *Remote {
	return r.RemoteWith(url, fixedToken(token), fixedToken(token))
}

// RemoteAsUser is Remote with the credentials that the user's own git has.
func (r *Repo) RemoteAsUser(address string) *Remote { return r.connect(userRunner(), address, login{}) }

// RemoteWith is Remote with tokens that are asked for at each use.
func (r *Repo) RemoteWith(address string, fetching, pushing Credentials) *Remote {
	l := login{fetching: fetching, pushing: pushing}
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		l.home = url.URL{Scheme: u.Scheme, Host: u.Host, Path: "/"}
	}
	return r.connect(userRunner(), address, l)
}

func (r *Repo) connect(git runner, address string, l login) *Remote {
	const name = "origin"
	if !git.prompts {
		git = git.with("GIT_TERMINAL_PROMPT=0")
	}
	git = r.in(git).configured(noSync, "remote."+name+".url="+address, "lfs.storage="+r.lfs)
	remote := &Remote{runner: git, name: name, repo: r, url: address, login: l}
	r.source = remote
	return remote
}

// Remote reaches one of the clone's remotes with the person's own credentials.
func (c *Clone) Remote(ctx context.Context, name string) (*Remote, error) {
	names, err := c.Remotes(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(names, name) {
		return nil, fmt.Errorf("this repository has no remote named %q; add it with `git remote add`, or name another with --remote=NAME", name)
	}
	c.remote = name
	return &Remote{runner: c.prompting(), name: name, clone: c}, nil
}

// repositoryVariables are removed, because they point git at the caller's repository when a hook runs looptick.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_NAMESPACE",
}

// userRunner runs git outside any clone, with the user's own proxy, certificate and credential settings.
func userRunner() runner {
	git := runner{env: slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(repositoryVariables, name)
	})}
	// Our calls to GitHub's API trust this file, and most builds of git ignore it.
	if file := os.Getenv("SSL_CERT_FILE"); file != "" && os.Getenv("GIT_SSL_CAINFO") == "" {
		git = git.with("GIT_SSL_CAINFO=" + file)
	}
	return git.with("LC_ALL=C").configured(quiet...)
}

// A login is the tokens for one host. With the zero login, git uses the user's own credentials.
type login struct {
	home              url.URL
	fetching, pushing Credentials
}

// call runs a command with a token, and retries once with a new token if that is rejected.
func (l login) call(ctx context.Context, as Credentials, git runner, stdin string, args ...string) (string, error) {
	if l.home.Host == "" {
		return git.online(ctx, stdin, args...)
	}
	var out, refused string
	var denial error
	for range 2 {
		token, err := as.Token(ctx)
		if err != nil {
			return "", err
		} else if denial != nil && token == refused {
			break
		}
		signed := git.configured(l.settings(token)...)
		out, denial = signed.online(ctx, stdin, args...)
		if young, ok := as.(lagging); ok {
			for errors.Is(denial, ErrDenied) && young.Lags(ctx, token) {
				out, denial = signed.online(ctx, stdin, args...)
			}
			if denial == nil {
				young.Accepted(token)
			}
		}
		if errors.Is(denial, errRedirected) {
			// Git would send the token to the redirect's target, so retry without it.
			return git.online(ctx, stdin, args...)
		} else if !errors.Is(denial, ErrDenied) {
			break
		}
		as.Discard(token)
		refused = token
	}
	return out, denial
}

// settings make git send a token to the login's host and to no other.
func (l login) settings(token string) []string {
	home, host := l.home.String(), l.home.Hostname()
	return []string{
		"http." + home + ".followRedirects=false",
		// An empty value clears what the machine has configured.
		"credential." + home + ".helper=", "http." + home + ".extraHeader=",
		"http." + home + ".extraHeader=Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token)),
		// Submodules are often named by their SSH address, for which a runner has no key.
		"url." + home + ".insteadOf=git@" + host + ":", "url." + home + ".insteadOf=ssh://git@" + host + "/",
	}
}
