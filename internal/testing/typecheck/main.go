// Command typecheck checks the module and its tests for another system, as in
//
//	go run ./internal/testing/typecheck darwin
//
// It takes seconds, where `go vet` would first compile every dependency again.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A listed package is one of `go list`, which puts each after those that it imports.
type listed struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
	DepOnly         bool

	checked map[string]*types.Package
}

func (p listed) Import(path string) (*types.Package, error) {
	return p.checked[cmp.Or(p.ImportMap[path], path)], nil
}

func (p listed) check(positions *token.FileSet) (failed error) {
	var files []*ast.File
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	config := types.Config{Importer: p, IgnoreFuncBodies: p.DepOnly, Error: func(err error) { failed = errors.Join(failed, err) }}
	path, _, _ := strings.Cut(p.ImportPath, " ")
	p.checked[p.ImportPath], _ = config.Check(path, positions, files, nil)
	return failed
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: typecheck GOOS")
	}
	list := exec.Command("go", "list", "-deps", "-test", "-json=ImportPath,Dir,GoFiles,ImportMap,DepOnly", "./...")
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+os.Args[1], "CGO_ENABLED=0"), os.Stderr
	out, err := list.Output()
	positions, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
	for all := json.NewDecoder(bytes.NewReader(out)); err == nil && all.More(); {
		p := listed{checked: checked}
		// A test's main package is generated.
		if err = all.Decode(&p); err == nil && p.ImportPath != "unsafe" && !strings.HasSuffix(p.ImportPath, ".test") {
			err = p.check(positions)
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}
