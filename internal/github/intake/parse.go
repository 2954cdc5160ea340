package intake

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/output"
)

// verbNames returns the verbs that take one of the given forms of arguments.
func verbNames(forms ...command.Args) (names []string) {
	for _, form := range forms {
		for _, s := range command.Verbs {
			if s.Args == form {
				names = append(names, string(s.Verb))
			}
		}
	}
	return names
}

// runVerbs may follow a loop's name. taskVerbs are about no loop, so they may not.
var (
	runVerbs  = verbNames(command.NameOnly, command.OptionalText, command.RequiredText)
	taskVerbs = verbNames(command.Task)
	loneVerbs = verbNames(command.Alone)
)

// A Command is the parsed text after /loop.
type Command struct {
	Verb command.Verb
	Name string // Name is the defined loop that the command began with, if any.
	Text string // Text is the goal, or the verb's arguments.
}

// Indented by four spaces, a line is code.
var commandLine = lazyregexp.MustCompile(`(?im)^ {0,3}(/loop)(?:[\s\x{a0}]|$)`)

// Find returns what follows /loop in a comment, to the comment's end. A command
// starts a line, outside quotations, code and text that GitHub does not show.
func Find(body string) (string, bool) {
	body = output.Newlines(body)
	var ends []int
	for _, match := range commandLine.FindAllStringSubmatchIndex(body, -1) {
		ends = append(ends, match[3])
	}
	end, found := firstInProse(body, ends)
	if !found {
		return "", false
	}
	return strings.TrimSpace(body[end:]), true
}

// Parse reads what follows /loop. The first word is a verb, or else one of the
// defined loops' names, or else the start of a goal; after "--" all is goal.
func Parse(text string, names []string) (Command, error) {
	word, rest := firstWord(text)
	verb, others := verbOf(text)
	named := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, word) })
	switch known := slices.Contains(runVerbs, string(verb)); {
	case isDashes(word):
		return Command{Text: rest}, nil
	case verb.TakesText(), slices.Contains(taskVerbs, string(verb)):
		return Command{Verb: verb, Text: rest}, nil
	case known && len(others) == 0:
		return Command{Verb: verb}, nil
	case verb == command.Prospect:
		return Command{}, errors.New("`/loop prospect` takes nothing after it on its line")
	case known && len(others) == 1 && verb != command.Help:
		return Command{Verb: verb, Text: strings.TrimRight(others[0], punctuation)}, nil
	case known:
		// "approve button is misaligned" must not approve anything.
		return Command{}, fmt.Errorf("`/loop %s` takes only a loop's name after it on its line", verb)
	case named >= 0:
		return afterName(names[named], rest)
	case slices.Contains(loneVerbs, string(verb)) && len(others) == 0:
		return Command{Verb: verb}, nil
	}
	if nearest, near := misspelt(text, slices.Concat(runVerbs, taskVerbs, names)); near {
		return Command{}, fmt.Errorf("%q is not a command or a loop; did you mean \"/loop %s\"?", word, nearest)
	}
	return Command{Text: text}, nil
}

// afterName reads what follows a loop's name: a verb, or else a goal.
func afterName(name, text string) (Command, error) {
	word, rest := firstWord(text)
	switch verb, others := verbOf(text); {
	case isDashes(word):
		return Command{Name: name, Text: rest}, nil
	case verb.TakesText():
		return Command{Verb: verb, Name: name, Text: rest}, nil
	case slices.Contains(runVerbs, string(verb)) && len(others) == 0: // Nobody means "cancel" as a goal.
		return Command{Verb: verb, Name: name}, nil
	}
	if nearest, near := misspelt(text, runVerbs); near {
		return Command{}, fmt.Errorf("%q is not a command; did you mean \"/loop %s %s\"?", word, name, nearest)
	}
	return Command{Name: name, Text: text}, nil
}

// punctuation may follow a verb, as in "continue, but with a regex".
const punctuation = ".,:;!?"

// verbOf returns the first word as a verb would be spelt, and the others on its line.
func verbOf(text string) (verb command.Verb, others []string) {
	line, _, _ := strings.Cut(text, "\n")
	word, rest := firstWord(line)
	return command.Verb(strings.TrimRight(strings.ToLower(word), punctuation)), strings.Fields(rest)
}

// misspelt returns the choice that the first word nearly is, where it is unlikely
// to begin a goal: alone on its line, or before the number that `continue` takes.
func misspelt(text string, choices []string) (nearest string, near bool) {
	word, others := verbOf(text)
	nearest, near = spec.Nearest(spec.Headline(string(word), 70), choices)
	counted := len(others) > 0 && nearest == string(command.Continue) && strings.Trim(others[0], "0123456789") == ""
	return nearest, near && word != "" && (len(others) == 0 || counted)
}

// isDashes also takes the dash that a phone makes of "--".
func isDashes(word string) bool { return word == "--" || word == "—" }

func firstWord(text string) (word, rest string) {
	end := strings.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimSpace(text[end:])
}
