package setup

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

const longestName = 34 // GitHub's limit

// Options are the flags and the variables of `looptick serve setup`.
type Options struct {
	URL    string // URL is where GitHub reaches the server.
	Org    string // Org is empty for the account that is signed in.
	Name   string // Name is empty to choose it on GitHub.
	Out    string // Out is the file to create.
	Public bool   // Public lets any account install the App.

	ServerURL, APIURL string // Both are empty for github.com.
}

var orgName = lazyregexp.MustCompile(`^\w[\w-]*$`)

// resolve checks the options and fills in the defaults. URL becomes the webhook's.
func (o Options) resolve() (Options, error) {
	switch {
	case o.URL == "":
		return o, errors.New("--url is missing; give the address at which GitHub will reach the server, as in --url https://loops.example.com")
	case o.Org != "" && !orgName.MatchString(o.Org):
		return o, fmt.Errorf("--org %q is not an organisation's login; for github.com/acme, pass --org acme", o.Org)
	case utf8.RuneCountInString(o.Name) > longestName:
		return o, fmt.Errorf("--name is too long; GitHub takes at most %d characters", longestName)
	case o.Out == "" || o.Out == "-":
		return o, errors.New("--out must name a file; the credentials are never printed")
	}
	if err := o.resolveGitHub(); err != nil {
		return o, err
	}
	hook, err := address("--url", o.URL)
	if err != nil {
		return o, err
	}
	if o.ServerURL == ghapi.PublicServer && private(hook.Hostname()) {
		return o, fmt.Errorf("github.com cannot reach %s; give --url the public address of the server, or of a tunnel to it", hook.Hostname())
	}
	if o.URL = hook.String(); !strings.HasSuffix(hook.Path, "/webhook") {
		o.URL += "/webhook"
	}
	return o, nil
}

func (o *Options) resolveGitHub() error {
	server, err := address("GITHUB_SERVER_URL", cmp.Or(o.ServerURL, ghapi.PublicServer))
	if err != nil {
		return err
	}
	o.ServerURL = server.String()
	usual := ghapi.PublicAPI
	if o.ServerURL != ghapi.PublicServer {
		usual = o.ServerURL + ghapi.EnterprisePath
	}
	api, err := address("GITHUB_API_URL", cmp.Or(o.APIURL, usual))
	if err != nil {
		return err
	}
	// One GitHub would register the App, and another be given the code for its key.
	if o.APIURL = api.String(); (o.ServerURL == ghapi.PublicServer) != (o.APIURL == ghapi.PublicAPI) {
		return fmt.Errorf("%s is not the API of %s; set GITHUB_SERVER_URL and GITHUB_API_URL to the same GitHub", o.APIURL, o.ServerURL)
	}
	return nil
}

// address parses a web address, and drops its last slash. Its errors do not
// repeat the text, which may hold a password.
func address(source, text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(text, "/"))
	switch {
	case err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "":
		return nil, fmt.Errorf("%s is not a web address; write it as https://HOST", source)
	case u.User != nil || strings.ContainsAny(text, "?#"):
		return nil, fmt.Errorf("%s has a user, a query or a fragment; give only https://HOST, with a port and a path if needed", source)
	}
	u.Host = strings.ToLower(u.Host)
	return u, nil
}

func private(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return !ip.IsGlobalUnicast() || ip.IsPrivate()
	}
	return !strings.Contains(host, ".") || strings.HasSuffix(host, ".localhost")
}
