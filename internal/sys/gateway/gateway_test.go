package gateway

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"
)

// The upstream proxy stands for every far host, so nothing leaves loopback.
func TestGatewayBehindAProxy(t *testing.T) {
	var asked []string
	far := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, r.Method+" "+r.Host)
		_, _ = io.WriteString(w, "far")
	}))
	defer far.Close()
	for _, name := range Variables {
		t.Setenv(name, far.URL)
	}
	t.Setenv("NO_PROXY", "")
	t.Setenv("no_proxy", "")
	var log Log
	g, err := Start(Policy{Hosts: []string{"*.example.test"}}, &log)
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()

	for _, c := range []struct {
		method, target, token string
		status                int
	}{
		{http.MethodConnect, "api.example.test:443", g.Token, http.StatusOK},
		{http.MethodGet, "http://www.example.test", g.Token, http.StatusOK},
		{http.MethodConnect, "api.example.test:443", "another", http.StatusProxyAuthRequired},
		{http.MethodConnect, "notexample.test:443", g.Token, http.StatusForbidden},
		{http.MethodGet, "http://Other.test.", g.Token, http.StatusForbidden},
		{Lookup, "http://other.test.search.test", g.Token, http.StatusForbidden},
	} {
		conn, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(g.Address))
		if err != nil {
			t.Fatal(err)
		}
		if answer, err := Ask(conn, c.method, c.target, Authorization(c.token)); answer.Status != c.status {
			t.Errorf("%s %s: got %d, %v", c.method, c.target, answer.Status, err)
		}
		_ = conn.Close()
	}
	if want := []string{"CONNECT api.example.test:443", "GET www.example.test"}; !slices.Equal(asked, want) {
		t.Errorf("the proxy was asked %q", asked)
	}
	if traffic := log.Take(); !slices.Equal(traffic.Blocked, []string{"notexample.test", "other.test"}) || len(traffic.Reached) != 2 {
		t.Errorf("got %+v", traffic)
	}
	if u, _ := url.Parse(far.URL); len(LocalUpstreamPorts()) == 0 || u.Port() != fmt.Sprint(LocalUpstreamPorts()[0]) {
		t.Errorf("the ports are %v", LocalUpstreamPorts())
	}
}
