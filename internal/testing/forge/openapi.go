package forge

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

const descriptionPath = "npm/node_modules/@octokit/openapi/generated/api.github.com.json"

// schema is GitHub's OpenAPI description, cut down to our routes.
type schema struct{ doc *openapi3.T }

// schemas holds what this process has loaded, by the folder of tools.
var (
	schemasMu sync.Mutex
	schemas   = map[string]*schema{}
)

func loadSchema(tools string) (*schema, error) {
	schemasMu.Lock()
	defer schemasMu.Unlock()
	if s := schemas[tools]; s != nil {
		return s, nil
	}
	source := filepath.Join(tools, descriptionPath)
	info, err := os.Stat(source)
	if err != nil {
		return nil, fmt.Errorf("LOOPTICK_TEST_TOOLS is set, but GitHub's OpenAPI description is missing; run .ci/tools, or unset it: %w", err)
	}
	// The name changes with the description and with our routes.
	key := fmt.Append(nil, info.Size())
	for _, rt := range routes() {
		key = fmt.Append(key, rt.method, rt.path)
	}
	cache := fmt.Sprintf("%s.trimmed-%.6x", source, sha256.Sum256(key))
	data, err := os.ReadFile(cache)
	if err != nil {
		if data, err = trim(source); err != nil {
			return nil, fmt.Errorf("trim %s: %w", source, err)
		}
		if err := writeAtomically(cache, data); err != nil {
			return nil, err
		}
	}
	doc, err := openapi3.NewLoader().LoadFromData(data)
	if err != nil {
		return nil, fmt.Errorf("load %s: %w", cache, err)
	}
	schemas[tools] = &schema{doc}
	return schemas[tools], nil
}

// table is two levels of a description: paths and methods, or kinds and names of components.
type table map[string]map[string]json.RawMessage

func (t table) put(outer, inner string, value json.RawMessage) {
	if t[outer] == nil {
		t[outer] = map[string]json.RawMessage{}
	}
	t[outer][inner] = value
}

var componentRef = regexp.MustCompile(`"\$ref":\s*"#/components/([^/"]+)/([^/"]+)`)

// trim keeps our operations and the components that they refer to.
func trim(source string) ([]byte, error) {
	type description struct {
		OpenAPI    string          `json:"openapi"`
		Info       json.RawMessage `json:"info"`
		Paths      table           `json:"paths"`
		Components table           `json:"components"`
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return nil, err
	}
	var whole description
	if err := json.Unmarshal(data, &whole); err != nil {
		return nil, err
	}
	kept := description{whole.OpenAPI, whole.Info, table{}, table{}}
	var follow func(json.RawMessage)
	follow = func(value json.RawMessage) {
		for _, ref := range componentRef.FindAllStringSubmatch(string(value), -1) {
			if kind, name := ref[1], ref[2]; kept.Components[kind][name] == nil {
				kept.Components.put(kind, name, whole.Components[kind][name])
				follow(whole.Components[kind][name])
			}
		}
	}
	for _, rt := range routes() {
		method := strings.ToLower(rt.method)
		operation := whole.Paths[rt.path][method]
		if operation == nil {
			return nil, fmt.Errorf("GitHub has no operation %s %s", rt.method, rt.path)
		}
		kept.Paths.put(rt.path, method, operation)
		follow(operation)
	}
	return json.Marshal(kept)
}

// writeAtomically is safe against the tests of other packages, which run at the same time.
func writeAtomically(path string, data []byte) error {
	temp := fmt.Sprintf("%s.%d", path, os.Getpid())
	if err := os.WriteFile(temp, data, 0o644); err != nil {
		return err
	}
	return os.Rename(temp, path)
}

// check validates one exchange.
func (s *schema) check(rt route, req *http.Request, body []byte, response *httptest.ResponseRecorder) error {
	item := s.doc.Paths.Value(rt.path)
	params := map[string]string{}
	for segment := range strings.SplitSeq(rt.path, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			params[name] = req.PathValue(name)
		}
	}
	options := &openapi3filter.Options{
		AuthenticationFunc:  openapi3filter.NoopAuthenticationFunc,
		SkipSettingDefaults: true,
		// The description leaves out most errors, such as 401 and the rate limits.
		IncludeResponseStatus: response.Code < http.StatusBadRequest,
	}
	// The default message prints the whole schema.
	options.WithCustomSchemaErrorFunc(func(err *openapi3.SchemaError) string {
		return "/" + strings.Join(err.JSONPointer(), "/") + ": " + err.Reason
	})
	// GitHub takes two things that its description does not: a range as created,
	// and the null that go-github sends when it asks for a token with no options.
	req = req.Clone(context.WithoutCancel(req.Context()))
	query := req.URL.Query()
	query.Del("created")
	req.URL.RawQuery = query.Encode()
	if rt.needs == asApp && string(bytes.TrimSpace(body)) == "null" {
		body = nil
	}
	req.Body = io.NopCloser(bytes.NewReader(body))
	in := &openapi3filter.RequestValidationInput{
		Request: req, PathParams: params, Options: options,
		Route: &routers.Route{Spec: s.doc, Path: rt.path, PathItem: item, Method: rt.method, Operation: item.GetOperation(rt.method)},
	}
	out := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: in, Status: response.Code, Header: response.Header(), Options: options,
	}
	return errors.Join(
		openapi3filter.ValidateRequest(req.Context(), in),
		openapi3filter.ValidateResponse(req.Context(), out.SetBodyBytes(response.Body.Bytes())))
}
