package editor

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const blanks = " \t\r\n"

// A jsonDoc is JSON that may have comments and trailing commas. It is edited as
// text, and removing an item undoes exactly what appending it did.
type jsonDoc struct {
	text           string
	root           hujson.Value
	emptyOriginals emptyOriginals
}

// An item is an object's member or an array's element.
type item struct {
	key   string
	start int
	value *hujson.Value
}

func parseJSON(text string, h emptyOriginals) (*jsonDoc, error) {
	d := &jsonDoc{emptyOriginals: h}
	return d, d.reset(text)
}

func (d *jsonDoc) reset(text string) error {
	// The parser wants a line end after a last comment.
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	d.text, d.root = text, root
	return nil
}

func (d *jsonDoc) String() string { return d.text }

func (d *jsonDoc) source(v *hujson.Value) string { return d.text[v.StartOffset:v.EndOffset] }

func items(v *hujson.Value) (list []item) {
	switch c := v.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			m := &c.Members[i]
			list = append(list, item{m.Name.Value.(hujson.Literal).String(), m.Name.StartOffset, &m.Value})
		}
	case *hujson.Array:
		for i := range c.Elements {
			list = append(list, item{"", c.Elements[i].StartOffset, &c.Elements[i]})
		}
	}
	return list
}

// index returns the position of a key, or -1. As in the hosts, the last duplicate wins.
func index(v *hujson.Value, key string) int {
	for i, it := range slices.Backward(items(v)) {
		if it.key == key {
			return i
		}
	}
	return -1
}

func (d *jsonDoc) at(keys []string) *hujson.Value {
	v := &d.root
	for _, key := range keys {
		i := index(v, key)
		if i < 0 {
			return nil
		}
		v = items(v)[i].value
	}
	return v
}

func (d *jsonDoc) isEmpty(v *hujson.Value) bool {
	return strings.Trim(d.text[v.StartOffset+1:v.EndOffset-1], blanks) == ""
}

func pointer(keys []string) string { return "/" + strings.Join(keys, "/") }

// add appends a value to the object that the keys lead to, or with no key to
// the array. It creates what is missing on the way.
func (d *jsonDoc) add(keys []string, key, value string) error {
	n := len(keys)
	v := d.at(keys)
	if v == nil {
		delete(d.emptyOriginals, pointer(keys))
		if key == "" {
			return d.add(keys[:n-1], keys[n-1], "["+value+"]")
		}
		return d.add(keys[:n-1], keys[n-1], "{"+quote(key)+": "+value+"}")
	}
	kind, name := hujson.Kind('{'), "an object"
	if key == "" {
		kind, name = '[', "a list"
	}
	if v.Value.Kind() != kind {
		before := d.text[:v.StartOffset]
		return fmt.Errorf("line %d, column %d: %s should be %s", strings.Count(before, "\n")+1,
			len(before)-strings.LastIndex(before, "\n"), cmp.Or(strings.Join(keys, "."), "the whole"), name)
	}
	if d.isEmpty(v) {
		d.emptyOriginals[pointer(keys)] = d.source(v)
		if err := d.reset(d.text[:v.StartOffset+1] + lineEnd(d.text) + d.indentAt(v.StartOffset) + d.text[v.EndOffset-1:]); err != nil {
			return err
		}
		v = d.at(keys)
	}
	return d.reset(d.appended(v, key, value))
}

// appended returns the text with a last item added to v, on a line of its own if v's bracket has one.
func (d *jsonDoc) appended(v *hujson.Value, key, value string) string {
	if key != "" {
		key = quote(key) + ": "
	}
	list, end := items(v), v.EndOffset-1
	at, added := len(strings.TrimRight(d.text[:end], blanks)), " "+key+value
	if rest, _, ok := strings.Cut(d.text[at:end], "\n"); ok {
		indent := d.indentAt(end) + d.step()
		if len(list) > 0 && d.startsLine(list[len(list)-1].start) {
			indent = d.indentAt(list[len(list)-1].start)
		}
		parsed, _ := hujson.Parse([]byte(value)) // the caller's reset reports an invalid value
		at += len(strings.TrimRight(rest, "\r"))
		added = strings.ReplaceAll("\n"+indent+key+spread(&parsed, indent, d.step()), "\n", lineEnd(d.text))
	}
	if len(list) == 0 {
		return d.text[:at] + added + d.text[at:]
	}
	last := list[len(list)-1].value
	if d.comma(last) >= 0 {
		return d.text[:at] + added + "," + d.text[at:]
	}
	return d.text[:last.EndOffset] + "," + d.text[last.EndOffset:at] + added + d.text[at:]
}

