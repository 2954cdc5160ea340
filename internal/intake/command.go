package intake

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/looptick/looptick/internal/lazy"
	"github.com/looptick/looptick/internal/spec"
)

// A Verb is what a command asks for.
type Verb string

// The verbs. Start has no word of its own.
const (
	Start     Verb = ""
	Status    Verb = "status"
	Cancel    Verb = "cancel"
	Approve   Verb = "approve"
	Reject    Verb = "reject"
	Help      Verb = "help"
	Continue  Verb = "continue"
	Retry     Verb = "retry"
	ForcePass Verb = "force-pass"
	Pause     Verb = "pause"
	Resume    Verb = "resume"
	Set       Verb = "set"
	Council   Verb = "council"
	Plan      Verb = "plan"
	Diagnose  Verb = "diagnose"
	Suggest   Verb = "suggest"
	Evaluate  Verb = "evaluate"
	Prospect  Verb = "prospect"
)

// Some verbs take the words that follow them, and the others at most a loop's name.
var (
	wordy = []string{string(Reject), string(Continue), string(Retry), string(ForcePass), string(Set), string(Plan)}
	verbs = append([]string{string(Status), string(Cancel), string(Approve), string(Help), string(Pause), string(Resume), string(Council), string(Evaluate), string(Prospect)}, wordy...)
)

func (v Verb) wordy() bool { return slices.Contains(wordy, string(v)) }

// onTasks are the verbs that take a task, and are about no loop.
var onTasks = []string{string(Diagnose), string(Suggest)}

// A Command is what follows /loop.
type Command struct {
	Verb Verb
	Name string // of a defined loop, if the command began with one
	Text string // the goal, or a verb's words
}

var (
	// Indented by four spaces, a line is code.
	commandLine = lazy.MustCompile(`(?i)^ {0,3}/loop(?:[\s\x{a0}]|$)`)
	htmlComment = lazy.MustCompile(`(?s)<!--.*?(-->|$)`)
)

// Find returns what follows /loop in a comment, to the comment's end. A command
// starts a line, outside quotations, code and text that GitHub does not show.
func Find(body string) (string, bool) {
	body = strings.ReplaceAll(body, "\r\n", "\n")
	hidden := htmlComment.FindAllStringIndex(body, -1)
	code, at := fence(""), 0
	for line := range strings.Lines(body) {
		switch opened, _ := openedBy(line); {
		case code != "":
			code = code.after(line)
		case opened != "":
			code = opened
		case commandLine.MatchString(line) && !slices.ContainsFunc(hidden, func(r []int) bool { return r[0] < at && at < r[1] }):
			return strings.TrimSpace(strings.TrimLeft(body[at:], " ")[len("/loop"):]), true
		}
		at += len(line)
	}
	return "", false
}

// Parse reads what follows /loop. The first word is a verb, or else one of the
// defined loops' names, or else the start of a goal; after "--" all is goal.
func Parse(text string, names []string) (Command, error) {
	word, rest := firstWord(text)
	lower := strings.ToLower(word)
	line, _, _ := strings.Cut(text, "\n")
	alone := strings.TrimSpace(line) == word
	if alone {
		lower = strings.TrimRight(lower, ".!?")
	}
	named := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, word) })
	switch {
	case isDashes(word):
		return Command{Text: rest}, nil
	case slices.Contains(wordy, lower):
		return Command{Verb: Verb(lower), Text: rest}, nil
	case slices.Contains(verbs, lower) && alone:
		return Command{Verb: Verb(lower)}, nil
	case lower == string(Prospect):
		return Command{}, errors.New("`/loop prospect` takes nothing after it on its line")
	case slices.Contains(verbs, lower) && len(strings.Fields(line)) == 2 && lower != string(Help):
		return Command{Verb: Verb(lower), Text: strings.Fields(line)[1]}, nil
	case slices.Contains(verbs, lower):
		// "approve button is misaligned" must not approve anything.
		return Command{}, fmt.Errorf("`/loop %s` takes only a loop's name after it on its line", lower)
	case slices.Contains(onTasks, strings.TrimSuffix(lower, ":")):
		return Command{Verb: Verb(strings.TrimSuffix(lower, ":")), Text: rest}, nil
	case named >= 0:
		return afterName(names[named], rest), nil
	}
	if nearest, near := spec.Nearest(spec.Headline(lower, 70), slices.Concat(verbs, onTasks, names)); near && word != "" && rest == "" {
		return Command{}, fmt.Errorf("%q is not a command or a loop; did you mean \"/loop %s\"?", word, nearest)
	}
	return Command{Text: text}, nil
}

// afterName reads what follows a loop's name: a verb, or else a goal.
func afterName(name, text string) Command {
	word, rest := firstWord(text)
	switch verb := Verb(strings.ToLower(word)); {
	case isDashes(word):
		return Command{Name: name, Text: rest}
	case verb.wordy(), rest == "" && slices.Contains(verbs, string(verb)): // nobody means "cancel" as a goal
		return Command{Verb: verb, Name: name, Text: rest}
	default:
		return Command{Name: name, Text: text}
	}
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
