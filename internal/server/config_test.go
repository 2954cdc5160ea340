package server

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/looptick/looptick/internal/sys/ghapi"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var testKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

func armoured(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func issued() string { return armoured("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(testKey())) }

type variables = map[string]string

func configWith(changes variables) (Config, error) {
	env := variables{"LOOPTICK_APP_ID": "7", "LOOPTICK_WEBHOOK_SECRET": "hush", "LOOPTICK_PRIVATE_KEY": issued()}
	maps.Copy(env, changes)
	return ConfigFrom(func(name string) string { return env[name] })
}

func TestKeyIsReadAsPeopleStoreIt(t *testing.T) {
	escaped := strings.ReplaceAll(issued(), "\n", `\n`)
	for name, text := range map[string]string{
		"as issued":      issued(),
		"PKCS#8":         armoured("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(testKey()))),
		"escaped":        escaped,
		"quoted":         `"` + escaped + `"`,
		"single-quoted":  "'" + escaped + "'\n",
		"escaped CRLF":   strings.ReplaceAll(issued(), "\n", `\r\n`),
		"from Notepad":   "\uFEFF" + strings.ReplaceAll(issued(), "\n", "\r\n"),
		"no final break": strings.TrimSpace(issued()),
	} {
		file := filepath.Join(t.TempDir(), "key.pem")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, env := range []variables{{"LOOPTICK_PRIVATE_KEY": text}, {"LOOPTICK_PRIVATE_KEY": "", "LOOPTICK_PRIVATE_KEY_FILE": file}} {
			if c, err := configWith(env); err != nil || !c.Key.Equal(testKey()) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestBadSettingsNameTheCause(t *testing.T) {
	for want, env := range map[string]variables{
		"LOOPTICK_WEBHOOK_SECRET is not set": {"LOOPTICK_WEBHOOK_SECRET": " "},
		"App ID":                             {"LOOPTICK_APP_ID": "Iv1.abc"},
		"LOOPTICK_PRIVATE_KEY is not set":    {"LOOPTICK_PRIVATE_KEY": ""},
		"keep one":                           {"LOOPTICK_PRIVATE_KEY_FILE": "key.pem"},
		"no such file":                       {"LOOPTICK_PRIVATE_KEY": "", "LOOPTICK_PRIVATE_KEY_FILE": "missing.pem"},
		"must be the path":                   {"LOOPTICK_PRIVATE_KEY": "", "LOOPTICK_PRIVATE_KEY_FILE": issued()},
		"not a whole PEM key":                {"LOOPTICK_PRIVATE_KEY": issued()[:900]},
		"line breaks":                        {"LOOPTICK_PRIVATE_KEY": strings.ReplaceAll(issued(), "\n", " ")},
		"passphrase":                         {"LOOPTICK_PRIVATE_KEY": armoured("ENCRYPTED PRIVATE KEY", []byte("x"))},
		"not an RSA private key":             {"LOOPTICK_PRIVATE_KEY": armoured("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, 32)))))},
		"holds a RSA PUBLIC KEY":             {"LOOPTICK_PRIVATE_KEY": armoured("RSA PUBLIC KEY", x509.MarshalPKCS1PublicKey(&testKey().PublicKey))},
		"must be an address":                 {"GITHUB_SERVER_URL": "github.example.com"},
		"set GITHUB_SERVER_URL too":          {"GITHUB_API_URL": "https://api.acme.ghe.com"},
		"such as 10m":                        {"LOOPTICK_RECONCILE": "10"},
		"debug, info":                        {"LOOPTICK_LOG": "loud"},
	} {
		_, err := configWith(env)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), issued()[40:80]) {
			t.Errorf("want an error with %q and without the key, got: %v", want, err)
		}
	}
}

func TestEitherAddressGivesTheOther(t *testing.T) {
	const host = "https://git.example.com"
	for _, tt := range [][4]string{
		{"", "", ghapi.PublicServer, ghapi.PublicAPI},
		{ghapi.PublicServer + "/", "", ghapi.PublicServer, ghapi.PublicAPI},
		{"", ghapi.PublicAPI, ghapi.PublicServer, ghapi.PublicAPI},
		{host, "", host, host + "/api/v3"},
		{"", host + "/api/v3/", host, host + "/api/v3"},
		{"https://acme.ghe.com", "https://api.acme.ghe.com", "https://acme.ghe.com", "https://api.acme.ghe.com"},
	} {
		c, err := configWith(variables{"GITHUB_SERVER_URL": tt[0], "GITHUB_API_URL": tt[1]})
		if err != nil || c.ServerURL != tt[2] || c.APIURL != tt[3] {
			t.Errorf("%q: got %s and %s, %v", tt, c.ServerURL, c.APIURL, err)
		}
	}
}