// spread formats a value over several lines, but keeps a list of strings on one.
func spread(v *hujson.Value, indent, step string) string {
	list, flat := items(v), strings.TrimSpace(v.String())
	if len(list) == 0 || list[0].key == "" && list[0].value.Value.Kind() == '"' {
		return flat
	}
	var lines []string
	for _, it := range list {
		line := spread(it.value, indent+step, step)
		if it.key != "" {
			line = quote(it.key) + ": " + line
		}
		lines = append(lines, indent+step+line)
	}
	return flat[:1] + "\n" + strings.Join(lines, ",\n") + "\n" + indent + flat[len(flat)-1:]
}

// comma returns the offset of the comma after a value, or -1.
func (d *jsonDoc) comma(v *hujson.Value) int {
	if at := v.EndOffset + len(v.AfterExtra); d.text[at] == ',' {
		return at
	}
	return -1
}

func (d *jsonDoc) indentAt(offset int) string {
	line := d.text[strings.LastIndex(d.text[:offset], "\n")+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d *jsonDoc) startsLine(offset int) bool {
	return strings.HasSuffix(strings.TrimRight(d.text[:offset], " \t"), "\n")
}

// step returns one level of the document's indentation.
func (d *jsonDoc) step() string {
	for _, it := range items(&d.root) {
		if d.startsLine(it.start) {
			return d.indentAt(it.start)
		}
	}
	return "  "
}

// remove takes item i out of what the keys lead to, and then whatever that leaves empty.
func (d *jsonDoc) remove(keys []string, i int) error {
	if err := d.reset(d.without(items(d.at(keys)), i)); err != nil {
		return err
	}
	v, n := d.at(keys), len(keys)
	switch was, noted := d.emptyOriginals[pointer(keys)]; {
	case !d.isEmpty(v):
	case noted:
		delete(d.emptyOriginals, pointer(keys))
		return d.reset(d.text[:v.StartOffset] + was + d.text[v.EndOffset:])
	case n > 0:
		return d.remove(keys[:n-1], index(d.at(keys[:n-1]), keys[n-1]))
	}
	return nil
}

// without returns the text without item i and one comma, and without its line if it had that to itself.
func (d *jsonDoc) without(list []item, i int) string {
	before, after := d.text[:list[i].start], d.text[list[i].value.EndOffset:]
	if at := d.comma(list[i].value); at >= 0 {
		after = d.text[list[i].value.EndOffset:at] + d.text[at+1:]
	} else if i > 0 {
		at = d.comma(list[i-1].value)
		before = before[:at] + before[at+1:]
	}
	restOfLine, _, _ := strings.Cut(after, "\n")
	switch {
	case !d.startsLine(list[i].start):
		before = strings.TrimSuffix(before, " ")
	case strings.Trim(restOfLine, blanks) == "":
		before = trimLineEnd(strings.TrimRight(before, " \t"))
	}
	return before + after
}

func standard(v *hujson.Value) []byte {
	plain := v.Clone()
	plain.Standardize()
	return plain.Pack()
}

func sameJSON(a, b []byte) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

// quote returns a string as both JSON and TOML write it.
func quote(text string) string { return string(hujson.String(text)) }

func (d *jsonDoc) entry(keys []string) ([]byte, error) {
	if v := d.at(keys); v != nil {
		return standard(v), nil
	}
	return nil, nil
}

func (d *jsonDoc) asJSON(body string) []byte { return []byte(body) }

func (d *jsonDoc) put(keys []string, body string) error {
	return d.add(keys[:len(keys)-1], keys[len(keys)-1], body)
}

func (d *jsonDoc) drop(keys []string) error {
	above := keys[:len(keys)-1]
	return d.remove(above, index(d.at(above), keys[len(keys)-1]))
}
