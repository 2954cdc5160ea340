// Package foreign reads the files of other loop tools, and turns them into definitions.
package foreign

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/looptick/looptick/internal/core/spec"
)

// An Import is another tool's file as a definition, which names no agent.
type Import struct {
	Format     string
	Name       string // if the file gives one
	Definition spec.Definition
	Ended      bool // the other tool has marked the loop completed or escalated
	// Unhonoured describes what the definition ignores. Read refuses a file if ignoring a part could cause a false
	// pass.
	Unhonoured []string
}

func (in *Import) note(format string, args ...any) {
	in.Unhonoured = append(in.Unhonoured, fmt.Sprintf(format, args...))
}

// Read detects a file's format from its keys, and imports it.
func Read(file string, data []byte) (Import, error) {
	if len(data) > spec.MaxSize {
		return Import{}, fmt.Errorf("%s is over 1 MB, which no loop's file is", file)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	var keys map[string]json.RawMessage
	if err != nil || !utf8.Valid(data) {
		err = errors.New("the file is not UTF-8 text; save it as UTF-8")
	} else {
		err = json.Unmarshal(data, &keys)
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return keys[name] != nil })
	}
	var in Import
	switch {
	case err != nil:
	case has("feedback_sources", "evolution_name", "termination"):
		in, err = readLoopJSON(data)
	case has("success", "successCriteria", "executeAgent"):
		in, err = readLoopDefinition(data)
	case has("stop", "verifier"):
		in, err = readStartConfig(data)
	default:
		err = errors.New("this is no loop.json (which has feedback_sources), LoopDefinition (success) or StartConfig (stop and verifier)")
	}
	if err != nil {
		return in, located(file, data, err)
	}
	return in, nil
}

// located puts the file's name, and the line where it is known, before each problem.
func located(file string, data []byte, err error) error {
	line := func(offset int64) int {
		return 1 + bytes.Count(data[:max(min(offset, int64(len(data)))-1, 0)], []byte("\n"))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: %w; the file must be JSON, with no comments and no comma after a last item", file, line(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s:%d: %s must be %s, not a JSON %s", file, line(wrong.Offset), strings.TrimSpace("the value "+wrong.Field), wanted(wrong.Type), wrong.Value)
	}
	return errors.New(file + ": " + strings.ReplaceAll(err.Error(), "\n", "\n"+file+": "))
}

// unknownKeys names the keys in data that a value of type t has no field for.
func unknownKeys(path string, data json.RawMessage, t reflect.Type) (notes []string) {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	switch {
	case t.Kind() == reflect.Pointer:
		return unknownKeys(path, data, t.Elem())
	case t.Kind() == reflect.Slice && json.Unmarshal(data, &list) == nil:
		for i, item := range list {
			notes = append(notes, unknownKeys(fmt.Sprintf("%s[%d].", strings.TrimSuffix(path, "."), i), item, t.Elem())...)
		}
	case t.Kind() == reflect.Struct && json.Unmarshal(data, &object) == nil:
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			notes = append(notes, unknownKeys(path+name+".", object[name], field.Type)...)
			delete(object, name)
		}
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if key != "$schema" {
				notes = append(notes, fmt.Sprintf("%s has no counterpart here, and is left out", spec.Headline(path+key, 80)))
			}
		}
	}
	return notes
}

// parse decodes data as a T, and describes the keys that T has no field for.
func parse[T any](data []byte) (value T, unhonoured []string, err error) {
	err = json.Unmarshal(data, &value)
	return value, unknownKeys("", data, reflect.TypeFor[T]()), err
}

// positive returns a count, or the usual one if the file gives none.
func positive(key string, given *int, usual int) (int, error) {
	if given == nil {
		return usual, nil
	}
	if *given < 1 {
		return usual, fmt.Errorf("%s is %d; it must be 1 or more, as no loop is unlimited", key, *given)
	}
	return *given, nil
}
