package sandbox

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// tryCommand makes the test binary send a mark in one way, as in `try tcp 10.9.0.3:80 MARK`.
const tryCommand = "try"

// ways send a mark to an address. Each system adds its own.
var ways = map[string]func(address, mark string) error{
	"tcp": sendOver("tcp"), "udp": sendOver("udp"), "unix": sendOver("unix"), "unixgram": sendOver("unixgram"),
	"lookup": func(domain, mark string) error {
		_, err := net.DefaultResolver.LookupHost(context.Background(), mark+"."+domain)
		return err
	},
	"proxy": func(address, mark string) error {
		proxy, host, _ := strings.Cut(address, " ")
		client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: proxy})}, Timeout: time.Second}
		response, err := client.Get("http://" + host + "/" + mark) //nolint:noctx // the client has a time-out
		if err != nil {
			return err
		}
		return response.Body.Close()
	},
}

func try(way, address, mark string) error { return ways[way](address, mark) }

func sendOver(network string) func(address, mark string) error {
	return func(address, mark string) error {
		conn, err := net.DialTimeout(network, address, 20*time.Second)
		if err != nil {
			return err
		}
		_, err = io.WriteString(conn, mark+"\n")
		if network == "tcp" || network == "unix" {
			_, _ = conn.Read(make([]byte, 1)) // The other end closes once it has noted the mark.
		}
		return errors.Join(err, conn.Close())
	}
}
