package editor

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Vocabulary lists the tools, commands and flags that a skill may name.
type Vocabulary struct {
	Tools []string // with dots
	// Commands has each command's flags, with their dashes. A key is the words after `looptick`.
	Commands map[string][]string
}

var (
	// toolName matches a tool's name, but not a path such as workflows/loop.yml.
	toolName = regexp.MustCompile(`(?:^|[^\w/.-])(loop\.\w+)`)
	code     = regexp.MustCompile("(?s)```.*?```|`[^`]+`")
	argument = regexp.MustCompile(`"[^"]*"|'[^']*'|[^\s"']+`)
)

// Check returns an error for each tool, command or flag that a skill names and v lacks.
func (v Vocabulary) Check() (err error) {
	for _, s := range embedded() {
		for _, name := range v.Unknown(s.text) {
			err = errors.Join(err, fmt.Errorf("the skill %s names %s, which does not exist", s.name, name))
		}
	}
	return err
}

// Unknown returns what a text names and v lacks. It reads commands in code spans and blocks. A flag that stands alone
// there belongs to the last command before it.
func (v Vocabulary) Unknown(text string) (names []string) {
	for _, match := range toolName.FindAllStringSubmatch(text, -1) {
		if !slices.Contains(v.Tools, match[1]) {
			names = append(names, "the tool "+match[1])
		}
	}
	command := ""
	for _, span := range code.FindAllString(text, -1) {
		for line := range strings.Lines(strings.Trim(span, "`")) {
			words := argument.FindAllString(line, -1)
			if len(words) > 1 && words[0] == "looptick" {
				command, words = v.command(words[1:])
				if _, ok := v.Commands[command]; !ok {
					names = append(names, "the command `looptick "+command+"`")
					continue
				}
			} else if len(words) == 0 || !strings.HasPrefix(words[0], "--") {
				continue
			}
			for _, word := range words {
				if flag, _, _ := strings.Cut(word, "="); strings.HasPrefix(flag, "-") && !slices.Contains(v.Commands[command], flag) {
					names = append(names, "the flag "+flag+" of `"+strings.TrimSpace("looptick "+command)+"`")
				}
			}
		}
	}
	return names
}

// command splits the longest command's name off the words.
func (v Vocabulary) command(words []string) (name string, rest []string) {
	for len(words) > 0 && !strings.HasPrefix(words[0], "-") {
		longer := strings.TrimSpace(name + " " + words[0])
		if _, ok := v.Commands[longer]; !ok && name != "" {
			break
		}
		name, words = longer, words[1:]
	}
	return name, words
}
