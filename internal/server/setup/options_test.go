package setup

import (
	"cmp"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/sys/ghapi"
)

func TestAddressesAreCompleted(t *testing.T) {
	const ghes = "https://git.example.com"
	for _, c := range []struct{ given, want Options }{
		{Options{URL: "https://Loops.example.com/"}, Options{URL: "https://loops.example.com/webhook", ServerURL: ghapi.PublicServer, APIURL: ghapi.PublicAPI}},
		{Options{URL: "https://example.com:8443/a/webhook/", ServerURL: "https://github.com/"}, Options{URL: "https://example.com:8443/a/webhook", ServerURL: ghapi.PublicServer, APIURL: ghapi.PublicAPI}},
		{Options{URL: "http://webhook", ServerURL: ghes + "/"}, Options{URL: "http://webhook/webhook", ServerURL: ghes, APIURL: ghes + "/api/v3"}},
		{Options{URL: "http://10.0.0.2/a", ServerURL: ghes, APIURL: "https://api.example.com/"}, Options{URL: "http://10.0.0.2/a/webhook", ServerURL: ghes, APIURL: "https://api.example.com"}},
	} {
		c.given.Out, c.want.Out = "a.env", "a.env"
		if got, err := c.given.resolve(); err != nil || got != c.want {
			t.Errorf("%+v gives %+v, %v", c.given, got, err)
		}
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	const good = "https://loops.example.com"
	for _, c := range []struct {
		given Options
		want  string
	}{
		{Options{}, "--url is missing"},
		{Options{URL: "loops.example.com"}, "--url is not a web address"},
		{Options{URL: "https://"}, "--url is not a web address"},
		{Options{URL: "https://ann:hunter2@example.com"}, "--url has a user"},
		{Options{URL: good + "?a"}, "a query"},
		{Options{URL: "http://localhost:8080"}, "cannot reach localhost"},
		{Options{URL: "http://[::1]"}, "cannot reach ::1"},
		{Options{URL: "http://192.168.1.2"}, "cannot reach 192.168.1.2"},
		{Options{URL: good, Org: "acme/app"}, "--org"},
		{Options{URL: good, Name: strings.Repeat("n", 35)}, "--name is too long"},
		{Options{URL: good, Out: "-"}, "--out must name a file"},
		{Options{URL: good, ServerURL: "git.example.com"}, "GITHUB_SERVER_URL is not"},
		{Options{URL: good, APIURL: "https://git.example.com/api/v3"}, "the same GitHub"},
		{Options{URL: good, ServerURL: "https://git.example.com", APIURL: ghapi.PublicAPI}, "the same GitHub"},
	} {
		c.given.Out = cmp.Or(c.given.Out, "a.env")
		if _, err := c.given.resolve(); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v gives %v, want %q", c.given, err, c.want)
		}
	}
}
