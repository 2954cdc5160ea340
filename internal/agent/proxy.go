package agent

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/secret"
)

// A proxy keeps the model key out of the sandbox. The program gets a throw-away
// key, which the proxy exchanges for the real one for the length of one call.
// It meters each response, and forwards nothing once the call has reached its cap.
type proxy struct {
	upstream *url.URL
	keys     map[string]string // the real keys, by their throw-away keys
	login    login             // nil where a key is stored
	cloud    *cloud
	headers  http.Header
	server   *http.Server
	stop     context.CancelFunc // ends the requests
	// permanent is called on a failure that the program should not retry.
	permanent func(failure)
	bill      *account
	// atCap is called when a request is refused for its cost.
	atCap       func()
	openNetwork bool
	// turn is held for the length of a request. With one at a time, only one response can pass the cap.
	turn    chan struct{}
	closing sync.Once

	mu       sync.Mutex
	answered bool
	failures []failure // since the last answer
}

// maxFailures in a row end a call, because programs retry for minutes and hold the runner, which our back-off does
// not.
const maxFailures = 4

var (
	keyHeaders = []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key"}
	// The agent's shell can reach the proxy too, and must not manage the key's account.
	modelRoute = lazyregexp.MustCompile(`^(/v1|/v1beta)?/(messages|responses|responses/compact|chat/completions|models/[\w.-]+:(streamG|g)enerateContent)$`)
	countRoute = lazyregexp.MustCompile(`^(/v1|/v1beta)?/(messages/count_tokens|models/[\w.-]+:countTokens)$`)
)

// open starts the proxy if the job has a key or a login for p, and returns the job with
// p's variables pointing at it.
func (x *proxy) open(ctx context.Context, job Job, p provider) (Job, error) {
	x.keys, x.headers, x.turn, x.openNetwork = map[string]string{}, http.Header{}, make(chan struct{}, 1), job.OpenNetwork
	base := job.lookup(p.baseURL)
	var err error
	if x.login, err = p.loginFor(job); err != nil {
		return job, err
	}
	if x.cloud = p.cloud; x.cloud != nil {
		for _, name := range anthropic.keys {
			job = job.with(name, "")
		}
		job.Env = append(job.Env, x.cloud.settings...)
	}
	for _, name := range p.keys {
		if key := strings.TrimSpace(job.lookup(name)); key != "" {
			throwaway := "looptick-" + rand.Text()
			x.keys[throwaway], job = key, job.with(name, throwaway)
		}
	}
	if x.login != nil {
		throwaway := "looptick-" + rand.Text()
		x.keys[throwaway], job = throwaway, job.with(p.signIn.carrier, throwaway)
	}
	if len(x.keys) == 0 {
		return job.with(p.baseURL, base).with(p.headers, job.lookup(p.headers)), nil
	}
	if x.upstream, err = url.Parse(cmp.Or(base, p.upstream)); err != nil || x.upstream.Host == "" || !strings.HasPrefix(x.upstream.Scheme, "http") {
		return job, settingError(p.baseURL + " must be the address of the model's API, starting with https:// or http://.")
	}
	for line := range strings.Lines(job.lookup(p.headers)) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			x.headers.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	if x.login != nil {
		// A login that fails is reported before the program starts.
		if err := x.login.refresh(ctx); err != nil {
			return job, err
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return job, fmt.Errorf("opening a loopback port for the model's proxy: %w", err)
	}
	serving, stop := context.WithCancel(ctx)
	x.stop = stop
	x.server = &http.Server{Handler: x, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return serving }}
	go func() { _ = x.server.Serve(listener) }() // Serve returns when the proxy is closed.

	direct := strings.TrimPrefix(cmp.Or(job.lookup("no_proxy"), job.lookup("NO_PROXY"))+",127.0.0.1", ",")
	return job.with(p.baseURL, "http://"+listener.Addr().String()).with(p.headers, "").with("NO_PROXY", direct).with("no_proxy", direct), nil
}

// close returns once the last request is booked.
func (x *proxy) close() {
	if x.server == nil {
		return
	}
	x.closing.Do(func() {
		x.stop()
		_ = x.server.Close() // nobody is left to answer
		x.turn <- struct{}{}
	})
}

// route reports whether an address is one that the proxy forwards, and whether it only counts tokens. At a cloud, the
// address names the model.
func (x *proxy) route(u *url.URL) (model string, counting, ok bool) {
	if x.cloud == nil {
		counting = countRoute.MatchString(u.Path)
		return "", counting, counting || modelRoute.MatchString(u.Path)
	}
	counting = x.cloud.count.MatchString(u.EscapedPath())
	if m := x.cloud.models.FindStringSubmatch(u.EscapedPath()); m != nil {
		return m[1], counting, true
	}
	return "", counting, counting
}

