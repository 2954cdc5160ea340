package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
)

// send is a push over the wire (https://git-scm.com/docs/pack-protocol). The git program
// would first fetch the list of all refs, and each run that has ended leaves one.
func (r *Remote) send(ctx context.Context, updates []RefUpdate) error {
	updates = slices.Clone(updates)
	for i, u := range updates {
		if !u.Blind {
			continue
		}
		var err error
		if updates[i].Old, err = r.Tip(ctx, u.Ref); err != nil {
			return err
		}
	}
	if updates = slices.DeleteFunc(updates, func(u RefUpdate) bool { return u.Old == u.New && (u.Blind || u.New == "") }); len(updates) == 0 {
		return nil
	}
	request, err := os.CreateTemp(r.dir, "push")
	if err != nil {
		return err
	}
	defer func() { _, _ = request.Close(), os.Remove(request.Name()) }()
	if err := r.writePush(ctx, request, updates); err != nil {
		return err
	}
	size, err := request.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, networkTimeout, fmt.Errorf("no answer in %s", networkTimeout))
	defer cancel()
	var refusal error
	err = r.call(ctx, r.pushing, func(token string) error {
		url, _, err := r.wire.greet(ctx, token)
		if err != nil {
			return err
		}
		return exchange(ctx, url, receivePack, token, io.NewSectionReader(request, 0, size), func(_ *http.Response, p *packets) (err error) {
			refusal, err = readReport(p, updates)
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("git push: %w", err)
	}
	return refusal
}

// writePush writes the commands, and a pack of what the remote is not known to have.
func (r *Remote) writePush(ctx context.Context, to io.Writer, updates []RefUpdate) error {
	none := strings.Repeat("0", 40)
	var commands, revisions strings.Builder
	asks := "\x00 report-status side-band-64k atomic quiet"
	for _, u := range updates {
		if strings.ContainsAny(u.Ref, " \n\x00") {
			return fmt.Errorf("%q cannot name a ref", u.Ref)
		}
		// With no newline, as git sends them, since hosts have parsers of their own.
		commands.WriteString(frame(cmp.Or(u.Old, none) + " " + cmp.Or(u.New, none) + " " + u.Ref + asks))
		if asks = ""; u.New != "" {
			revisions.WriteString(u.New + "\n")
		}
	}
	if _, err := io.WriteString(to, commands.String()+flushPacket); err != nil || revisions.Len() == 0 {
		return err
	}
	var known []string
	for _, u := range updates {
		if u.Old != "" && r.repo.Has(u.Old) {
			known = append(known, u.Old)
		}
	}
	r.mu.Lock()
	for commit, here := range r.have {
		if here && commit != "" {
			known = append(known, commit)
		}
	}
	r.mu.Unlock()
	revisions.WriteString("--not\n")
	for _, commit := range known {
		revisions.WriteString(commit + "\n")
	}
	return r.repo.stream(ctx, strings.NewReader(revisions.String()), to, "pack-objects", "--quiet", "--revs", "--stdout", "--thin", "--delta-base-offset")
}

// readReport tells a push that the remote turned down from one whose fate is unknown.
func readReport(p *packets, updates []RefUpdate) (refusal, err error) {
	report, err := io.ReadAll(p)
	if err != nil {
		return nil, err
	}
	lines, err := newPackets(bytes.NewReader(report)).lines("")
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(updates, func(u RefUpdate) bool { return !slices.Contains(lines, "ok "+u.Ref) }) {
		return nil, nil
	}
	var said []string
	for line := range strings.Lines(p.remarks.String()) {
		if line = strings.TrimSpace(line); line != "" {
			said = append(said, line)
		}
	}
	refused := false
	for _, line := range lines {
		if rest, ok := strings.CutPrefix(line, "ng "); ok {
			refused = true
			if ref, reason, _ := strings.Cut(rest, " "); !strings.HasPrefix(reason, "atomic ") {
				said = append(said, ref+" [remote rejected] ("+reason+")")
			}
		}
	}
	if !refused {
		return nil, errors.New("the answer does not say what became of the refs")
	}
	return &RefusedError{strings.Join(said, "\n")}, nil
}
