package check

import (
	"context"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/toolchain"
)

// An Obstacle keeps a command from running at all.
type Obstacle struct {
	// Text names it and its fix, and follows "cannot run, as". It is "" if there is none.
	Text string
	// Caller is the script that called a missing program, as the shell named it.
	Caller string
	// Unknown says that the missing program belongs to no toolchain, so it may be the project's own.
	Unknown bool
	// words are those with which a goal would ask for its removal.
	words []string
}

// NamedIn reports whether a description of work speaks of the obstacle.
func (o Obstacle) NamedIn(work string) bool {
	return slices.ContainsFunc(o.words, func(word string) bool {
		return regexp.MustCompile(`(?i)(^|[^\w-])` + regexp.QuoteMeta(word) + `($|[^\w-])`).MatchString(work)
	})
}

var (
	// A program with a path is left out, since it may be one that the agent is to write.
	notFound = []*lazyregexp.Regexp{
		lazyregexp.MustCompile(`(?m)(?:^|\s)([^\s:]+): (?:(?:line )?\d+: )?(?:exec: )?([\w.+-]+): (?:[Cc]ommand )?not found$`),
		lazyregexp.MustCompile(`(?m)^(?:\S*/)?(g?make|env)(?:\[\d+\])?: ['‘]?([\w.+-]+)['’]?: No such file or directory$`),
		lazyregexp.MustCompile(`(?m)^(bundler: |)command not found: ([\w.+-]+)$`),
	}
	// make and pnpm replace the shell's exit code with their own.
	relayed127 = lazyregexp.MustCompile(`\bError 127\b|ELIFECYCLE|ERR_PNPM_RECURSIVE_RUN`)
	noJava     = lazyregexp.MustCompile(`JAVA_HOME is not set and no 'java' command|JAVA_HOME environment variable is not defined correctly`)
	callsNode  = lazyregexp.MustCompile(`\b(node|npm|npx|pnpm|yarn)\b`)
)

// ObstacleIn reads the obstacle from a command's failure.
func ObstacleIn(r verdict.Result) Obstacle {
	for _, t := range toolchain.All {
		if said := t.Refusal(r.Output); said != "" {
			return tooOld(t, said)
		}
	}
	if noJava.MatchString(r.Output) {
		return missing("java", "")
	}
	if !strings.HasPrefix(r.Cause, "exit 127") && !relayed127.MatchString(r.Output) {
		return Obstacle{}
	}
	for _, pattern := range notFound {
		// An earlier message may come from a line that only looked for a program.
		if all := pattern.FindAllStringSubmatch(r.Output, -1); all != nil {
			return missing(all[len(all)-1][2], all[len(all)-1][1])
		}
	}
	return Obstacle{}
}

func missing(program, caller string) Obstacle {
	o, fix := Obstacle{Caller: caller}, "Correct the command, or install the program in `setup`."
	if t, known := toolchain.Of(program); known {
		fix = t.Fix()
	} else {
		o.Unknown, o.words = true, []string{program}
	}
	o.Text = fmt.Sprintf("`%s` is not on PATH, or not where an ordinary user can run it. %s", program, fix)
	return o
}

func tooOld(t toolchain.Toolchain, said string) Obstacle {
	return Obstacle{
		Text:  fmt.Sprintf("the version of %s here is not one that the project accepts (%s). %s", t.Name, spec.Headline(said, 160), t.Fix()),
		words: append([]string{"toolchain", "downgrade", t.Name + " version"}, t.Settings...),
	}
}

// Obstacle returns what kept a failed check from running. Where a test has failed, the check did run.
func (co Checkout) Obstacle(ctx context.Context, c spec.Check, a Answer) Obstacle {
	if a.NotFound {
		program, _ := c.Program()
		return missing(program, "")
	}
	if len(a.Shown.FailedTests()) > 0 {
		return Obstacle{}
	}
	if o := ObstacleIn(a.Result); o.Text != "" || !a.Shown.Empty() || !callsNode.MatchString(c.Run) {
		return o
	}
	return co.oldNode(ctx, c)
}

// oldNode compares Node with `engines`, of which npm only warns.
func (co Checkout) oldNode(ctx context.Context, c spec.Check) Obstacle {
	root, err := os.OpenRoot(co.Dir)
	if err != nil {
		return Obstacle{}
	}
	defer func() { _ = root.Close() }()
	node, _ := toolchain.Of("node")
	least, file := node.Least(root.FS(), path.Clean(c.Dir))
	if least == "" {
		return Obstacle{}
	}
	var version strings.Builder
	c.Run, c.PassExit = "node --version", []int{0}
	if ran, err := co.Exec(ctx, c, &version, nil); err != nil || ran.Cause != "" || !toolchain.Older(version.String(), least) {
		return Obstacle{}
	}
	return tooOld(node, fmt.Sprintf("%s asks for %s, and this is %s", file, least, strings.TrimSpace(version.String())))
}
