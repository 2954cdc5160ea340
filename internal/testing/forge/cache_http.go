package forge

import (
	"crypto/rand"
	"encoding/json"
	"encoding/xml"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
)

// cacheQuery and cacheAnswer have the fields of all three of the service's methods.
type (
	cacheQuery struct {
		Key, Version string
		RestoreKeys  []string    `json:"restore_keys"`
		Size         json.Number `json:"size_bytes"`
	}
	cacheAnswer struct {
		OK          bool   `json:"ok"`
		Message     string `json:"message,omitempty"`
		MatchedKey  string `json:"matched_key,omitempty"`
		UploadURL   string `json:"signed_upload_url,omitempty"`
		DownloadURL string `json:"signed_download_url,omitempty"`
	}
	twirpError struct {
		Code string `json:"code"`
		Msg  string `json:"msg"`
	}
)

// cacheHandler serves both the service and the Azure storage behind it.
func (r *Repo) cacheHandler() http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(http.ResponseWriter, *http.Request, []byte)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, req *http.Request) {
			body, err := io.ReadAll(req.Body)
			if err != nil {
				return // the client went away
			}
			response, unlock := httptest.NewRecorder(), r.f.lock()
			if r.cache.down {
				response.WriteHeader(http.StatusServiceUnavailable)
			} else {
				serve(response, req, body)
			}
			unlock() // A slow reader must not hold up the forge.
			send(w, response)
		})
	}
	handle("POST /twirp/github.actions.results.api.v1.CacheService/{method}", func(w http.ResponseWriter, req *http.Request, body []byte) {
		answer := r.cache.answer(req, body)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(answer.status)
		r.f.must(json.NewEncoder(w).Encode(answer.body))
	})
	handle("/blob", r.cache.serveBlob)
	mux.HandleFunc("/", r.f.noRoute)
	return mux
}

func (c *cache) answer(req *http.Request, body []byte) reply {
	grant, known := c.grants[strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")]
	if !known || grant.run.step != grant.step || grant.run.status != inProgress {
		return reply{http.StatusUnauthorized, twirpError{"unauthenticated", "invalid token"}}
	}
	var q cacheQuery
	if json.Unmarshal(body, &q) != nil || q.Key == "" || len(q.Key) > 512 || strings.Contains(q.Key, ",") || q.Version == "" || len(q.RestoreKeys) > 9 {
		return reply{http.StatusBadRequest, twirpError{"invalid_argument", "the keys or the version are invalid"}}
	}
	switch req.PathValue("method") {
	case "GetCacheEntryDownloadURL":
		return c.lookUp(grant, q)
	case "CreateCacheEntry":
		return c.reserve(grant, q)
	case "FinalizeCacheEntryUpload":
		return c.finish(grant, q)
	}
	return reply{http.StatusNotFound, twirpError{"bad_route", "no such method"}}
}

func (c *cache) lookUp(grant cacheGrant, q cacheQuery) reply {
	if !grant.read {
		return reply{http.StatusForbidden, twirpError{"permission_denied", "cache read denied: token has no readable scopes"}}
	}
	e := c.find(grant.scopes, append([]string{q.Key}, q.RestoreKeys...), q.Version)
	if e == nil {
		return reply{http.StatusOK, cacheAnswer{}}
	}
	return reply{http.StatusOK, cacheAnswer{OK: true, MatchedKey: e.Key, DownloadURL: c.signedURL(e)}}
}

func (c *cache) reserve(grant cacheGrant, q cacheQuery) reply {
	switch {
	case !grant.write:
		return reply{http.StatusOK, cacheAnswer{Message: "cache write denied: token has no writable scopes"}}
	case c.full:
		return reply{http.StatusOK, cacheAnswer{Message: "the cache's storage limit has been reached"}}
	case c.own(grant, q) != nil:
		return reply{http.StatusConflict, twirpError{"already_exists", "cache entry with the same key, version, and scope already exists"}}
	}
	e := &CacheEntry{Key: q.Key, Scope: grant.scopes[0], version: q.Version, signature: rand.Text(), blocks: map[string][]byte{}}
	c.entries = append(c.entries, e)
	return reply{http.StatusOK, cacheAnswer{OK: true, UploadURL: c.signedURL(e)}}
}

func (c *cache) finish(grant cacheGrant, q cacheQuery) reply {
	e := c.own(grant, q)
	if e == nil || !grant.write || e.Data == nil || q.Size.String() != strconv.Itoa(len(e.Data)) {
		return reply{http.StatusNotFound, twirpError{"not_found", "no upload has that key and size"}}
	}
	e.finished, e.blocks = true, nil
	return reply{http.StatusOK, cacheAnswer{OK: true}}
}

// own finds the entry, finished or not, that has the key in the scope that the job writes to.
func (c *cache) own(grant cacheGrant, q cacheQuery) *CacheEntry {
	for _, e := range c.entries {
		if e.Key == q.Key && e.version == q.Version && e.Scope == grant.scopes[0] {
			return e
		}
	}
	return nil
}

func (c *cache) signedURL(e *CacheEntry) string { return c.url + "/blob?sig=" + e.signature }

// serveBlob does Get Blob, Put Blob, Put Block and Put Block List. As Azure does, it refuses a token, and a body of unknown length.
func (c *cache) serveBlob(w http.ResponseWriter, req *http.Request, body []byte) {
	query := req.URL.Query()
	i := slices.IndexFunc(c.entries, func(e *CacheEntry) bool { return e.signature == query.Get("sig") })
	switch {
	case i < 0 || req.Header.Get("Authorization") != "" || c.entries[i].finished != (req.Method == http.MethodGet):
		http.Error(w, "<Error>Signature "+query.Get("sig")+" did not match.</Error>", http.StatusForbidden)
	case req.Method == http.MethodGet:
		_, _ = w.Write(c.entries[i].Data)
	case req.Method == http.MethodPut && req.ContentLength >= 0 && c.entries[i].put(req, body):
		w.WriteHeader(http.StatusCreated)
	default:
		w.WriteHeader(http.StatusBadRequest)
	}
}

func (e *CacheEntry) put(req *http.Request, body []byte) (valid bool) {
	switch query := req.URL.Query(); query.Get("comp") {
	case "block":
		e.blocks[query.Get("blockid")] = body
		return true
	case "blocklist":
		var list struct{ Latest []string }
		valid, e.Data = xml.Unmarshal(body, &list) == nil, []byte{}
		for _, id := range list.Latest {
			valid = valid && e.blocks[id] != nil && len(id) == len(list.Latest[0])
			e.Data = append(e.Data, e.blocks[id]...)
		}
		return valid
	}
	e.Data = body
	return req.Header.Get("X-Ms-Blob-Type") == "BlockBlob"
}
