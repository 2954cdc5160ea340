package secret

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
)

const value = `made/up "value" <&>+?~1`

func TestFromEnv(t *testing.T) {
	for entry, want := range map[string]bool{
		"GITHUB_TOKEN=made-up-1": true, "INPUT_GITHUB-TOKEN=made-up-1": true, "ANTHROPIC_API_KEY=made-up-1": true,
		"PGPASSWORD=made-up-1": true, "npm_config__authToken=made-up-1": true, "AWS_SECRET_ACCESS_KEY=/Xb3+made/up": true,
		"TOKEN=short": false, "TOKEN_FILE=made-up-1": false, "SSH_AUTH_SOCK=made-up-1": false,
		"GIT_CONFIG_KEY_0=safe.directory": false, "APP_CREDENTIALS=/etc/app.json": false, "MAX_TOKENS=100000000": false,
		"GIT_AUTHOR_EMAIL=me@example.com": false, "KEYBOARD=made-up-1": false, "DB_PASSWORD=postgres": false,
	} {
		name, value, _ := strings.Cut(entry, "=")
		if got, found := FromEnv([]string{entry}).Find("a " + value + " b"); found != want || found && got != name {
			t.Errorf("%s: got %q, %v", entry, got, found)
		}
	}
	s := FromEnv([]string{"DATABASE_URL=postgres://me:made%2Fup-1@db/app"})
	if got := s.Redact("me:made%2Fup-1@db made/up-1"); got != "me:[redacted]@db [redacted]" {
		t.Errorf("got %q", got)
	}
}

func TestEncodedForms(t *testing.T) {
	s := Set{}.With("NAME", value)
	quoted, _ := json.Marshal(value)
	texts := []string{value, url.QueryEscape(value), url.PathEscape(value), string(quoted)}
	for _, before := range []string{"", "a", "ab", "x-access-token:"} {
		for _, after := range []string{"", "\n", "yz"} {
			raw := []byte(before + value + after)
			texts = append(texts, base64.StdEncoding.EncodeToString(raw), base64.URLEncoding.EncodeToString(raw))
		}
	}
	for _, text := range texts {
		got := s.Redact(text)
		if _, found := s.Find(text); !found || len(got)-len(mark) > len(text)-len(value) {
			t.Errorf("%q: found %v, redacted to %q", text, found, got)
		}
	}
}

func TestRedact(t *testing.T) {
	s := Set{}.With("A", "abcdefgh12").With("B", "gh12345678").With("EMPTY", "").Masking("MODE", "production").
		With("PEM", "-----BEGIN KEY-----\r\nmade+up+first+line\r\n}\r\n")
	for text, want := range map[string]string{
		"<abcdefgh12345678>":                             "<[redacted]>",
		"in production":                                  "in [redacted]",
		"> made+up+first+line }":                         "> [redacted] }",
		"ghs_1_" + strings.Repeat("aB-c.", 100) + "d. x": "[redacted]. x",
		"x:ghp_a1@host github_pat_1_a sk-ant-api03-a_b":  "x:[redacted]@host [redacted] [redacted]",
		"%3Aghp_" + strings.Repeat("a", 36):              "%3A[redacted]",
		"highs_and_lows, a task-ant-hill":                "highs_and_lows, a task-ant-hill",
	} {
		if got := s.Redact(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if name, found := s.Find("production -----BEGIN KEY----- ghp_" + strings.Repeat("a", 36)); found {
		t.Errorf("found %s in harmless text", name)
	}
}

func TestSetsDoNotShare(t *testing.T) {
	base := Set{}.With("A", "made-up-a")
	b, _ := base.With("B", "made-up-b"), base.With("C", "made-up-c")
	if got := b.Redact("made-up-b made-up-c"); got != "[redacted] made-up-c" {
		t.Errorf("got %q", got)
	}
}

func TestFindInSeesAcrossReads(t *testing.T) {
	s := Set{}.With("NAME", value)
	padding := strings.Repeat("x", 200_000)
	for cut := range len(value) {
		r := io.MultiReader(strings.NewReader(padding+value[:cut]), iotest.DataErrReader(strings.NewReader(value[cut:])))
		if name, found, err := s.FindIn(r); name != "NAME" || !found || err != nil {
			t.Errorf("cut at %d: %q, %v, %v", cut, name, found, err)
		}
	}
	if _, found, err := s.FindIn(strings.NewReader(padding)); found || err != nil {
		t.Errorf("without a secret: %v, %v", found, err)
	}
	if _, _, err := s.FindIn(iotest.ErrReader(io.ErrClosedPipe)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
