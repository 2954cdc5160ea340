package setup

import (
	"crypto/subtle"
	_ "embed" // for the pages
	"html/template"
	"net/http"
	"sync"
)

//go:embed page.html
var pageText string

var pages = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Parse(pageText))
})

// A page is what the templates may show. It has no room for a secret.
type page struct {
	Options
	Action, Manifest string
	Permissions      []permission
	Events           []string
	App              App
	Problem          error
	Retry            bool
}

func (f *flow) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	h := w.Header()
	// No form-action: browsers apply it to redirects, and GitHub may pass through a sign-on page.
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'none'")
	h.Set("Referrer-Policy", "strict-origin")
	h.Set("Cache-Control", "no-store")
	h.Set("X-Content-Type-Options", "nosniff")
	start, done := same(req.URL.Path, f.path), same(req.URL.Path, f.path+"/done")
	switch query := req.URL.Query(); {
	case req.Host != f.host: // A site's own name may be made to point here.
		http.Error(w, "Open the address exactly as the terminal shows it.", http.StatusMisdirectedRequest)
	case !start && !done:
		http.Error(w, "Open the address exactly as the terminal shows it.", http.StatusNotFound)
	case req.Method != http.MethodGet:
		h.Set("Allow", http.MethodGet)
		http.Error(w, "Open this address in a browser.", http.StatusMethodNotAllowed)
	case done && (!same(query.Get("state"), f.state) || query.Get("code") == ""):
		http.Error(w, "This is not GitHub's answer to this page. Start from the address in the terminal.", http.StatusBadRequest)
	default:
		f.answer(w, req, start)
	}
}

func (f *flow) answer(w http.ResponseWriter, req *http.Request, start bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := page{Options: f.options}
	switch {
	case f.over:
		http.Error(w, "This page has been used. See the terminal.", http.StatusGone)
	case start:
		p.Action, p.Manifest = f.options.appsURL()+"/new?state="+f.state, f.manifest
		p.Permissions, p.Events = permissions, events
		p.show(w, http.StatusOK, "start")
	default:
		if p.Problem = f.redeem(req.Context(), req.URL.Query().Get("code")); p.Problem == nil {
			p.App = f.app
			p.show(w, http.StatusOK, "done")
			return
		}
		if p.Retry = !f.over; p.Retry {
			f.progress.Setback(p.Problem)
		}
		p.show(w, http.StatusInternalServerError, "failed")
	}
}

func (p page) show(w http.ResponseWriter, status int, name string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = pages().ExecuteTemplate(w, name, p) // The browser may have gone.
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
