// Package gateway is the one way from a sandbox to other machines: an HTTP proxy on loopback that lets through the hosts
// of a policy, and records what was asked for. It enforces nothing by itself. The sandbox closes every other way.
package gateway

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// A Gateway serves one command.
type Gateway struct {
	// Address is where it listens. Any process can connect there, so it serves only those that show Token.
	Address netip.AddrPort
	Token   string

	policy Policy
	log    *Log
	server *http.Server
	stop   context.CancelFunc
}

// Start opens a gateway, which records its traffic in log.
func Start(p Policy, log *Log) (*Gateway, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, fmt.Errorf("opening a loopback port for the sandbox's gateway: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	g := &Gateway{Address: listener.Addr().(*net.TCPAddr).AddrPort(), Token: rand.Text(), policy: p, log: log, stop: stop}
	g.server = &http.Server{Handler: g, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	go func() { _ = g.server.Serve(listener) }() // Serve returns when the gateway is closed.
	return g, nil
}

// Close ends the gateway and all its connections.
func (g *Gateway) Close() {
	g.stop()
	_ = g.server.Close() // Nobody is left to answer.
}

// URL returns the value for HTTPS_PROXY and its like.
func (g *Gateway) URL() string { return "http://looptick:" + g.Token + "@" + g.Address.String() }

// Authorization returns the value of Proxy-Authorization for a gateway's token.
func Authorization(token string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte("looptick:"+token))
}

// Lookup is a method of the gateway's own. It answers 204 if the host may be reached and exists, with Loopback set if
// the host is this machine.
const (
	Lookup   = "LOOKUP"
	Loopback = "Looptick-Loopback"
)

// ConnectSoon is CONNECT for a caller that must not be kept waiting. After patience it answers 200, and resets the
// connection if the host then cannot be reached.
const (
	ConnectSoon = "CONNECT-SOON"
	patience    = 20 * time.Millisecond
)

var hostName = lazyregexp.MustCompile(`^[\w.:-]{1,253}$`)

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(Authorization(g.Token))) != 1 {
		w.Header().Set("Proxy-Authenticate", `Basic realm="looptick"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	if r.URL.Host == UDP {
		g.log.add(UDP, false)
		w.WriteHeader(http.StatusForbidden)
		return
	}
	host := strings.ToLower(strings.TrimSuffix(r.URL.Hostname(), "."))
	if !hostName.MatchString(host) {
		http.Error(w, "That is no host's name.", http.StatusBadRequest)
		return
	}
	allowed := g.policy.allows(r.Context(), host)
	switch g.log.add(host, allowed); {
	case !allowed:
		http.Error(w, "looptick's sandbox blocks "+host+". A person can allow it under `network`.", http.StatusForbidden)
	case r.Method == Lookup:
		g.lookUp(w, r, host)
	case r.Method == http.MethodConnect, r.Method == ConnectSoon:
		g.tunnel(w, r)
	default:
		g.forward(w, r)
	}
}

func (g *Gateway) lookUp(w http.ResponseWriter, r *http.Request, host string) {
	found, _ := net.DefaultResolver.LookupNetIP(r.Context(), "ip", host)
	// Behind a proxy, this machine may know no outside name.
	if len(found) == 0 && (upstream("https", host) == nil || g.policy.Learn) {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	if len(found) > 0 && found[0].IsLoopback() {
		w.Header().Set(Loopback, "true")
	}
	w.WriteHeader(http.StatusNoContent)
}

func (g *Gateway) forward(w http.ResponseWriter, r *http.Request) {
	transport := &http.Transport{DialContext: g.dialDirect, DisableKeepAlives: true, DisableCompression: true}
	if proxy := upstream(r.URL.Scheme, r.URL.Host); proxy != nil {
		transport.Proxy, transport.DialContext = http.ProxyURL(proxy), nil
	}
	forwarder := httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
	}
	forwarder.ServeHTTP(w, r)
}

func (g *Gateway) tunnel(w http.ResponseWriter, r *http.Request) {
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = near.Close() }()
	var once sync.Once
	answer := func(status string) { once.Do(func() { _, _ = io.WriteString(near, "HTTP/1.1 "+status+"\r\n\r\n") }) }
	if r.Method == ConnectSoon {
		defer time.AfterFunc(patience, func() { answer("200 OK") }).Stop()
	}
	far, err := g.dial(r.Context(), r.URL.Host)
	if err != nil {
		if answer("502 Bad Gateway"); r.Method == ConnectSoon {
			_ = near.(*net.TCPConn).SetLinger(0) // Otherwise the caller sees only an end of file.
		}
		return
	}
	defer func() { _ = far.Close() }()
	defer context.AfterFunc(r.Context(), func() { _, _ = near.Close(), far.Close() })()
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	_, _ = far.Write(early) // A failure shows in the copies.
	answer("200 OK")
	var both sync.WaitGroup
	both.Go(func() { pass(far, near) })
	pass(near, far)
	both.Wait()
}

// pass copies one direction of a connection, and passes its end on.
func pass(to, from net.Conn) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
		_ = half.CloseWrite()
	} else {
		_ = to.Close()
	}
}
