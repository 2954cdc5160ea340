package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/sethvargo/go-githubactions"

	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/secret"
)

// This file signs in by exchanging the identity token of a job on GitHub Actions for a provider's access token.

const (
	betaHeader = "Anthropic-Beta"
	oauthBeta  = "oauth-2025-04-20"

	requestToken = "ACTIONS_ID_TOKEN_REQUEST_TOKEN"
)

var anthropicOIDC = &signIn{
	variable: "ANTHROPIC_FEDERATION_RULE_ID", carrier: "ANTHROPIC_API_KEY", fix: anthropicFix,
	login: func(job Job, upstream string) (login, error) {
		x := exchange{
			provider: "Anthropic", url: strings.TrimSuffix(upstream, "/") + "/v1/oauth/token", fix: anthropicFix,
			audience: cmp.Or(job.lookup("ANTHROPIC_OIDC_AUDIENCE"), "https://api.anthropic.com"), betas: oauthBeta + ",oidc-federation-2026-04-01",
			identity: "assertion", fields: map[string]string{"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer"},
		}
		err := x.read(job, "ANTHROPIC_", []string{"federation_rule_id", "organization_id"}, "service_account_id", "workspace_id")
		return &bearer{fetch: x.fetch, beta: oauthBeta}, err
	},
}

var openaiOIDC = openaiOIDCAt("https://auth.openai.com/oauth/token")

func openaiOIDCAt(address string) *signIn {
	return &signIn{
		variable: "OPENAI_IDENTITY_PROVIDER_ID", carrier: "OPENAI_API_KEY", fix: openaiFix,
		login: func(job Job, _ string) (login, error) {
			x := exchange{
				provider: "OpenAI", url: address, fix: openaiFix, audience: cmp.Or(job.lookup("OPENAI_WIF_AUDIENCE"), "https://api.openai.com/v1"),
				identity: "subject_token", fields: map[string]string{
					"grant_type": "urn:ietf:params:oauth:grant-type:token-exchange", "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
				},
			}
			err := x.read(job, "OPENAI_", []string{"identity_provider_id", "service_account_id"})
			return &bearer{fetch: x.fetch}, err
		},
	}
}

const (
	anthropicFix = "Check ANTHROPIC_FEDERATION_RULE_ID, ANTHROPIC_ORGANIZATION_ID and ANTHROPIC_SERVICE_ACCOUNT_ID, and that the rule matches this repository and its default branch."
	openaiFix    = "Check OPENAI_IDENTITY_PROVIDER_ID and OPENAI_SERVICE_ACCOUNT_ID, and that the mapping matches this repository and its default branch, and may request models."
)

// An exchange is one provider's request for an access token.
type exchange struct {
	provider, url, audience, betas, fix string
	fields                              map[string]string
	identity                            string // the field for the identity token
	getenv                              func(string) string
}

// read takes each field from the variable that has its name in capitals, after prefix.
func (x *exchange) read(job Job, prefix string, required []string, optional ...string) error {
	for i, field := range append(required, optional...) {
		name := prefix + strings.ToUpper(field)
		if value := strings.TrimSpace(job.lookup(name)); value != "" {
			x.fields[field] = value
		} else if i < len(required) {
			return settingError("To sign in to " + x.provider + " by OIDC, also set " + name + ".")
		}
	}
	switch x.getenv = job.Getenv; {
	case job.Getenv(requestToken) != "":
		return nil
	case job.Getenv("GITHUB_ACTIONS") == "":
		return settingError("Signing in to " + x.provider + " by OIDC works only on GitHub Actions; here, set " + prefix + "API_KEY.")
	default:
		return settingError("To sign in to " + x.provider + " by OIDC, add `id-token: write` to the workflow's permissions. With split jobs, also call split-oidc.yml in place of split.yml.")
	}
}

// fetch gets a new identity token each time, since Anthropic accepts each only once.
func (x *exchange) fetch(ctx context.Context) (token string, life time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, signInTimeout)
	defer cancel()
	secrets := secret.Set{}.With(requestToken, x.getenv(requestToken))
	clean := func(text string) string { return output.Cut(secrets.Redact(strings.TrimSpace(text)), MaxText/3) }
	identity, err := githubactions.New(githubactions.WithGetenv(x.getenv)).GetIDToken(ctx, x.audience)
	if err != nil {
		return "", 0, signInError("GitHub gave the job no identity token: " + clean(err.Error()))
	}
	secrets = secrets.With("the identity token", identity)
	status, body, err := x.post(ctx, identity)
	if err != nil {
		return "", 0, signInError(x.provider + " could not be reached to sign in: " + clean(err.Error()))
	}
	granted := event[struct {
		Token   string  `json:"access_token"`
		Seconds float64 `json:"expires_in"`
	}](body)
	switch said := fmt.Sprintf("%s refused the sign-in by OIDC with HTTP %d: %s", x.provider, status, clean(string(body))); {
	case status == http.StatusOK && granted.Token != "":
		return granted.Token, time.Duration(granted.Seconds * float64(time.Second)), nil
	case status == http.StatusOK:
		return "", 0, signInError(x.provider + " answered the sign-in by OIDC with no token.")
	case isPassing(status):
		return "", 0, signInError(said)
	default:
		return "", 0, settingError(said + "\n" + x.fix + " The audience is " + x.audience + ".")
	}
}

func isPassing(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
}

func (x *exchange) post(ctx context.Context, identity string) (status int, body []byte, err error) {
	fields := map[string]string{x.identity: identity}
	maps.Copy(fields, x.fields)
	body, _ = json.Marshal(fields) // Strings always encode.
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, x.url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	if req.Header.Set("Content-Type", "application/json"); x.betas != "" {
		req.Header.Set(betaHeader, x.betas)
	}
	// A client would follow a redirect, and take the identity token elsewhere.
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err = io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	return resp.StatusCode, body, err
}
