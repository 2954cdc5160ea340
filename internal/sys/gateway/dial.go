package gateway

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"
)

const dialTimeout = 30 * time.Second

// upstream returns the proxy through which looptick's own environment says to reach an address, or nil.
func upstream(scheme, address string) *url.URL {
	proxy, _ := httpproxy.FromEnvironment().ProxyFunc()(&url.URL{Scheme: scheme, Host: address})
	return proxy
}

// dial connects to an address as looptick itself would.
func (g *Gateway) dial(ctx context.Context, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	via := upstream("https", address)
	switch {
	case via == nil:
		return g.dialDirect(ctx, "tcp", address)
	case strings.HasPrefix(via.Scheme, "socks"):
		socks, err := proxy.FromURL(via, proxy.Direct)
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
	default:
		return connectThrough(ctx, via, address)
	}
}

// dialDirect looks at the address that a name resolves to. This machine is refused, since commands reach it
// directly, and some of its ports are closed to them.
func (g *Gateway) dialDirect(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(resolved)
		addr := to.Addr().Unmap()
		if err != nil || addr.IsLoopback() || addr.IsUnspecified() || isLinkLocal(addr) && !slices.Contains(g.policy.Hosts, addr.String()) {
			return errors.New("looptick's sandbox does not connect to " + resolved)
		}
		return nil
	}}
	return dialer.DialContext(ctx, network, address)
}

func connectThrough(ctx context.Context, via *url.URL, address string) (conn net.Conn, err error) {
	if via.Scheme == "https" {
		conn, err = new(tls.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), "443")))
	} else {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), "80")))
	}
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	authorization := ""
	if password, _ := via.User.Password(); via.User != nil {
		authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(via.User.Username()+":"+password))
	}
	answer, err := Ask(conn, http.MethodConnect, address, authorization)
	if err == nil && answer.Status != http.StatusOK {
		err = fmt.Errorf("the proxy %s answers %d", via.Host, answer.Status)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// An Answer is the head of a proxy's response.
type Answer struct {
	Status int
	Header http.Header
}

// Ask sends a proxy one request. It reads no byte beyond the response's head, as those belong to the tunnel.
func Ask(conn io.ReadWriter, method, target, authorization string) (Answer, error) {
	request := method + " " + target + " HTTP/1.1\r\nHost: " + strings.TrimPrefix(target, "http://") + "\r\n"
	if authorization != "" {
		request += "Proxy-Authorization: " + authorization + "\r\n"
	}
	if _, err := io.WriteString(conn, request+"\r\n"); err != nil {
		return Answer{}, err
	}
	const longest = 16 << 10
	var head []byte
	for next := make([]byte, 1); !bytes.HasSuffix(head, []byte("\r\n\r\n")) && len(head) < longest; head = append(head, next...) {
		if _, err := io.ReadFull(conn, next); err != nil {
			return Answer{}, err
		}
	}
	response, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(head)), &http.Request{Method: http.MethodHead})
	if err != nil {
		return Answer{}, err
	}
	return Answer{response.StatusCode, response.Header}, response.Body.Close()
}

// Variables are those through which programs learn of a proxy.
var Variables = []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"}

// Upstreams returns the proxies that looptick's environment names.
func Upstreams() (proxies []*url.URL) {
	for _, name := range Variables {
		value := os.Getenv(name)
		if !strings.Contains(value, "://") {
			value = "http://" + value
		}
		if u, err := url.Parse(value); err == nil && u.Host != "" && !slices.ContainsFunc(proxies, func(seen *url.URL) bool { return seen.Host == u.Host }) {
			proxies = append(proxies, u)
		}
	}
	return proxies
}

// LocalUpstreamPorts returns the ports of those proxies that are on this machine, and so would be a way round the gateway.
func LocalUpstreamPorts() (ports []uint16) {
	for _, u := range Upstreams() {
		found, _ := net.DefaultResolver.LookupNetIP(context.Background(), "ip", u.Hostname())
		if slices.ContainsFunc(found, IsOwn) {
			port, _ := strconv.ParseUint(cmp.Or(u.Port(), "80"), 10, 16)
			ports = append(ports, uint16(port))
		}
	}
	return ports
}

var ownAddresses = sync.OnceValue(func() []net.Addr {
	all, _ := net.InterfaceAddrs() // Without them, only loopback's own addresses count.
	return all
})

// IsOwn reports whether an address is this machine's, and so is reached through loopback.
func IsOwn(addr netip.Addr) bool {
	return addr.IsLoopback() || addr.IsUnspecified() || slices.ContainsFunc(ownAddresses(), func(own net.Addr) bool {
		network, ok := own.(*net.IPNet)
		return ok && network.IP.Equal(addr.AsSlice())
	})
}
