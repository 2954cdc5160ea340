package secret

import (
	"net/url"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	secretName = lazyregexp.MustCompile(`(?i)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY)S?($|[^a-z])` +
		`|(^|[^a-z])(KEYS?|PASS|PAT|AUTH)($|[^a-z])`)
	// pointerName matches names that say where a secret is, or which one is meant.
	pointerName = lazyregexp.MustCompile(`(?i)[_-](FILE|PATH|DIR|SOCK|URL|NAME)$|^GIT_CONFIG_KEY_\d+$`)
	// absolutePath matches only typical paths, because a base64 key may start with a slash too.
	absolutePath = lazyregexp.MustCompile(`^/([a-z0-9_.-]+|Users|Library|Volumes|Applications)(/.*)?$`)
	plainNumber  = lazyregexp.MustCompile(`^[\d.]+$`)
	everydayWord = lazyregexp.MustCompile(`^[A-Za-z][a-z]{0,10}$`)
	localAddress = lazyregexp.MustCompile(`://(localhost|127\.0\.0\.1|\[::1\]|/)`)
	urlPassword  = lazyregexp.MustCompile(`://[^\s/:@]*:([^\s/]+)@`)
)

// FromEnv returns the values of the variables whose names look secret, and the
// password of any URL. A value that is one plain word, like a test database's
// "postgres", is only masked.
func FromEnv(environ []string) Set {
	var s Set
	add := func(name, value string) { s = s.add(name, value, !everydayWord.MatchString(value)) }
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if secretName.MatchString(name) && !pointerName.MatchString(name) &&
			!absolutePath.MatchString(value) && !plainNumber.MatchString(value) {
			add(name, value)
		}
		for _, match := range urlPassword.FindAllStringSubmatch(value, -1) {
			add(name, match[1])
			if plain, err := url.PathUnescape(match[1]); err == nil && plain != match[1] {
				add(name, plain)
			}
		}
	}
	return s
}

// Passed adds the value of a variable in a definition's `env`. Find looks for it only if it is long, has no spaces,
// and is not a path or a local address; otherwise it is only masked.
func (s Set) Passed(name, value string) Set {
	if len(value) < 20 || strings.HasPrefix(value, "/") || strings.Contains(value, " ") || localAddress.MatchString(value) {
		return s.Masking(name, value)
	}
	return s.With(name, value)
}
