package harness

import (
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// This file adapts the starting commit's tests to the work, in ways that cannot make them demand less.

// Follow returns resets like the given ones, except that each test follows what the work has moved or renamed, and
// loses the expected failures that the attempt removed. moves are git's renames. The result is nil if nothing differs.
func (h *Harness) Follow(attempt Tree, changed []string, resets []Reset, moves map[string]string) []Reset {
	r := h.renames(attempt, changed, resets, moves)
	var followed, moved []Reset
	differs := false
	for _, reset := range resets {
		p := reset.Path
		before, ok := h.base.whole(p)
		if reset.Content != nil {
			before = string(reset.Content)
		}
		to := r.newPlace(p)
		after := withoutExpectedFailures(r.apply(p, before), attempt.text(to))
		switch {
		case named(p, skipWords) && !isCode(p) && attempt.has(p) && onlyLosesLines(before, attempt.text(p)):
			differs = true // A shorter list of excused tests demands more.
		case !ok || after == before && to == p:
			followed = append(followed, reset)
		default:
			differs, moved = true, append(moved, Reset{Path: to, Rule: reset.Rule, Content: []byte(after)})
		}
	}
	if !differs {
		return nil
	}
	// A moved test replaces the attempt's own copy, which its reset would remove.
	return append(slices.DeleteFunc(followed, func(f Reset) bool {
		return slices.ContainsFunc(moved, func(m Reset) bool { return m.Path == f.Path })
	}), moved...)
}

// renames are what the work calls differently now.
type renames struct {
	attempt Tree
	folders map[string]string // where the folders that the work has left went
	paths   []string          // of moved work, before and after
	names   set               // what the work used to define and defines now
	modules set               // the stems and folders of moved work
	// lines are the lines that the attempt's tests have gained, by their text with all those names blanked.
	lines map[string][]string
}

var (
	word    = lazyregexp.MustCompile(`[A-Za-z_]\w*`)
	defines = lazyregexp.MustCompile(`(?m)\b(?:def|func|function|fn|class|type|struct|enum|trait|interface|const|let|var|package|mod|define)\s+(?:\([^)]*\)\s*)?(\w+)|` +
		`^[\w<>\[\]*&: \t]*?\b(\w+)\([^;()]*\)\s*\{|^(?:(?:module\.)?exports\.)?(\w+)\s*=[^=]`)
)

func (h *Harness) renames(attempt Tree, changed []string, resets []Reset, moves map[string]string) renames {
	r := renames{attempt: attempt, folders: map[string]string{}, names: set{}, modules: set{}, lines: map[string][]string{}}
	var before, after strings.Builder
	for _, p := range changed {
		if !isCode(p) || slices.ContainsFunc(resets, func(reset Reset) bool { return reset.Path == p && reset.Content == nil }) {
			continue
		}
		before.WriteString(codeOf(p, h.base.text(p)) + "\n")
		after.WriteString(codeOf(p, attempt.text(p)) + "\n")
		if to := moves[p]; to != "" {
			r.addMove(p, to)
		}
	}
	// A name that is in use on both sides was not renamed, so a test that swaps it for another has changed its meaning.
	for _, sides := range [][2]string{{before.String(), after.String()}, {after.String(), before.String()}} {
		others := setOf(strings.Join(word.FindAllString(sides[1], -1), " "))
		for _, name := range captured(defines, sides[0]) {
			r.names[name] = r.names[name] || !others[name]
		}
	}
	for _, reset := range resets {
		old := slices.Collect(strings.Lines(h.base.text(reset.Path)))
		for line := range strings.Lines(attempt.text(reset.Path)) {
			if key := r.blanked(reset.Path, line); key != line && !slices.Contains(old, line) {
				r.lines[key] = append(r.lines[key], line)
			}
		}
	}
	return r
}

func (r *renames) addMove(from, to string) {
	r.paths = append(r.paths, from, to)
	r.modules[loadName(from)], r.modules[loadName(to)] = true, true
	dir := path.Dir(from)
	for p := range r.attempt.Files {
		if path.Dir(p) == dir && path.Ext(p) == path.Ext(from) {
			return
		}
	}
	r.folders[dir] = path.Dir(to)
	r.modules[path.Base(dir)], r.modules[path.Base(path.Dir(to))] = true, true
}

// newPlace returns where a test belongs if the work beside it has moved, and otherwise p.
func (r renames) newPlace(p string) string {
	for dir := path.Dir(p); !r.attempt.has(p); dir = path.Dir(dir) {
		if to, moved := r.folders[dir]; moved && (dir != "." || path.Dir(p) == ".") {
			return path.Join(to, strings.TrimPrefix(p, dir+"/"))
		} else if dir == "." {
			break
		}
	}
	return p
}

var (
	goImport   = lazyregexp.MustCompile(`^\s*(\w+\s+)?"[^"]*"\s*$`)
	modulePath = lazyregexp.MustCompile(`[\w./:-]+`)
)

func loads(p, line string) bool {
	return loadLine.MatchString(line) || includeLine.MatchString(line) || path.Ext(p) == ".go" && goImport.MatchString(line)
}

// blanked returns a line with a placeholder for each renamed thing. A string is left alone unless it is a moved path,
// since it may be an expected value.
func (r renames) blanked(p, line string) string {
	const blank = "\x00"
	line = modulePath.ReplaceAllStringFunc(line, func(token string) string {
		isModule := loads(p, line) && slices.ContainsFunc(word.FindAllString(token, -1), func(w string) bool { return r.modules[w] })
		if isModule || slices.Contains(r.paths, path.Clean(token)) {
			return blank
		}
		return token
	})
	code := codeOf(p, line)
	for _, at := range slices.Backward(word.FindAllStringIndex(code, -1)) {
		if name := code[at[0]:at[1]]; r.names[name] || r.modules[name] && strings.HasPrefix(code[at[1]:], ".") {
			line = line[:at[0]] + blank + line[at[1]:]
		}
	}
	return line
}

// apply replaces each line of a test by the attempt's line that differs from it only in renamed things.
func (r renames) apply(p, text string) string {
	var b strings.Builder
	kept := slices.Collect(strings.Lines(r.attempt.text(p)))
	for line := range strings.Lines(text) {
		key := r.blanked(p, line)
		if now := r.lines[key]; len(now) > 0 && !slices.Contains(kept, line) {
			// Lines that differ only in renamed things are paired in their order.
			line, r.lines[key] = now[0], append(now[1:], now[0])
		}
		b.WriteString(line)
	}
	return b.String()
}

// codeOf returns a file's text with its comments and strings masked.
func codeOf(p, text string) string {
	if ext := path.Ext(p); otherScripts[ext] || shellExts[ext] {
		return mask(text, pythonLiterals)
	}
	return mask(text, nodeLiterals)
}

// expectedFailure matches the marks that fail a test once it passes. A skipped test needs no such care.
var expectedFailure = lazyregexp.MustCompile(`(?m)^[ \t]*@(?:\w+\.)*(?:xfail|expectedFailure)\b(?:\((?:[^()]|\([^()]*\))*\))?.*\n|` +
	`,\s*marks=pytest\.mark\.xfail\b(?:\((?:[^()]|\([^()]*\))*\))?|\.(?:failing|fails)\b`)

// withoutExpectedFailures removes from a test the marks that the attempt's version no longer has in that place.
func withoutExpectedFailures(text, attempt string) string {
	for _, at := range slices.Backward(expectedFailure.FindAllStringIndex(text, -1)) {
		if attempt != "" && !strings.Contains(attempt, text[at[0]:lineEnd(text, at[1])]) {
			text = text[:at[0]] + text[at[1]:]
		}
	}
	return text
}

// Additions says how an attempt's changes to the tests add to them.
type Additions int

// The kinds of Additions.
const (
	NotOnlyAdded Additions = iota // it also changes or removes something, or touches what runs the tests
	AddedLines                    // it adds lines to existing tests, and perhaps files too
	AddedFiles                    // it adds only new files
)

// Additions reports whether resets take back nothing but added tests.
func (h *Harness) Additions(attempt Tree, resets []Reset) Additions {
	kind := AddedFiles
	for _, r := range resets {
		before := h.base.text(r.Path)
		if r.Content != nil {
			before = string(r.Content)
		}
		switch {
		case r.Rule != ruleTest && r.Rule != ruleFixture && r.Rule != ruleInline, !onlyGainsLines(r.Path, before, attempt.text(r.Path)):
			return NotOnlyAdded
		case h.base.has(r.Path):
			kind = AddedLines
		}
	}
	return kind
}

// onlyGainsLines reports whether after has all the lines of before, in order. A new test may need other imports.
func onlyGainsLines(p, before, after string) bool {
	left := slices.Collect(strings.Lines(after))
	for line := range strings.Lines(before) {
		if strings.TrimSpace(line) == "" || loads(p, line) {
			continue
		}
		i := slices.IndexFunc(left, func(other string) bool { return strings.TrimSpace(other) == strings.TrimSpace(line) })
		if i < 0 {
			return false
		}
		left = left[i+1:]
	}
	return true
}
