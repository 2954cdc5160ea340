package forge

import (
	"slices"
	"strings"
	"unicode"
)

// Command is a workflow command in a step's log, unescaped, with its name in lower case.
type Command struct {
	Name       string
	Properties map[string]string
	Data       string
}

var commandNames = []string{
	"add-mask", "add-matcher", "add-path", "debug", "echo", "endgroup", "error", "group",
	"notice", "remove-matcher", "save-state", "set-env", "set-output", "stop-commands", "warning",
}

// isLineEnd counts a lone carriage return too, as the runner does.
func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

func (r *Result) readLog(log string) {
	resume := "" // the token that ends stop-commands
	known := func(name string) bool { return slices.Contains(commandNames, name) || name != "" && name == resume }
	for line := range strings.FieldsFuncSeq(log, isLineEnd) {
		c := colonCommand(line)
		if !known(c.Name) {
			c = bracketCommand(line)
		}
		if !known(c.Name) {
			continue
		}
		if resume != "" {
			if c.Name == resume {
				resume = ""
			}
			continue
		}
		r.Commands = append(r.Commands, c)
		switch c.Name {
		case "stop-commands":
			if token := strings.ToLower(c.Data); token == "" || token == "pause-logging" || known(token) {
				r.Problems = append(r.Problems, "Invalid stop-commands token '"+c.Data+"'")
			} else {
				resume = token
			}
		case "set-env", "add-path":
			r.Problems = append(r.Problems, "The `"+c.Name+"` command is disabled.")
		case "set-output":
			r.Outputs[c.Properties["name"]] = c.Data
		case "error", "warning", "notice":
			r.annotate(c)
		}
	}
}

func (r *Result) annotate(c Command) {
	shown := 0
	for _, other := range r.Annotations {
		if other.Name == c.Name {
			shown++
		}
	}
	if text := []rune(c.Data); len(text) > 4096 {
		c.Data = string(text[:4096])
	}
	if shown < 10 {
		r.Annotations = append(r.Annotations, c)
	}
}

var (
	colonData     = strings.NewReplacer("%0D", "\r", "%0A", "\n", "%25", "%")
	colonProperty = strings.NewReplacer("%0D", "\r", "%0A", "\n", "%3A", ":", "%2C", ",", "%25", "%")
	bracketText   = strings.NewReplacer("%0D", "\r", "%0A", "\n", "%3B", ";", "%5D", "]", "%25", "%")
)

// colonCommand reads "::name a=b,c=d::data", which counts only at the start of a line.
func colonCommand(line string) Command {
	rest, starts := strings.CutPrefix(strings.TrimLeftFunc(line, unicode.IsSpace), "::")
	head, data, ends := strings.Cut(rest, "::")
	if !starts || !ends {
		return Command{}
	}
	return newCommand(head, ",", colonProperty, colonData.Replace(data))
}

// bracketCommand reads "##[name a=b;c=d]data", which counts anywhere in a line.
func bracketCommand(line string) Command {
	_, rest, _ := strings.Cut(line, "##[")
	head, data, ends := strings.Cut(rest, "]")
	if !ends {
		return Command{}
	}
	return newCommand(head, ";", bracketText, bracketText.Replace(data))
}

func newCommand(head, separator string, unescape *strings.Replacer, data string) Command {
	name, properties, _ := strings.Cut(head, " ")
	c := Command{Name: strings.ToLower(name), Properties: map[string]string{}, Data: data}
	for property := range strings.SplitSeq(strings.TrimSpace(properties), separator) {
		if key, value, _ := strings.Cut(property, "="); key != "" && value != "" {
			c.Properties[key] = unescape.Replace(value)
		}
	}
	return c
}
