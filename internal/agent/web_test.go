package agent

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/spec"
)

func TestWebUse(t *testing.T) {
	const messages, responses, chat, gemini = "/v1/messages", "/responses", "/chat/completions", "/v1beta/models/m:generateContent"
	for _, c := range []struct{ route, body, want string }{
		{messages, `{"tools":[{"name":"WebFetch","input_schema":{"properties":{"url":"x"}}},{"type":"bash_20250124"}],"mcp_servers":[]}`, ""},
		{messages, `{"messages":[{"content":[{"type":"tool_use","input":{"url":"https://a.test"}},{"type":"text","text":"https://a.test"}]}]}`, ""},
		{messages, `{"tools":[{"type":"web_search_20250305"}]}`, "web_search"},
		{messages, `{"tools":[{"type":"custom","type":"web_fetch_20250910"}],"tools":[]}`, "web_fetch"},
		{messages, `{"mcp_servers":[{"name":"a"}]}`, "mcpservers"},
		{messages + "/count_tokens", `{"messages":[{"content":[{"content":[{"source":{"type":"url","url":"https://a.test"}}]}]}]}`, "a.test"},

		{responses, `{"tools":[{"type":"function"},{"type":"namespace","tools":[{"type":"custom"}]}],"input":[{"content":[{"image_url":"data:image/png;base64,AA"}]}]}`, ""},
		{responses, `{"input":[{"type":"additional_tools","tools":[{"type":"mcp"}]}]}`, "mcp"},
		{responses, `{"tools":[{"type":"code_interpreter"}]}`, "code_interpreter"},
		{responses, `{"input":[{"content":[{"type":"input_file","file_url":"https://a.test"}]}]}`, "a.test"},

		{chat, `{"messages":[{"content":[{"image_url":{"url":"https://a.test"}}]}]}`, "a.test"},
		{chat, `{"messages":[{"content":[{"file":{"file_data":"https://a.test"}}]}]}`, "a.test"},
		{chat, `{"web_search_options":{}}`, "websearchoptions"},
		{chat, `{"model":"gpt-5-search-api"}`, "model"},

		{gemini, `{"tools":[{"functionDeclarations":[{"name":"f"}]}],"contents":[{"parts":[{"functionCall":{"args":{"url":"https://a.test"}}}]}]}`, ""},
		{gemini, `{"tools":[{"googleSearch":{}}]}`, "googlesearch"},
		{gemini, `{"tools":{"function_declarations":[],"url_context":{}}}`, "urlcontext"},
		{gemini, `{"contents":[{"parts":[{"file_data":{"file_uri":"https://a.test"}}]}]}`, "a.test"},
	} {
		req, err := readRequest(nil, httptest.NewRequestWithContext(t.Context(), http.MethodPost, c.route, strings.NewReader(c.body)))
		if got := req.webUse(); err != nil || (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", c.body, got, err, c.want)
		}
	}
}

func TestARefusedRequestReachesNoProviderAndEndsNoCall(t *testing.T) {
	r, _ := callWith(t, spec.Agent{Use: spec.Codex}, func(http.ResponseWriter, *http.Request) {
		t.Error("a request was forwarded")
	}, func(ask func(string, string) string, stdout io.Writer) {
		for body, want := range map[string]string{
			`{"tools":[{"type":"web_search"}]}`: "network: open", `{"background":true}`: "cannot be metered", `{} {}`: "not a JSON object", ` `: "not a JSON object",
		} {
			if reply := ask("/responses", body); !strings.Contains(reply, want) {
				t.Errorf("%s: got %s", body, reply)
			}
		}
		_, _ = io.WriteString(stdout, `{"type":"turn.completed"}`)
	})
	if r.Fault != nil {
		t.Errorf("got %+v", r.Fault)
	}
}
