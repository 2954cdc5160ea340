package forge

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// This file serves Git LFS's batch API and its basic transfers:
// https://github.com/git-lfs/git-lfs/blob/main/docs/api/batch.md

type lfsObject struct {
	OID     string               `json:"oid"`
	Size    int64                `json:"size"`
	Actions map[string]lfsAction `json:"actions,omitempty"`
	Error   *lfsError            `json:"error,omitempty"`
}

type lfsAction struct {
	Href string `json:"href"`
}

type lfsError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

type lfsBatch struct {
	Operation string      `json:"operation,omitempty"`
	Objects   []lfsObject `json:"objects"`
}

func (f *Forge) routeLFS(mux *http.ServeMux) {
	mux.HandleFunc("POST /{owner}/{repo}/info/lfs/objects/batch", f.serveLFSBatch)
	mux.HandleFunc("GET /{owner}/{repo}/info/lfs/content/{oid}", func(w http.ResponseWriter, req *http.Request) {
		if r, _ := f.admitGit(w, req, false); r != nil {
			content, _ := r.lfs.Load(req.PathValue("oid"))
			_, _ = fmt.Fprint(w, content)
		}
	})
	mux.HandleFunc("PUT /{owner}/{repo}/info/lfs/content/{oid}", func(w http.ResponseWriter, req *http.Request) {
		content, err := io.ReadAll(req.Body)
		if r, _ := f.admitGit(w, req, true); r != nil && err == nil {
			r.lfs.Store(fmt.Sprintf("%x", sha256.Sum256(content)), string(content))
		}
	})
}

func (f *Forge) serveLFSBatch(w http.ResponseWriter, req *http.Request) {
	var batch lfsBatch
	if err := json.NewDecoder(req.Body).Decode(&batch); err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	r, _ := f.admitGit(w, req, batch.Operation == "upload")
	if r == nil {
		return
	}
	for i, o := range batch.Objects {
		if _, has := r.lfs.Load(o.OID); has == (batch.Operation == "download") {
			batch.Objects[i].Actions = map[string]lfsAction{batch.Operation: {r.URL + "/info/lfs/content/" + o.OID}}
		} else if !has {
			batch.Objects[i].Error = &lfsError{http.StatusNotFound, "Object does not exist on the server"}
		}
	}
	w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
	_ = json.NewEncoder(w).Encode(lfsBatch{Objects: batch.Objects}) // the client may have gone
}
