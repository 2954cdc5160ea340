package git

import (
	"bufio"
	"bytes"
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
	"sync/atomic"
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

// The packets that hold no data.
const (
	flushPacket = "0000"
	delimPacket = "0001"
)

func packet(line string) string { return fmt.Sprintf("%04x%s\n", len(line)+5, line) }

// packets reads one answer.
type packets struct {
	in      *bufio.Reader
	rest    []byte          // of the packet on band 1 that is being read
	remarks strings.Builder // what the server says to people
	fatal   atomic.Pointer[string]
}

func newPackets(r io.Reader) *packets { return &packets{in: bufio.NewReader(r)} }

const maxRemarks = 8 << 10

// next returns a packet's data, and io.EOF at a flush.
func (p *packets) next() ([]byte, error) {
	var head [4]byte
	if _, err := io.ReadFull(p.in, head[:]); err != nil {
		return nil, brokenOff(err)
	}
	size, err := strconv.ParseUint(string(head[:]), 16, 16)
	switch {
	case err != nil:
		return nil, errors.New("the answer is not in git's protocol")
	case size == 0:
		return nil, io.EOF
	}
	data := make([]byte, max(size, 4)-4)
	if _, err := io.ReadFull(p.in, data); err != nil {
		return nil, brokenOff(err)
	}
	if said, ok := bytes.CutPrefix(data, []byte("ERR ")); ok {
		return nil, errors.New(string(bytes.TrimSpace(said)))
	}
	return data, nil
}

// brokenOff keeps the end of a connection from passing for the end of an answer.
func brokenOff(err error) error { return fmt.Errorf("the answer broke off: %s", err.Error()) }

// lines returns the packets up to a flush, or up to the line last.
func (p *packets) lines(last string) (lines []string, err error) {
	for {
		data, err := p.next()
		if errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return nil, err
		}
		line := strings.TrimSuffix(string(data), "\n")
		if lines = append(lines, line); line == last && last != "" {
			return lines, nil
		}
	}
}

// Read yields band 1, which has a pack or a push's report. Band 2 has remarks, and band 3 a fatal error.
func (p *packets) Read(into []byte) (int, error) {
	for len(p.rest) == 0 {
		switch data, err := p.next(); {
		case err != nil:
			return 0, err
		case bytes.HasPrefix(data, []byte{1}):
			p.rest = data[1:]
		case bytes.HasPrefix(data, []byte{2}) && p.remarks.Len() < maxRemarks:
			p.remarks.Write(data[1:])
		case bytes.HasPrefix(data, []byte{3}):
			p.fatal.Store(new(string(bytes.TrimSpace(data[1:]))))
			return 0, errors.New(*p.fatal.Load())
		}
	}
	n := copy(into, p.rest)
	p.rest = p.rest[n:]
	return n, nil
}

// The services of a remote.
const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"
)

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
