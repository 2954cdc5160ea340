package forge

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// grant maps an App's permissions, spelled like "pull_requests", to "read" or "write".
type grant map[string]string

func (g grant) allow(scope, level string) bool {
	has := g[strings.ReplaceAll(scope, "-", "_")]
	return has != "" && (has == level || has == "write" && level == "read")
}

// withMetadata is a copy with the permission that GitHub always adds.
func (g grant) withMetadata() grant {
	all := grant{"metadata": "read"}
	maps.Copy(all, g)
	return all
}

// access is what an installation token gives.
type access struct {
	secret       string
	installation *Installation
	only         []*Repo // nil for all, present and future
	permissions  grant
	expires      time.Time
}

func (in *Installation) mint(only []*Repo, permissions grant) *access {
	app := in.app
	a := &access{installationSecret(app.ID), in, only, permissions.withMetadata(), time.Now().Add(app.tokenLife)}
	app.minted = append(app.minted, a)
	app.f.tokens[a.secret] = &token{login: app.Bot, access: a, quota: &in.quota, lag: app.lag}
	return a
}

func (a *access) covers(r *Repo) bool {
	return slices.Contains(r.installations, a.installation) && (a.only == nil || slices.Contains(a.only, r))
}

const suspendedMessage = "This installation has been suspended"

// issuer finds the App that a JWT names, and counts the request. The JWT is good only if there is no refusal.
func (f *Forge) issuer(text string) (app *App, refusal *reply) {
	unauthorized := func(why string) *reply { return new(refuse(http.StatusUnauthorized, why)) }
	claims := jwt.MapClaims{} // iss may be a string or a number
	parser := jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}), jwt.WithoutClaimsValidation(), jwt.WithJSONNumber())
	if _, _, err := parser.ParseUnverified(text, claims); err != nil {
		return nil, &badJWT
	}
	at := slices.IndexFunc(f.apps, func(a *App) bool {
		id := strconv.FormatInt(a.ID, 10)
		return claims["iss"] == id || claims["iss"] == json.Number(id)
	})
	if at < 0 {
		return nil, new(refuse(http.StatusNotFound, "Integration not found"))
	}
	app = f.apps[at]
	app.requests++
	_, err := parser.Parse(text, func(*jwt.Token) (any, error) { return app.key, nil })
	seconds := func(claim string) int64 {
		number, _ := claims[claim].(json.Number)
		n, _ := strconv.ParseInt(string(number), 10, 64)
		return n
	}
	switch present := now().Unix(); {
	case err != nil:
		return app, &badJWT
	case seconds("iat") == 0 || seconds("iat") > present:
		return app, unauthorized("'Issued at' claim ('iat') must be an Integer representing the time that the assertion was issued")
	case seconds("exp") <= present:
		return app, unauthorized("'Expiration time' claim ('exp') must be a numeric value representing the future time at which the assertion expires")
	case seconds("exp") > present+600:
		return app, unauthorized("'Expiration time' claim ('exp') is too far in the future")
	}
	return app, nil
}
