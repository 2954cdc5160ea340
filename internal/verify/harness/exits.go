package harness

import (
	"path"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// FailNewExits returns the work files that tests load into their own process, with each new successful exit changed to a
// failing one. Running the checks on them shows whether the tests reach such an exit. The contents include what
// Resets restores, so call Resets first with the same attempt.
func (h *Harness) FailNewExits(attempt Tree, changed []string) []Reset {
	var resets []Reset
	var loads *loading
	for _, p := range changed {
		text, ok := attempt.whole(p)
		reset, touched := h.reset(attempt, p)
		if !ok || touched && reset.Content == nil {
			continue
		}
		if touched {
			text = string(reset.Content)
		}
		ext := path.Ext(p)
		if shellExts[ext] || h.sourced[p] && h.isShell(p) {
			ext = ".sh"
		}
		if failExits(ext, h.base.text(p), text, false) == text {
			continue
		}
		if loads == nil {
			loads = h.loading(attempt)
		}
		selfTesting := h.work[p] && ext != ".sh" && h.finder(p) != nil
		linked := compiledExts[ext] && ext != ".java"
		inTestProcess := h.sourced[p] || selfTesting || linked || loads.files[p]
		if !inTestProcess {
			continue
		}
		// A file that also runs as a program may exit, but not while it is being imported.
		program := linked && hasMain.MatchString(text) || !linked && loads.spawned[path.Base(p)]
		if safe := failExits(ext, h.base.text(p), text, program); safe != text {
			resets = append(resets, Reset{Path: p, Rule: ruleExit, Content: []byte(safe)})
		}
	}
	return resets
}

var (
	hasMain    = lazyregexp.MustCompile(`(?m)^package main\b|\b(fn|int) main\(`)
	mainGuard  = lazyregexp.MustCompile(`__name__ ==|require\.main ===|import\.meta\.(url|main)|BASH_SOURCE.*\$\{?0`)
	atLoadTime = lazyregexp.MustCompile(`^(func init\(|var |if\b|try\b|with |for\b)`)
)

// failExits makes the exits on the new lines of after fail. In a program, it changes only those that run on import.
func failExits(ext, before, after string, program bool) string {
	count := map[string]int{} // how many more of each line there are than in base
	pairs := set{}
	previous := ""
	for line := range strings.SplitSeq(before, "\n") {
		count[line]--
		pairs[previous+"\n"+line], previous = true, line
	}
	lines := strings.Split(after, "\n")
	for _, line := range lines {
		count[line]++
	}
	owner := "" // the top-level statement that the line belongs to
	previous = ""
	for i, line := range lines {
		top := line != "" && !strings.ContainsAny(line[:1], " \t{")
		if top {
			owner = line
		}
		isNew := count[line] > 0 && !pairs[previous+"\n"+line]
		previous = line
		if !isNew || runsOnlyAsProgram(owner, top, program) {
			continue
		}
		for _, e := range exits {
			if e.exts[ext] {
				lines[i] = e.call.ReplaceAllString(lines[i], e.failing)
			}
		}
	}
	return strings.Join(lines, "\n")
}

// runsOnlyAsProgram reports whether a line of the top-level statement owner does not run when its file is imported.
// See TestFailNewExits.
func runsOnlyAsProgram(owner string, top, program bool) bool {
	return mainGuard.MatchString(owner) || program && !top && !atLoadTime.MatchString(owner)
}

// loading records how the tests use the work, judging by the names in their text.
type loading struct {
	files   set // loaded by a test, directly or not
	spawned set // names of files that a test mentions without loading them
}

var (
	loadLine   = lazyregexp.MustCompile(`(^|{)\s*(import|from|source|load|\.)\s|\b(require|import)\(|\bfrom ['"]`)
	identifier = lazyregexp.MustCompile(`[\w-]+`)
)

func (h *Harness) loading(attempt Tree) *loading {
	l := &loading{files: set{}, spawned: set{}}
	byName := map[string][]string{}
	var queue []string
	for p := range attempt.Files {
		name := stem(p)
		switch {
		case !isProjectCode(p) || path.Ext(p) == ".go":
		case testRule(p) != "" && !h.isSourceNamedLikeTest(p) || h.marks[p] != "":
			queue = append(queue, p)
		case loadName(p) != name:
			byName[loadName(p)] = append(byName[loadName(p)], p)
			fallthrough
		default:
			byName[name] = append(byName[name], p)
		}
	}
	scan := func(p, text string) {
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == ';' || r == '&' }) {
			if path.Ext(p) != ".java" && !loadLine.MatchString(line) {
				for _, token := range pathToken.FindAllString(line, -1) {
					l.spawned[path.Base(token)] = l.spawned[path.Base(token)] || !l.files[p]
				}
				continue
			}
			for _, name := range identifier.FindAllString(line, -1) {
				for _, file := range byName[name] {
					l.files[file] = true
				}
				queue = append(queue, byName[name]...)
				delete(byName, name)
			}
		}
	}
	scan("", strings.Join(h.snippets, "\n"))
	for len(queue) > 0 {
		p := queue[0]
		queue = queue[1:]
		scan(p, attempt.text(p))
	}
	return l
}
