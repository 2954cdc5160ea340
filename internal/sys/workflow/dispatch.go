package workflow

import (
	"bytes"
	"slices"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/parser"
)

// LoopInput is the input of the dispatch that names the run to tick.
const LoopInput = "loop"

// DispatchEvent is the event by which the API starts a workflow.
const DispatchEvent = "workflow_dispatch"

// TakesDispatch reports whether a workflow can be dispatched with LoopInput, as the
// next tick needs. It is true of a file that cannot be parsed, as GitHub may accept it.
func TakesDispatch(file []byte) bool {
	file = bytes.TrimPrefix(file, []byte("\uFEFF"))
	if _, err := parser.ParseBytes(file, 0); err != nil {
		return true
	}
	var workflow struct {
		On struct {
			Dispatch struct {
				Inputs map[string]struct{} `yaml:"inputs"`
			} `yaml:"workflow_dispatch"`
		} `yaml:"on"`
	}
	// `on` as a word or a list does not fit, and has no inputs either.
	_ = yaml.Unmarshal(file, &workflow)
	_, has := workflow.On.Dispatch.Inputs[LoopInput]
	return has
}

// Startable reports whether a workflow file has the trigger that a `ci` check
// needs. A file that we cannot parse is left for GitHub to judge.
func Startable(file []byte) bool {
	var workflow struct {
		On yaml.RawMessage `yaml:"on"`
	}
	if yaml.Unmarshal(bytes.TrimPrefix(file, []byte("\uFEFF")), &workflow) != nil {
		return true
	}
	var word string
	var list []string
	var keys map[string]yaml.RawMessage
	// `on` fits one of these.
	if yaml.Unmarshal(workflow.On, &keys) != nil && yaml.Unmarshal(workflow.On, &list) != nil && yaml.Unmarshal(workflow.On, &word) != nil {
		return true
	}
	_, has := keys[DispatchEvent]
	return has || word == DispatchEvent || slices.Contains(list, DispatchEvent)
}
