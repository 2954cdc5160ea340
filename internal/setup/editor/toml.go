package editor

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A tomlDoc is edited as text: an entry is a table at the end.
type tomlDoc struct {
	text string
	root map[string]any
}

func parseTOML(text string) (*tomlDoc, error) {
	d := new(tomlDoc)
	return d, d.reset(text)
}

func (d *tomlDoc) reset(text string) error {
	var root map[string]any
	err := toml.Unmarshal([]byte(text), &root)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := fault.Position()
		return fmt.Errorf("line %d, column %d: %s", line, column, strings.TrimPrefix(fault.Error(), "toml: "))
	}
	if err == nil {
		d.text, d.root = text, root
	}
	return err
}

func (d *tomlDoc) String() string { return d.text }

func (d *tomlDoc) entry(keys []string) ([]byte, error) {
	var v any = d.root
	for _, key := range keys {
		table, _ := v.(map[string]any)
		if v = table[key]; v == nil {
			return nil, nil
		}
	}
	return json.Marshal(v)
}

func (d *tomlDoc) asJSON(body string) []byte {
	parsed, _ := parseTOML(body) // an invalid body then matches no entry
	data, _ := parsed.entry(nil)
	return data
}

func (d *tomlDoc) put(keys []string, body string) error {
	table, kept := "["+strings.Join(keys, ".")+"]\n"+body, trimLineEnd(d.text)
	if d.text == "" {
		table += "\n"
	} else {
		table = "\n\n" + table
	}
	if d.reset(kept+strings.ReplaceAll(table, "\n", lineEnd(d.text))+d.text[len(kept):]) != nil {
		return fmt.Errorf("%s is not written as tables, so none can be added; give each server a [%[1]s.NAME] table", keys[0])
	}
	return nil
}

func (d *tomlDoc) drop(keys []string) error {
	text := d.text
	for _, span := range slices.Backward(d.tables(keys)) {
		before, after := text[:span[0]], text[span[1]:]
		if before = trimLineEnd(trimLineEnd(before)); span[0] == 0 {
			after = strings.TrimLeft(after, "\r\n")
		}
		text = before + after
	}
	if err := d.reset(text); err != nil {
		return err
	}
	if left, _ := d.entry(keys); left != nil {
		return fmt.Errorf("%s is not written as a table of its own; remove it by hand", strings.Join(keys, "."))
	}
	return nil
}

// tables returns the byte range of each table at or under keys, from its header to the end of its last value.
func (d *tomlDoc) tables(keys []string) (spans [][2]int) {
	var p unstable.Parser
	p.Reset([]byte(d.text))
	endOfLine := func(r unstable.Range) int {
		end := int(r.Offset + r.Length)
		return end + strings.IndexAny(d.text[end:]+"\n", "\r\n")
	}
	for inside := false; p.NextExpression(); {
		e := p.Expression()
		if e.Kind == unstable.KeyValue {
			if inside {
				spans[len(spans)-1][1] = endOfLine(e.Raw)
			}
			continue
		}
		var header []string
		var last unstable.Range
		for key := e.Key(); key.Next(); {
			header, last = append(header, string(key.Node().Data)), key.Node().Raw
		}
		if inside = len(header) >= len(keys) && slices.Equal(header[:len(keys)], keys); inside {
			spans = append(spans, [2]int{strings.LastIndex(d.text[:last.Offset], "\n") + 1, endOfLine(last)})
		}
	}
	return spans
}
