package harness

import (
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// statement is a rule, an assignment, a conditional block or another line of a makefile.
type statement struct {
	text             string
	variable, op     string
	value            string
	targets, prereqs string
	recipe           []string
	body             []statement // of a conditional, with all its branches
}

// makesGoal reports whether st is a rule that would be the default goal if it came first.
func (st statement) makesGoal() bool { return st.targets != "" && st.targets[0] != '.' }

var (
	makeAssignment  = lazyregexp.MustCompile(`(?s)^\s*(?:(?:export|override|private)\s+)*([^\s:#=+?!]+)\s*(:{0,3}=|[+?!]=)\s*(.*)`)
	makeDefine      = lazyregexp.MustCompile(`^\s*(?:(?:export|override)\s+)*define\s+([^\s:=]+)`)
	makeConditional = lazyregexp.MustCompile(`^\s*ifn?(eq|def)\b`)
	makeRule        = lazyregexp.MustCompile(`^((?:[^:#$]|\$[({][^)}]*[)}]|\$)+?)::?([^;#]*)(?:;(.*))?`)
	makeDirective   = lazyregexp.MustCompile(`^\s*(else|endif|[-s]?include|vpath)\b|^\s*\$\((eval|shell|info|error|warning|foreach|call)\b`)
)

// parseMake splits a makefile into statements whose texts add up to the whole.
func parseMake(text string) []statement {
	var lines []string
	pending := ""
	for line := range strings.Lines(text) {
		if pending += strings.TrimSuffix(line, "\n") + "\n"; !strings.HasSuffix(pending, "\\\n") {
			lines, pending = append(lines, pending), ""
		}
	}
	if pending != "" {
		lines = append(lines, pending)
	}
	return parseStatements(lines, 0)
}

func parseStatements(lines []string, depth int) []statement {
	var list []statement
	for len(lines) > 0 {
		var st statement
		line, n := strings.TrimSpace(strings.ReplaceAll(lines[0], "\\\n", " ")), 1
		if m := makeDefine.FindStringSubmatch(line); m != nil {
			n = closing(lines, makeDefine, "endef")
			st.variable, st.op, st.value = m[1], "=", strings.Join(lines[1:max(1, n-1)], "")
		} else if makeConditional.MatchString(line) && depth < maxDepth {
			n = closing(lines, makeConditional, "endif")
			st.body = parseStatements(lines[1:n], depth+1)
		} else if m := makeAssignment.FindStringSubmatch(line); m != nil {
			st.variable, st.op = m[1], m[2]
			st.value, _, _ = strings.Cut(m[3], " #")
		} else if m := makeRule.FindStringSubmatch(line); m != nil && !makeDirective.MatchString(line) {
			st.targets, st.prereqs = strings.TrimSpace(m[1]), m[2]
			if m[3] != "" {
				st.recipe = []string{m[3]}
			}
			n = recipeEnd(lines)
			for _, l := range lines[1:n] {
				if l[0] == '\t' {
					st.recipe = append(st.recipe, l)
				}
			}
		}
		st.text, lines = strings.Join(lines[:n], ""), lines[n:]
		list = append(list, st)
	}
	return list
}

// closing counts the lines of the block that lines starts with.
func closing(lines []string, open *lazyregexp.Regexp, end string) int {
	depth := 0
	for i, line := range lines {
		if open.MatchString(line) {
			depth++
		} else if strings.HasPrefix(strings.TrimSpace(line), end) {
			if depth--; depth <= 0 {
				return i + 1
			}
		}
	}
	return len(lines)
}

// recipeEnd counts the lines of the rule that lines starts with.
func recipeEnd(lines []string) int {
	end := 1
	for i := 1; i < len(lines); i++ {
		switch {
		case lines[i][0] == '\t':
			end = i + 1
		case makeConditional.MatchString(lines[i]) && i+1 < len(lines) && lines[i+1][0] == '\t':
			i += closing(lines[i:], makeConditional, "endif") - 1
			end = i + 1
		case !isRemark(lines[i]):
			return end
		}
	}
	return end
}

func isRemark(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// flatten lists statements with those inside conditionals.
func flatten(list []statement) []statement {
	var all []statement
	for _, st := range list {
		all = append(append(all, st), flatten(st.body)...)
	}
	return all
}

type makeVars map[string]string

func (v makeVars) define(st statement) {
	switch _, known := v[st.variable]; {
	case st.variable == "", st.op == "?=" && known:
	case st.op == "+=":
		v[st.variable] += " " + st.value
	case st.op == "!=":
		v[st.variable] = "$(shell " + st.value + ")"
	default:
		v[st.variable] = st.value
	}
}

// expand turns make's text into the shell's, roughly, and adds the variables that it meets to used.
func (v makeVars) expand(text string, used set) string {
	budget := 500
	var expand func(string) string
	expand = func(text string) string {
		var out strings.Builder
		for {
			before, rest, ok := strings.Cut(text, "$")
			out.WriteString(before)
			if budget--; !ok || rest == "" || budget < 0 {
				return out.String()
			}
			ref, n := rest[:1], 1
			if ref == "(" || ref == "{" {
				n = matching(rest, 0)
				ref = rest[1:max(1, n-1)]
			}
			text = rest[n:]
			name, args, isCall := strings.Cut(ref, " ")
			name, change, _ := strings.Cut(name, ":")
			switch {
			case ref == "$":
				out.WriteString("$")
			case name == "shell":
				out.WriteString("$(" + expand(args) + ")")
			case name == "call":
				macro, params, _ := strings.Cut(args, ",")
				out.WriteString(expand("$(" + macro + ") " + params))
			case isCall: // most functions rework their last argument
				args = expand(args)
				out.WriteString(args[strings.LastIndex(args, ",")+1:])
			default:
				used[name] = true
				from, to, _ := strings.Cut(strings.ReplaceAll(change, "%", ""), "=")
				out.WriteString(strings.ReplaceAll(expand(v[name]), from, to))
			}
		}
	}
	return expand(text)
}
