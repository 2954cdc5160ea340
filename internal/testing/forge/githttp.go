package forge

import (
	"bytes"
	"compress/gzip"
	_ "embed" // for the hook
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

//go:embed update.sh
var updateHook []byte

func (f *Forge) installHook() {
	// A child forked while the file is open for writing would make running it fail as "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	f.must(os.WriteFile(filepath.Join(f.dir, "hooks", "update"), updateHook, 0o700))
}

func (f *Forge) gitHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{owner}/{repo}/info/refs", f.serveGit)
	mux.HandleFunc("POST /{owner}/{repo}/git-upload-pack", f.serveGit)
	mux.HandleFunc("POST /{owner}/{repo}/git-receive-pack", f.serveGit)
	mux.HandleFunc("GET "+logPath+"{job}", f.serveJobLog)
	mux.HandleFunc("GET /{owner}/{repo}"+identityPath, f.serveIdentity)
	f.routeLFS(mux)
	f.routeManifests(mux)
	mux.HandleFunc("/", f.noRoute)
	return mux
}

func (f *Forge) serveGit(w http.ResponseWriter, req *http.Request) {
	var err error
	if req.Header.Get("Content-Encoding") == "gzip" {
		if req.Body, err = gzip.NewReader(req.Body); err != nil {
			return // the client went away
		}
	}
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return
	}
	receive := strings.HasSuffix(req.URL.Path, "/git-receive-pack")
	r, tok := f.admitGit(w, req, receive || req.URL.Query().Get("service") == "git-receive-pack")
	if r == nil {
		return
	}
	// Before a large push, git probes with a lone flush packet.
	if !receive || string(body) == flushPacket {
		reply := r.backend(req, body)
		r.fetched.Add(int64(reply.Body.Len()))
		send(w, reply)
		return
	}
	send(w, r.receive(req, body, tok, f.spring(r.pushTarget())))
}

// admitGit locks. It answers a request that may not go on, and then returns nil.
func (f *Forge) admitGit(w http.ResponseWriter, req *http.Request, write bool) (*Repo, *token) {
	defer f.lock()()
	_, secret, _ := req.BasicAuth()
	tok := f.present(secret)
	r := f.repos[req.PathValue("owner")+"/"+strings.TrimSuffix(req.PathValue("repo"), ".git")]
	switch status := tok.lagging(); {
	case status != 0:
		http.Error(w, http.StatusText(status), status)
	case !tok.valid():
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token. Password authentication is not supported for Git operations.", http.StatusUnauthorized)
	case tok.suspended():
		http.Error(w, suspendedMessage+".", http.StatusForbidden)
	case !tok.sees(r) || !tok.may(r, "contents:read"):
		http.Error(w, "Repository not found.", http.StatusNotFound)
	case write && !tok.may(r, "contents:write"):
		http.Error(w, "Write access to repository not granted.", http.StatusForbidden)
	default:
		return r, tok
	}
	return nil, nil
}

// receive locks, so that a client hears of its push only after all that follows from it.
func (r *Repo) receive(req *http.Request, body []byte, tok *token, fault Fault) *httptest.ResponseRecorder {
	defer r.f.lock()()
	r.pushes++
	if tok.user != nil {
		tok.user.pushes++
	}
	failure := httptest.NewRecorder()
	if fault.Status != 0 {
		http.Error(failure, http.StatusText(fault.Status), fault.Status)
		if !fault.Applied {
			return failure
		}
	}

	refusals := filepath.Join(r.Dir, "refusals")
	r.f.must(os.WriteFile(refusals, nil, 0o600))
	before, notifyTags := r.branches(), r.watchTags(tok.login)
	reply := r.backend(req, body,
		"FORGE_REFUSALS="+refusals,
		"FORGE_PROTECTED="+strings.Join(r.protected, " "),
		"FORGE_RULES="+r.rulesFor(tok.login),
		"FORGE_TIME_OUT="+strconv.FormatBool(fault.workflowTimeout),
		"FORGE_OUTAGE="+strconv.FormatBool(fault.commitRefs),
		"FORGE_APP_TOKEN="+strconv.FormatBool(tok.run != nil || !tok.may(r, "workflows:write")))
	r.refsChanged(tok.login, before)
	notifyTags()
	if fault.Status != 0 {
		return failure
	}
	reasons, err := os.ReadFile(refusals)
	r.f.must(err)
	if len(reasons) > 0 {
		reply.Body = bytes.NewBufferString(reword(reply.Body.String(), string(reasons)))
	}
	return reply
}

