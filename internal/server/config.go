package server

import (
	"cmp"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"github.com/looptick/looptick/internal/sys/ghapi"
)

// Config is a server's settings.
type Config struct {
	AppID    int64
	Key      *rsa.PrivateKey
	Secret   []byte
	Addr     string
	Workflow string
	// APIURL and ServerURL do not end in a slash.
	APIURL, ServerURL string
	// Reconcile is the time between two comparisons with GitHub.
	Reconcile time.Duration
	LogLevel  slog.Level
}

// ConfigFrom reads the settings from variables, and names all that is wrong with them.
func ConfigFrom(getenv func(string) string) (Config, error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	c := Config{
		Secret: []byte(get("LOOPTICK_WEBHOOK_SECRET")), Addr: cmp.Or(get("LOOPTICK_ADDR"), ":8080"),
		Workflow: path.Base(cmp.Or(get("LOOPTICK_WORKFLOW"), "loop.yml")),
	}
	var problems []error
	var err error
	if len(c.Secret) == 0 {
		problems = append(problems, errors.New("LOOPTICK_WEBHOOK_SECRET is not set, and without it anyone could give commands; set it to the App's webhook secret"))
	}
	if c.AppID, err = strconv.ParseInt(get("LOOPTICK_APP_ID"), 10, 64); err != nil || c.AppID <= 0 {
		problems = append(problems, errors.New("LOOPTICK_APP_ID must be the number shown as App ID in the App's settings; `looptick serve setup` registers an App"))
	}
	if c.Key, err = readKey(get("LOOPTICK_PRIVATE_KEY"), get("LOOPTICK_PRIVATE_KEY_FILE")); err != nil {
		problems = append(problems, err)
	}
	if c.ServerURL, c.APIURL, err = addresses(get("GITHUB_SERVER_URL"), get("GITHUB_API_URL")); err != nil {
		problems = append(problems, err)
	}
	if c.Reconcile, err = time.ParseDuration(cmp.Or(get("LOOPTICK_RECONCILE"), "10m")); err != nil || c.Reconcile < time.Second {
		problems = append(problems, errors.New("LOOPTICK_RECONCILE must be a duration of a second or more, such as 10m"))
	}
	if c.LogLevel.UnmarshalText([]byte(cmp.Or(get("LOOPTICK_LOG"), "info"))) != nil {
		problems = append(problems, errors.New("LOOPTICK_LOG must be debug, info, warn or error"))
	}
	return c, errors.Join(problems...)
}

// unescape undoes what hosting panels and env files do to a value of many lines.
var unescape = strings.NewReplacer(`\r`, "", `\n`, "\n", "\uFEFF", "")

func readKey(text, file string) (*rsa.PrivateKey, error) {
	source := "LOOPTICK_PRIVATE_KEY"
	switch {
	case text != "" && file != "":
		return nil, errors.New("LOOPTICK_PRIVATE_KEY and LOOPTICK_PRIVATE_KEY_FILE are both set; keep one")
	case file != "":
		data, err := os.ReadFile(file)
		if err != nil {
			// A key that was put here by mistake must not be printed as a path.
			return nil, fmt.Errorf("LOOPTICK_PRIVATE_KEY_FILE must be the path of the App's .pem file, and that cannot be read: %w", errors.Unwrap(err))
		}
		source, text = "the file in LOOPTICK_PRIVATE_KEY_FILE", string(data)
	case text == "":
		return nil, errors.New("LOOPTICK_PRIVATE_KEY is not set; set it to the App's private key, or LOOPTICK_PRIVATE_KEY_FILE to its .pem file")
	}
	data := []byte(unescape.Replace(strings.Trim(text, `"'`)))
	key, err := jwt.ParseRSAPrivateKeyFromPEM(data)
	switch block, _ := pem.Decode(data); {
	case err == nil:
		return key, nil
	case block == nil:
		return nil, fmt.Errorf(`%s is not a whole PEM key; give all of the .pem file, from -----BEGIN to the END line, with its line breaks as they are or as \n`, source)
	case strings.Contains(block.Type+block.Headers["Proc-Type"], "ENCRYPTED"):
		return nil, fmt.Errorf("%s has a passphrase; give the key as GitHub issued it", source)
	default:
		return nil, fmt.Errorf("%s holds a %s that is not an RSA private key, or is damaged; generate a new key in the App's settings", source, block.Type)
	}
}

// addresses derives a missing server or API URL from the other, so that one host's tokens never go to
// another.
func addresses(server, api string) (string, string, error) {
	for name, text := range map[string]string{"GITHUB_SERVER_URL": server, "GITHUB_API_URL": api} {
		if u, err := url.Parse(text); text != "" && (err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http") {
			return "", "", fmt.Errorf("%s must be an address such as https://github.example.com", name)
		}
	}
	server, api = strings.TrimRight(server, "/"), strings.TrimRight(api, "/")
	switch host, enterprise := strings.CutSuffix(api, ghapi.EnterprisePath); {
	case server != "" && api != "":
		return server, api, nil
	case cmp.Or(server, ghapi.PublicServer) == ghapi.PublicServer && cmp.Or(api, ghapi.PublicAPI) == ghapi.PublicAPI:
		return ghapi.PublicServer, ghapi.PublicAPI, nil
	case api == "":
		return server, server + ghapi.EnterprisePath, nil
	case enterprise:
		return host, api, nil
	default:
		return "", "", errors.New("GITHUB_API_URL names another host than GitHub's; set GITHUB_SERVER_URL too, to where its repositories are")
	}
}
