package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// This file reads shell scripts, to see which programs they call.

func parseScript(script string, language syntax.LangVariant) *syntax.File {
	file, err := syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	return file
}

func source(script string, n syntax.Node) string { return script[n.Pos().Offset():n.End().Offset()] }

// A call is a simple command in a script.
type call struct {
	words []string // as they were written
	at    int      // where the first begins
}

func (c call) String() string { return strings.Join(c.words, " ") }

func callsIn(script string) (all []call) {
	file := parseScript(script, syntax.LangBash)
	if file == nil {
		return nil
	}
	syntax.Walk(file, func(n syntax.Node) bool {
		if c, ok := n.(*syntax.CallExpr); ok && len(c.Args) > 0 {
			all = append(all, call{each(c.Args, func(w *syntax.Word) string { return source(script, w) }), int(c.Args[0].Pos().Offset())})
		}
		return true
	})
	return all
}

func anyCall(script string, pattern *lazyregexp.Regexp) bool {
	return slices.ContainsFunc(callsIn(script), func(c call) bool { return pattern.MatchString(c.String()) })
}

var changesShell = lazyregexp.MustCompile(`^(cd|pushd|set|source|\.|eval|trap|unset|ulimit)( |$)`)

// commandsIn splits a script into its commands, unless one may depend on what another does to the shell.
func commandsIn(script string) (all []string) {
	file := parseScript(script, syntax.LangBash)
	if file == nil || anyCall(script, changesShell) {
		return []string{script}
	}
	var add func(s *syntax.Stmt) bool
	add = func(s *syntax.Stmt) bool {
		switch c := s.Cmd.(type) {
		case *syntax.BinaryCmd:
			if c.Op == syntax.AndStmt && !s.Negated {
				return add(c.X) && add(c.Y)
			}
		case *syntax.CallExpr:
			if len(c.Args) == 0 {
				return false
			}
		default:
			return false
		}
		all = append(all, strings.TrimSuffix(source(script, s), ";"))
		return !s.Background && !strings.Contains(source(script, s), "<<")
	}
	if slices.ContainsFunc(file.Stmts, func(s *syntax.Stmt) bool { return !add(s) }) {
		return []string{script}
	}
	return all
}

func quote(text string) string {
	quoted, err := syntax.Quote(text, syntax.LangPOSIX)
	if err != nil {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return quoted
}

// after returns a script that runs once a command has succeeded, in the same shell.
func after(command, script string) string {
	switch {
	case command == "":
		return script
	case strings.ContainsAny(command+script, "\n;#") || strings.Contains(command+script, "||"):
		return command + "\n" + script // A script of several lines stops at the first that fails.
	default:
		return command + " && " + script
	}
}

// inDir makes a script run in a folder of the repository.
func inDir(dir, script string) string {
	return after(when(dir != ".", "cd "+quote(when(strings.HasPrefix(dir, "-"), "./")+dir)), script)
}

var (
	nodeScript  = lazyregexp.MustCompile(`^(?:npm|npx --yes (?:pnpm|yarn)\S*|pnpm|yarn) (?:run(?:-script)? )?([\w:.-]+)`)
	shellScript = lazyregexp.MustCompile(`^(?:(?:ba)?sh ([\w./-]+)|(\./[\w./-]+\.sh))`)
	leadingCd   = lazyregexp.MustCompile(`^cd ([\w./-]+) *(?:&&|\n)\s*`)
	makeSigns   = lazyregexp.MustCompile(`(?m)^\t[@+-]*`)
)

// programs returns the programs that a script calls: itself, or through the folder's Makefile, package.json or scripts.
func (f folder) programs(script string) (all []string) {
	seen := map[string]bool{}
	var follow func(script string)
	follow = func(script string) {
		if seen[script] {
			return
		}
		seen[script] = true
		for _, c := range callsIn(script) {
			all = append(all, c.words[0])
			if m := nodeScript.FindStringSubmatch(c.String()); m != nil {
				follow(f.nodeManifest().Scripts[m[1]])
			} else if m := shellScript.FindStringSubmatch(c.String()); m != nil {
				follow(f.text(m[1] + m[2]))
			} else if path.Base(c.words[0]) == "make" {
				for _, target := range c.words[1:] {
					follow(f.makeRecipe(target))
				}
			}
		}
	}
	follow(script)
	return distinct(all)
}

// makeRecipe returns a target's recipe as a script, which first makes its prerequisites.
func (f folder) makeRecipe(target string) string {
	rule := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(strings.ToValidUTF8(target, "")) + ` *:([\w ./-]*)(?:#.*)?\n((?:\t.*\n?)*)`)
	m := rule.FindStringSubmatch(f.text(f.makefile()))
	if m == nil {
		return ""
	}
	return "make " + m[1] + "\n" + makeSigns.ReplaceAllString(m[2], "")
}
