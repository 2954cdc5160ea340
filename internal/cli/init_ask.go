package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// An asker asks init's questions on a terminal. A nil asker returns the defaults.
type asker struct {
	in  *bufio.Reader
	out io.Writer
}

// newAsker returns nil unless a person can both see a question and answer it.
func newAsker(in *os.File, out io.Writer) *asker {
	screen, ok := out.(*os.File)
	// Some CI systems give their jobs a terminal, although nobody can answer.
	if !ok || !term.IsTerminal(int(in.Fd())) || !term.IsTerminal(int(screen.Fd())) || os.Getenv("CI") != "" {
		return nil
	}
	return &asker{bufio.NewReader(in), out}
}

// ask repeats a question until accept takes the answer, which is "" for the default.
func (a *asker) ask(ctx context.Context, question, fallback string, accept func(answer string) error) error {
	if fallback != "" {
		question += " [" + fallback + "]"
	}
	for {
		_, _ = fmt.Fprint(a.out, markdown.LogText(question)+": ")
		lines := make(chan string, 1)
		go func() {
			defer close(lines)
			if line, err := a.in.ReadString('\n'); err == nil {
				lines <- line
			}
		}()
		var line string
		select {
		case line = <-lines:
		case <-ctx.Done():
		}
		if line == "" {
			_, _ = fmt.Fprintln(a.out)
			return errors.New("stopped, and nothing was written; --yes asks no questions")
		}
		err := accept(strings.TrimSpace(line))
		if err == nil {
			return nil
		}
		_, _ = fmt.Fprintln(a.out, "  "+markdown.LogText(err.Error()))
	}
}

func (a *asker) confirm(ctx context.Context, question string) (yes bool, err error) {
	if a == nil {
		return false, nil
	}
	err = a.ask(ctx, question, "y/N", func(answer string) error {
		switch strings.ToLower(answer) {
		case "y", "yes":
			yes = true
		case "", "n", "no":
		default:
			return errors.New("answer y or n")
		}
		return nil
	})
	return yes, err
}

func templateMenu() string {
	var lines []string
	for i, t := range scaffold.Templates() {
		lines = append(lines, fmt.Sprintf("  %d  %-20s %s", i+1, t.Name, t.Summary()))
	}
	return strings.Join(lines, "\n")
}

func (a *asker) template(ctx context.Context) (name string, err error) {
	if a == nil {
		return scaffold.DefaultTemplate, nil
	}
	_, _ = fmt.Fprintf(a.out, "\n%s\n\n", templateMenu())
	err = a.ask(ctx, "Template", "1", func(answer string) error {
		name = cmp.Or(answer, "1")
		if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(scaffold.Templates()) {
			name = scaffold.Templates()[n-1].Name
		}
		_, err := scaffold.FindTemplate(name)
		return err
	})
	return name, err
}

func (a *asker) commands(ctx context.Context, question string, detected []string, required bool) ([]string, error) {
	if a == nil {
		return detected, nil
	}
	commands := detected
	err := a.ask(ctx, question, strings.Join(detected, "; "), func(answer string) error {
		none := strings.EqualFold(answer, "none")
		switch {
		case required && (none || answer == "" && len(detected) == 0):
			return errors.New("a loop needs one, such as `make test`")
		case none:
			commands = nil
		case answer != "":
			commands = []string{answer}
		}
		return nil
	})
	return commands, err
}

func (a *asker) action(ctx context.Context, fallback scaffold.Action) (action scaffold.Action, err error) {
	if a == nil {
		return fallback, nil
	}
	err = a.ask(ctx, "Your copy of the action, if you have one yet", fallback.String(), func(answer string) (err error) {
		action, err = scaffold.ParseAction(cmp.Or(answer, fallback.String()))
		return err
	})
	return action, err
}
