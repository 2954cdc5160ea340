package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"golang.org/x/oauth2"
	gcp "golang.org/x/oauth2/google"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/output"
)

// This file has the proxy reach Claude on Amazon Bedrock and on Google's Vertex AI. It reads credentials only from
// variables and a file that they name, and never looks for a machine's own.

const (
	useBedrock = "CLAUDE_CODE_USE_BEDROCK"
	useVertex  = "CLAUDE_CODE_USE_VERTEX"

	bedrockKey = "AWS_BEARER_TOKEN_BEDROCK"
	awsKeyID   = "AWS_ACCESS_KEY_ID"
	googleFile = "GOOGLE_APPLICATION_CREDENTIALS"
)

// A cloud serves Anthropic's API under paths of its own.
type cloud struct {
	// In models, the first group is the model's name.
	models, count *lazyregexp.Regexp
	// settings are NAME=value entries that Claude Code needs.
	settings []string
}

var (
	bedrockModels = lazyregexp.MustCompile(`^/model/([\w.:%-]+)/invoke(?:-with-response-stream)?$`)
	bedrockCount  = lazyregexp.MustCompile(`^/model/[\w.:%-]+/count-tokens$`)
	vertexModels  = lazyregexp.MustCompile(`^/projects/[\w.:-]+/locations/[\w-]+/publishers/anthropic/models/([\w.@-]+):(?:streamR|r)awPredict$`)
	vertexCount   = lazyregexp.MustCompile(`^/projects/[\w.:-]+/locations/[\w-]+/publishers/anthropic/models/count-tokens:rawPredict$`)
)

// cloudOf returns the cloud that the proxy is to reach for Claude Code. Credentials that the definition passes on are
// the agent's to use, without the proxy.
func cloudOf(job Job) (provider, bool) {
	chosen := func(name string) bool {
		return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(job.lookup(name))) && (job.passed(name) != "" || !anthropic.hasKey(job))
	}
	passesAWS := slices.ContainsFunc(job.Env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "AWS_") && !strings.HasSuffix(name, "_REGION") && name != bedrockKey
	})
	switch {
	case chosen(useBedrock) && !passesAWS && job.lookup(bedrockKey)+job.Getenv(awsKeyID) != "":
		return bedrock(cmp.Or(job.lookup("AWS_REGION"), job.lookup("AWS_DEFAULT_REGION"), "us-east-1")), true
	case chosen(useVertex) && job.passed(googleFile) == "" && job.Getenv(googleFile) != "":
		return vertex(cmp.Or(job.lookup("CLOUD_ML_REGION"), "us-east5"), cmp.Or(job.lookup("ANTHROPIC_VERTEX_PROJECT_ID"), job.lookup("GOOGLE_CLOUD_PROJECT"))), true
	}
	return provider{}, false
}

func bedrock(region string) provider {
	return provider{
		keys: []string{bedrockKey}, baseURL: "ANTHROPIC_BEDROCK_BASE_URL", upstream: "https://bedrock-runtime." + region + ".amazonaws.com", headers: anthropic.headers,
		cloud: &cloud{bedrockModels, bedrockCount, []string{useBedrock + "=1", "AWS_REGION=" + region}},
		signIn: &signIn{
			variable: awsKeyID, carrier: bedrockKey,
			fix: "Check that the AWS credentials last as long as the tick, and may invoke the model in " + region + ".",
			login: func(job Job, _ string) (login, error) {
				c := aws.Credentials{AccessKeyID: job.Getenv(awsKeyID), SecretAccessKey: job.Getenv("AWS_SECRET_ACCESS_KEY"), SessionToken: job.Getenv("AWS_SESSION_TOKEN")}
				if c.SecretAccessKey == "" {
					return nil, settingError("To reach Bedrock, also set AWS_SECRET_ACCESS_KEY.")
				}
				return awsLogin{c, region}, nil
			},
		},
	}
}

type awsLogin struct {
	aws.Credentials
	region string
}

func (awsLogin) refresh(context.Context) error { return nil }
func (awsLogin) discard() bool                 { return false }
func (l awsLogin) secrets() []string {
	return []string{l.AccessKeyID, l.SecretAccessKey, l.SessionToken}
}

func (l awsLogin) sign(r *http.Request, body []byte) error {
	sum := sha256.Sum256(body)
	return v4.NewSigner().SignHTTP(r.Context(), l.Credentials, r, hex.EncodeToString(sum[:]), "bedrock", l.region, time.Now())
}

const vertexFix = "Check " + googleFile + ", and that its account may use the model in the project."

func vertex(region, project string) provider {
	host := region + "-aiplatform.googleapis.com"
	switch region {
	case "global":
		host = "aiplatform.googleapis.com"
	case "us", "eu":
		host = "aiplatform." + region + ".rep.googleapis.com"
	}
	return provider{
		baseURL: "ANTHROPIC_VERTEX_BASE_URL", upstream: "https://" + host + "/v1", headers: anthropic.headers,
		cloud: &cloud{vertexModels, vertexCount, []string{useVertex + "=1", "CLAUDE_CODE_SKIP_VERTEX_AUTH=1", "CLOUD_ML_REGION=" + region, "ANTHROPIC_VERTEX_PROJECT_ID=" + project}},
		signIn: &signIn{variable: googleFile, carrier: "ANTHROPIC_AUTH_TOKEN", fix: vertexFix, login: func(job Job, _ string) (login, error) {
			if project == "" {
				return nil, settingError("To reach Vertex AI, also set ANTHROPIC_VERTEX_PROJECT_ID.")
			}
			file, err := os.ReadFile(job.Getenv(googleFile))
			if err != nil {
				return nil, settingError(googleFile + " must name a file of credentials: " + err.Error() + ".")
			}
			return &bearer{fetch: func(ctx context.Context) (string, time.Duration, error) { return googleToken(ctx, file) }}, nil
		}},
	}
}

func googleToken(ctx context.Context, file []byte) (string, time.Duration, error) {
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: signInTimeout})
	// The file is the user's own, so it may be of any type.
	credentials, err := gcp.CredentialsFromJSONWithType(ctx, file, event[struct{ Type gcp.CredentialsType }](file).Type, "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return "", 0, settingError(googleFile + " must name a file of credentials: " + err.Error() + ".")
	}
	token, err := credentials.TokenSource.Token()
	if err == nil {
		return token.AccessToken, time.Until(token.Expiry), nil
	}
	said := "Google gave no token: " + output.Cut(err.Error(), MaxText/2)
	status := statusIn(strings.ReplaceAll(said, "status code", "status"))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status = refusal.Response.StatusCode
	}
	if status == 0 || isPassing(status) {
		return "", 0, signInError(said)
	}
	return "", 0, settingError(said + "\n" + vertexFix)
}
