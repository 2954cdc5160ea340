// Package farnet gives a test other machines to reach, or to be kept from. It makes two network namespaces with a cable
// between them and no way out. The test runs in the near one.
package farnet

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Registries serves made-up packages at version 1.0.0, under any name: Go modules below example.test at /go, npm
// packages at /npm, and Python packages at /python. Each exports `answer`, or `Answer`.
func Registries() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/go/example.test/{name}/@v/{file}", func(w http.ResponseWriter, r *http.Request) {
		module := "example.test/" + r.PathValue("name")
		switch mod := "module " + module + "\n"; r.PathValue("file") {
		case "list":
			_, _ = io.WriteString(w, "v1.0.0\n")
		case "v1.0.0.info":
			_, _ = io.WriteString(w, `{"Version": "v1.0.0"}`)
		case "v1.0.0.mod":
			_, _ = io.WriteString(w, mod)
		default:
			writeZip(w, module+"@v1.0.0/go.mod", mod, module+"@v1.0.0/a.go", "package a\n\nconst Answer = 42\n")
		}
	})
	mux.HandleFunc("/npm/{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"name": %q, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": %[1]q, "version": "1.0.0", "dist": {"tarball": %q}}}}`,
			r.PathValue("name"), "http://"+r.Host+r.URL.Path+"/-/package.tgz")
	})
	mux.HandleFunc("/npm/{name}/-/package.tgz", func(w http.ResponseWriter, r *http.Request) {
		files := []string{"package.json", fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, r.PathValue("name")), "index.js", "exports.answer = 42\n"}
		for i := range 20 {
			files = append(files, fmt.Sprintf("lib/%d.js", i), strings.Repeat("// This fills the file.\n", 200))
		}
		writeTarball(w, files...)
	})
	mux.HandleFunc("/python/{name}/{$}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = fmt.Fprintf(w, `<a href="%s-1.0.0-py3-none-any.whl">1.0.0</a>`, r.PathValue("name"))
	})
	mux.HandleFunc("/python/{name}/{wheel}", func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("name")
		info := name + "-1.0.0.dist-info/"
		writeZip(w, name+".py", "answer = 42\n", info+"METADATA", "Metadata-Version: 2.1\nName: "+name+"\nVersion: 1.0.0\n",
			info+"WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", info+"RECORD", "")
	})
	return mux
}

// writeZip takes a name and a text for each file. The client notices an error.
func writeZip(w io.Writer, files ...string) {
	archive := zip.NewWriter(w)
	for i := 0; i < len(files); i += 2 {
		if f, err := archive.Create(files[i]); err == nil {
			_, _ = io.WriteString(f, files[i+1])
		}
	}
	_ = archive.Close()
}

// writeTarball is writeZip in npm's format.
func writeTarball(w io.Writer, files ...string) {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for i := 0; i < len(files); i += 2 {
		_ = archive.WriteHeader(&tar.Header{Name: "package/" + files[i], Mode: 0o644, Size: int64(len(files[i+1]))})
		_, _ = io.WriteString(archive, files[i+1])
	}
	_, _ = archive.Close(), compressed.Close()
}
