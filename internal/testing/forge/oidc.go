package forge

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
)

const identityPath = "/identity-token"

// identityEnv lets a job with `id-token: write` ask for identity tokens.
func (run *Run) identityEnv() map[string]string {
	if !run.permissions().allow("id-token", "write") {
		return nil
	}
	run.step.requestToken = "request-" + rand.Text()
	return map[string]string{
		"ACTIONS_ID_TOKEN_REQUEST_URL":   run.repo.f.ServerURL + "/" + run.repo.FullName + identityPath + "?api-version=2.0",
		"ACTIONS_ID_TOKEN_REQUEST_TOKEN": run.step.requestToken,
	}
}

// serveIdentity gives a token that shows its audience, and is not a real JWT.
func (f *Forge) serveIdentity(w http.ResponseWriter, req *http.Request) {
	defer f.lock()()
	r := f.repos[req.PathValue("owner")+"/"+req.PathValue("repo")]
	if r == nil || !slices.ContainsFunc(r.runs, func(run *Run) bool {
		return run.status == inProgress && run.step != nil && req.Header.Get("Authorization") == "Bearer "+run.step.requestToken
	}) {
		http.Error(w, "Unauthorized", http.StatusUnauthorized)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]string{"value": "identity-" + rand.Text() + " for " + req.URL.Query().Get("audience")}) // the client may have gone
}