// backend does the work of git http-backend, which would add two processes to each request. It needs no lock.
func (r *Repo) backend(req *http.Request, body []byte, env ...string) *httptest.ResponseRecorder {
	reply, protocol := httptest.NewRecorder(), req.Header.Get("Git-Protocol")
	service, kind, args := path.Base(req.URL.Path), "result", []string{"--stateless-rpc", r.Dir}
	if req.Method == http.MethodGet {
		service, kind, args = req.URL.Query().Get("service"), "advertisement", append([]string{"--advertise-refs"}, args...)
		// GitHub sends this line in version 2 as well.
		reply.Body.WriteString(packet("# service="+service+"\n") + flushPacket)
	}
	if service != "git-upload-pack" && service != "git-receive-pack" {
		http.Error(reply, "Please upgrade your git client.", http.StatusForbidden)
		return reply
	}
	reply.Header().Set("Content-Type", "application/x-"+service+"-"+kind)
	// Most requests only look at refs, and get the same answer until one moves.
	look := ""
	if service == "git-upload-pack" && (req.Method == http.MethodGet || bytes.Contains(body, []byte("command=ls-refs"))) {
		look = fmt.Sprint(protocol, string(body), r.refs("refs"))
	}
	if answer, ok := r.looks.Load(look); ok {
		reply.Body = bytes.NewBufferString(answer.(string))
		return reply
	}
	cmd := r.command(append([]string{strings.TrimPrefix(service, "git-")}, args...)...)
	cmd.Env, cmd.Stdin, cmd.Stdout = slices.Concat(cmd.Env, env, []string{"GIT_PROTOCOL=" + protocol}), bytes.NewReader(body), reply.Body
	defer func(began time.Time) { r.served.Add(int64(time.Since(began))) }(time.Now())
	// Git tells its client of a failure.
	if cmd.Run() == nil && look != "" && look == fmt.Sprint(protocol, string(body), r.refs("refs")) {
		r.looks.Store(look, reply.Body.String())
	}
	return reply
}

// Fetched counts the bytes of refs and packs that the repository has sent.
func (r *Repo) Fetched() int64 { return r.fetched.Load() }

// Served sums the time that git's own server has taken over the repository's requests.
func (r *Repo) Served() time.Duration { return time.Duration(r.served.Load()) }

func send(w http.ResponseWriter, reply *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // the client may have gone
}

const flushPacket = "0000"

// reword puts the hook's reasons, given as lines of "REF REASON", into a push's
// report, where GitHub has them. Git itself would only say "hook declined".
func reword(reply, reasons string) string {
	var out, report, reworded strings.Builder
	for _, p := range packets(reply) {
		if data, ok := strings.CutPrefix(p, "\x01"); ok { // the report's side band
			report.WriteString(data)
		} else {
			out.WriteString(packet(p))
		}
	}
	for _, line := range packets(report.String()) {
		for reason := range strings.Lines(reasons) {
			if ref, _, _ := strings.Cut(reason, " "); strings.HasPrefix(line, "ng "+ref+" ") {
				line = "ng " + reason
			}
		}
		reworded.WriteString(packet(line))
	}
	return out.String() + packet("\x01"+reworded.String()+flushPacket) + flushPacket
}

func packet(data string) string { return fmt.Sprintf("%04x%s", len(data)+4, data) }

// packets splits a stream of git's pkt-lines, up to the first flush.
func packets(stream string) (all []string) {
	for len(stream) >= 4 {
		size, err := strconv.ParseUint(stream[:4], 16, 16)
		if err != nil || size < 4 {
			break
		}
		all, stream = append(all, stream[4:size]), stream[size:]
	}
	return all
}
