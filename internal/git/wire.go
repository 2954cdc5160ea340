package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A wire reads from a remote over HTTP, in version 2 of git's protocol
// (https://git-scm.com/docs/protocol-v2). The git program would take three processes,
// a new connection and two requests for each look at a ref, could not ask for just
// that ref, and could not fetch a tree without all the trees below it.
type wire struct {
	mu      sync.Mutex
	url     string
	greeted bool
	filters bool // the server can leave objects out of a pack
}

// The services of a remote.
const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"
)

// A busyError is a refusal that says when to ask again.
type busyError struct {
	error
	wait time.Duration
}

func greeting(service string) string { return "/info/refs?service=" + service }

// exchange sends a service a request, or greets it if there is none, and gives the answer to read.
func exchange(ctx context.Context, url, service, token string, body *io.SectionReader, read func(*http.Response, *packets) error) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url+greeting(service), nil)
	if body != nil {
		req, err = http.NewRequestWithContext(ctx, http.MethodPost, url+"/"+service, body)
	}
	if err != nil {
		return err
	}
	req.SetBasicAuth(tokenUser, token)
	req.Header.Set("User-Agent", "git/2 (looptick)") // hosts route by this prefix
	if service == uploadPack {
		req.Header.Set("Git-Protocol", "version=2")
	}
	if body != nil {
		req.ContentLength = body.Size()
		req.Header.Set("Content-Type", "application/x-"+service+"-request")
		req.Header.Set("Accept", "application/x-"+service+"-result")
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		var said []byte
		if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/plain") {
			said, _ = io.ReadAll(io.LimitReader(resp.Body, 1000))
		}
		err := errors.New(strings.TrimSpace(fmt.Sprintf("%s answered %d. %s", req.URL.Host, resp.StatusCode, said)))
		if slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, resp.StatusCode) {
			return fmt.Errorf("%w: %w", ErrDenied, err)
		}
		if seconds, bad := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 32); bad == nil {
			return busyError{err, time.Duration(seconds) * time.Second}
		}
		return err
	}
	if err := read(resp, newPackets(resp.Body)); err != nil {
		return err
	}
	_, _ = io.CopyN(io.Discard, resp.Body, 1000) // only then is the connection kept
	return nil
}

// greet asks once what the server can do, and where a renamed repository now is.
func (w *wire) greet(ctx context.Context, token string) (url string, filters bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.greeted {
		return w.url, w.filters, nil
	}
	err = exchange(ctx, w.url, uploadPack, token, nil, func(resp *http.Response, p *packets) error {
		lines, err := p.lines("")
		if len(lines) == 1 && strings.HasPrefix(lines[0], "# service=") {
			lines, err = p.lines("")
		}
		if err != nil || !slices.Contains(lines, "version 2") {
			return cmp.Or(err, errors.New("the server does not speak version 2 of git's protocol; check that no proxy drops the header Git-Protocol"))
		}
		w.filters = slices.ContainsFunc(lines, func(line string) bool {
			features, ok := strings.CutPrefix(line, "fetch=")
			return ok && slices.Contains(strings.Fields(features), "filter")
		})
		// The token goes to no other host.
		if at := resp.Request.URL; strings.HasPrefix(w.url, at.Scheme+"://"+at.Host+"/") {
			w.url = strings.TrimSuffix(at.String(), greeting(uploadPack))
		}
		w.greeted = true
		return nil
	})
	return w.url, w.filters, err
}

// command sends a command. Where the server has no filters, it asks for everything.
func (w *wire) command(ctx context.Context, token, name string, args []string, read func(*packets) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, networkTimeout, fmt.Errorf("no answer in %s", networkTimeout))
	defer cancel()
	url, filters, err := w.greet(ctx, token)
	if err == nil {
		var body strings.Builder
		body.WriteString(packet("command="+name) + delimPacket)
		for _, arg := range args {
			if filters || !strings.HasPrefix(arg, "filter ") {
				body.WriteString(packet(arg))
			}
		}
		request := strings.NewReader(body.String() + flushPacket)
		err = exchange(ctx, url, uploadPack, token, io.NewSectionReader(request, 0, request.Size()), func(_ *http.Response, p *packets) error { return read(p) })
	}
	if err != nil {
		return fmt.Errorf("git %s: %w", name, err)
	}
	return nil
}

// lsRefs returns the commit that a ref points at and, if it is symbolic, the ref that it names.
func (r *Remote) lsRefs(ctx context.Context, ref string) (sha, target string, err error) {
	err = r.read(ctx, func(token string) error {
		return r.wire.command(ctx, token, "ls-refs", []string{"symrefs", "ref-prefix " + ref}, func(p *packets) error {
			lines, err := p.lines("")
			for _, line := range lines {
				// SHA REF [symref-target:REF]
				if f := strings.Split(line, " "); len(f) > 1 && f[1] == ref {
					sha = f[0]
					_, target, _ = strings.Cut(line, " symref-target:")
				}
			}
			return err
		})
	})
	return sha, target, err
}

// download fetches objects, with more arguments to the command, into the repository.
func (r *Remote) download(ctx context.Context, ids []string, args ...string) error {
	args = append(slices.Clip(args), "ofs-delta", "no-progress")
	for _, id := range ids {
		args = append(args, "want "+id)
	}
	return r.read(ctx, func(token string) error {
		return r.wire.command(ctx, token, "fetch", append(slices.Clip(args), "done"), func(p *packets) error {
			lines, err := p.lines("packfile")
			if err != nil || !slices.Contains(lines, "packfile") {
				return cmp.Or(err, errors.New("the answer holds no pack"))
			}
			for _, line := range lines {
				if commit, ok := strings.CutPrefix(line, "shallow "); ok {
					err = errors.Join(err, r.repo.cutHistory(commit))
				}
			}
			if err != nil {
				return err
			}
			// Of a server's failure, git would only see that the pack ends early.
			err = r.repo.stream(ctx, p, io.Discard, "index-pack", "--stdin")
			if fatal := p.fatal.Load(); fatal != nil {
				return errors.New(*fatal)
			}
			return err
		})
	})
}
