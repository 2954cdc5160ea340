package forge

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http/httptest"
	"slices"
	"strings"
)

// cache is a repository's part of the Actions cache service.
type cache struct {
	url        string // empty until the service is first switched on
	on         bool
	full, down bool
	entries    []*CacheEntry // oldest first, with those still being written
	grants     map[string]cacheGrant
}

// CacheEntry is an entry of the Actions cache. Scope is the ref of the run that saved it.
type CacheEntry struct {
	Key, Scope string
	Data       []byte
	// Spoiled says that SpoilCache has changed Data.
	Spoiled bool

	version, signature string
	blocks             map[string][]byte
	finished           bool
}

// cacheGrant is what one job's runtime token may do. It writes only to the first scope.
type cacheGrant struct {
	run         *Run
	step        *Step
	scopes      []string
	read, write bool
}

// ServeCache switches the Actions cache service, which starts off. It also ends a spell of being full or down.
func (r *Repo) ServeCache(on bool) {
	defer r.f.lock()()
	if r.cache.url == "" {
		server := httptest.NewServer(r.cacheHandler())
		r.f.t.Cleanup(func() {
			server.CloseClientConnections()
			server.Close()
		})
		r.cache.url, r.cache.grants = server.URL, map[string]cacheGrant{}
	}
	r.cache.on, r.cache.full, r.cache.down = on, false, false
}

// Caches lists the finished entries, oldest first.
func (r *Repo) Caches() (all []CacheEntry) {
	defer r.f.lock()()
	for _, e := range r.cache.entries {
		if e.finished {
			all = append(all, *e)
		}
	}
	return all
}

// SpoilCache damages the present entries, with "truncate" or "garble". With "full" the
// service takes no new entry, and with "down" it fails every request.
func (r *Repo) SpoilCache(how string) {
	r.f.t.Helper()
	defer r.f.lock()()
	switch how {
	case "full":
		r.cache.full = true
	case "down":
		r.cache.down = true
	case "truncate", "garble":
		for _, e := range r.cache.entries {
			half := len(e.Data) / 2
			if e.Data, e.Spoiled = slices.Clone(e.Data), true; how == "truncate" {
				e.Data = e.Data[:half]
				continue
			}
			for i := half; i < min(half+16, len(e.Data)); i++ {
				e.Data[i] ^= 0xff
			}
		}
	default:
		r.f.t.Fatalf("forge: cannot spoil the cache by %q: give truncate, garble, full or down", how)
	}
}

// ReplaceCaches gives every entry other content, as any job that can save could by evicting it and taking its key.
func (r *Repo) ReplaceCaches(data []byte) {
	defer r.f.lock()()
	for _, e := range r.cache.entries {
		e.Data = data
	}
}

// cacheMode is that of the run's present job. A called workflow may ask for less than its caller declares, but not for more.
func (run *Run) cacheMode() string {
	mode := cmp.Or(run.workflow.job.CacheMode, run.workflow.CacheMode)
	if u := run.reuse; u != nil && u.Jobs[u.next].CacheMode != "" {
		own := u.Jobs[u.next].CacheMode
		if mode != "" && mode != "write" && own != mode && own != "none" {
			run.repo.f.t.Fatalf("forge: the job %s asks for cache-mode: %s, and its caller has %s", u.next, own, mode)
		}
		return own
	}
	if slices.Contains([]string{"issue_comment", "issues", "pull_request_target", "workflow_run"}, run.Event) {
		return cmp.Or(mode, "read")
	}
	return cmp.Or(mode, "write")
}

// cacheEnv grants the present job its token. A runner gives these variables to container and Node actions, and not to `run` steps.
func (run *Run) cacheEnv() map[string]string {
	c := &run.repo.cache
	if !c.on {
		return nil
	}
	mode := run.cacheMode()
	grant := cacheGrant{run, run.step, []string{run.event.ref}, mode == "read" || mode == "write", strings.HasPrefix(mode, "write")}
	if pr := run.event.payload.Pull; pr != nil {
		grant.scopes = append(grant.scopes, "refs/heads/"+pr.Base.Ref)
	}
	grant.scopes = slices.Compact(append(grant.scopes, "refs/heads/"+defaultBranch))
	token := "eyJ" + rand.Text() + "." + base64.RawURLEncoding.EncodeToString(grant.claims()) + "." + rand.Text()
	c.grants[token] = grant
	return map[string]string{"ACTIONS_RUNTIME_TOKEN": token, "ACTIONS_RESULTS_URL": c.url + "/", "ACTIONS_CACHE_MODE": mode}
}

// claims has the scopes as JSON in a string, with the bits 1 to read and 2 to write.
func (g cacheGrant) claims() []byte {
	type scope struct {
		Scope      string
		Permission int
	}
	scopes := make([]scope, len(g.scopes))
	for i, ref := range g.scopes {
		scopes[i].Scope = ref
		if g.read {
			scopes[i].Permission = 1
		}
	}
	if g.write {
		scopes[0].Permission |= 2
	}
	list, err := json.Marshal(scopes)
	g.run.repo.f.must(err)
	claims, err := json.Marshal(map[string]string{"ac": string(list)})
	g.run.repo.f.must(err)
	return claims
}

// find takes the scopes in turn, and in each the keys in turn: an exact match, or else the newest that starts with it.
func (c *cache) find(scopes, keys []string, version string) *CacheEntry {
	for _, scope := range scopes {
		for _, key := range keys {
			var newest *CacheEntry
			for _, e := range c.entries {
				if !e.finished || e.Scope != scope || e.version != version || !strings.HasPrefix(e.Key, key) {
					continue
				}
				if newest = e; e.Key == key {
					break
				}
			}
			if newest != nil {
				return newest
			}
		}
	}
	return nil
}