func (x *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	model, counting, known := x.route(r.URL)
	if r.Method != http.MethodPost || !known || path.Clean(r.URL.Path) != r.URL.Path {
		http.NotFound(w, r)
		return
	}
	signed, ok := x.sign(r.Header)
	if !ok {
		http.Error(w, "This is not the key of this call.", http.StatusUnauthorized)
		return
	}
	select {
	case x.turn <- struct{}{}:
		defer func() { <-x.turn }()
	case <-r.Context().Done():
		return
	}
	if !counting && x.bill.spent() {
		x.atCap()
		decline(w, fmt.Errorf("this call has reached its cost cap of %s", x.bill.limit))
		return
	}
	req, err := readRequest(w, r)
	if x.cloud != nil {
		req.model, req.gemini = model, false
	}
	if err == nil && !x.openNetwork {
		if use := req.webUse(); use != "" {
			err = fmt.Errorf("%s would let the provider reach the web; leave it out, or set `network: open` in the loop's definition", use)
		}
	}
	if err != nil {
		decline(w, err)
	} else if r.Context().Err() == nil {
		x.forward(w, r, req, signed, counting)
	}
}

// decline refuses a request in a form that every provider's client shows, and does not retry.
func decline(w http.ResponseWriter, why error) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Should-Retry", "false")
	w.WriteHeader(http.StatusBadRequest)
	message, _ := json.Marshal("looptick refuses the request: " + why.Error() + ".") // a string always encodes
	_, _ = fmt.Fprintf(w, `{"type":"error","error":{"code":400,"type":"invalid_request_error","message":%s}}`, message)
}

// forward sends a request upstream, and books its response.
func (x *proxy) forward(w http.ResponseWriter, r *http.Request, req request, signed http.Header, counting bool) {
	m, billed := &meter{sent: textSize("", req.fields), began: time.Now()}, false
	// This is deferred because ReverseProxy panics when a response is cut off.
	defer func() {
		if billed && !counting {
			x.bill.charge(req.model, m.used())
		}
	}()
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(req.body)), int64(len(req.body)), nil
	r.Header.Del("Upgrade") // Nothing could be read of what passes through a WebSocket.
	forward := httputil.ReverseProxy{
		FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(x.upstream)
			r.Out.Header.Del("Accept-Encoding") // Without compression, the response can be read.
			for name, values := range signed {
				r.Out.Header[name] = values
			}
		},
		ModifyResponse: func(r *http.Response) error {
			x.observe(r, counting)
			if billed = r.StatusCode/100 == 2; billed {
				r.Body = m.reading(r.Body)
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			text := "the model's API could not be reached: " + err.Error()
			// The provider goes on with a request that its caller has given up.
			if billed = r.Context().Err() != nil; !billed && !counting {
				x.failed(failure{text: text}, false)
			}
			http.Error(w, text, http.StatusBadGateway)
		},
	}
	if x.login != nil {
		forward.Transport = signing{x.login}
	}
	forward.ServeHTTP(w, r)
}

// sign returns the headers to send upstream in place of those with a throw-away
// key, and whether there was one.
func (x *proxy) sign(from http.Header) (signed http.Header, ok bool) {
	signed = x.headers.Clone()
	for _, name := range keyHeaders {
		throwaway := strings.TrimPrefix(from.Get(name), "Bearer ")
		if key, known := x.keys[throwaway]; known {
			if ok = true; signed.Get(name) == "" {
				signed.Set(name, strings.Replace(from.Get(name), throwaway, key, 1))
			}
		}
	}
	return signed, ok
}

func (x *proxy) observe(r *http.Response, counting bool) {
	if r.StatusCode < http.StatusBadRequest {
		x.mu.Lock()
		defer x.mu.Unlock()
		if !counting {
			x.answered, x.failures = true, nil
		}
		return
	}
	body, _ := io.ReadAll(io.LimitReader(r.Body, 64<<10)) // the status matters more
	_ = r.Body.Close()
	for throwaway, key := range x.keys {
		body = bytes.ReplaceAll(body, []byte(key), []byte(throwaway)) // Gateways quote a key that they refuse.
	}
	if x.login != nil {
		var used secret.Set
		for _, value := range x.login.secrets() {
			used = used.With("the login", value)
		}
		body = []byte(used.Redact(string(body)))
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), -1
	r.Header.Del("Content-Length")
	if counting {
		return
	}
	var reply struct {
		Error struct{ Type, Message string }
	}
	_ = json.Unmarshal(body, &reply)
	f := failure{status: r.StatusCode, text: cmp.Or(reply.Error.Message, string(body[:min(len(body), MaxText/2)]))}
	switch {
	case reply.Error.Type == "insufficient_quota": // OpenAI sends this as a 429.
		f.cause = noCredit
	case bytes.Contains(body, []byte(`"API_KEY_INVALID"`)): // Google sends this as a 400.
		f.cause = badKey
	}
	x.failed(f, f.cause != unknownCause || f.status == http.StatusUnauthorized || r.Header.Get("X-Should-Retry") == "false")
}

func (x *proxy) failed(f failure, final bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.failures = append(x.failures, f); final || len(x.failures) >= maxFailures {
		x.permanent(f)
	}
}

// seen returns whether the model has answered, and the failure of the latest request.
func (x *proxy) seen() (answered bool, last *failure) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if n := len(x.failures); n > 0 {
		last = new(x.failures[n-1])
	}
	return x.answered, last
}
