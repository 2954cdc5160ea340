package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

var (
	// localTool matches the types of tool that the caller runs, or that only list such tools. Providers keep adding
	// tools of their own, so any other type is refused.
	localTool   = lazyregexp.MustCompile(`^(function|custom|namespace|local_shell|apply_patch|tool_search\w*|computer\w*|(bash|text_editor|memory)_\d+)$`)
	searchModel = lazyregexp.MustCompile(`(?i)search|sonar|:online`)
	// webSettings are the parts of a request that turn on the web without a tool, at a provider or a gateway.
	webSettings = []string{"mcpservers", "websearchoptions", "searchparameters", "plugins"}
	// freeForm are the parts whose keys the caller chooses, each as NAME or PARENT.NAME. No provider acts on them.
	freeForm = []string{
		"inputschema", "outputschema", "inputexamples", "parameters", "parametersjsonschema", "schema", "responseschema", "responsejsonschema",
		"content.input", "input.arguments", "functioncall.args", "functionresponse.response", "functiondeclarations.response",
	}
)

// webUse names the part of the request that has the provider reach the web from its own servers, or returns "".
func (r request) webUse() string {
	if searchModel.MatchString(r.model) {
		return fmt.Sprintf("the model %.60q", r.model)
	}
	if i := slices.IndexFunc(webSettings, r.fields.isSet); i >= 0 {
		return "the setting " + webSettings[i]
	}
	return r.webUseIn("", r.fields)
}

func (r request) webUseIn(name string, value any) (found string) {
	switch v := value.(type) {
	case string:
		address := strings.HasSuffix(name, "url") || strings.HasSuffix(name, "uri") ||
			(name == "filedata" || name == "fileid") && strings.Contains(v, "://")
		if address && !strings.HasPrefix(v, "data:") {
			return fmt.Sprintf("the address %.60q", v)
		}
	case []any:
		for _, item := range v {
			found = cmp.Or(found, r.webUseIn(name, item))
		}
	case object:
		if name == "tools" {
			found = r.providerTool(v)
		}
		for _, m := range v {
			if !slices.Contains(freeForm, m.name) && !slices.Contains(freeForm, name+"."+m.name) {
				found = cmp.Or(found, r.webUseIn(m.name, m.value))
			}
		}
	}
	return found
}

// providerTool names a tool if the provider would run it.
func (r request) providerTool(tool object) string {
	for _, m := range tool {
		if kind, _ := m.value.(string); m.name == "type" && kind != "" && !localTool.MatchString(kind) {
			return fmt.Sprintf("the tool %.60q", kind)
		}
		if r.gemini && m.name != "functiondeclarations" {
			return fmt.Sprintf("the tool %.60q", m.name)
		}
	}
	return ""
}
