package evidence

import (
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// Versions are one file's texts in a merge. A file that is absent is empty.
type Versions struct{ Common, Ours, Theirs, Result string }

var (
	conflictMarker = lazyregexp.MustCompile(`(?m)^(?:<{7}|\|{7}|={7}|>{7})(?: |\r?$)`)
	word           = lazyregexp.MustCompile(`[\pL\pN_]+`)
	token          = lazyregexp.MustCompile(`[\pL\pN_]+|\S`)
)

// HasMarkers reports whether the result has conflict markers that neither side had.
func (v Versions) HasMarkers() bool {
	count := func(text string) int { return len(conflictMarker.FindAllStringIndex(text, -1)) }
	return count(v.Result) > max(0, count(v.Ours)+count(v.Theirs)-count(v.Common))
}

// A tally counts lines or tokens.
type tally map[string]int

// linesOf ignores spacing, which a resolution may well change.
func linesOf(text string) tally {
	t := tally{}
	for line := range strings.Lines(text) {
		if line = strings.Join(strings.Fields(line), " "); line != "" {
			t[line]++
		}
	}
	return t
}

// beyond returns what t has more often than all of the others.
func (t tally) beyond(others ...tally) tally {
	more := tally{}
	for key, n := range t {
		most := 0
		for _, other := range others {
			most = max(most, other[key])
		}
		if n > most {
			more[key] = n - most
		}
	}
	return more
}

func (t tally) tokens() tally {
	tokens := tally{}
	for line, n := range t {
		for _, tok := range token.FindAllString(line, -1) {
			tokens[tok] += n
		}
	}
	return tokens
}

// Drops reports whether the result lacks a change of ours, and whether it lacks one of theirs.
func (v Versions) Drops() (ours, theirs bool) {
	return v.drops(v.Ours, v.Theirs), v.drops(v.Theirs, v.Ours)
}

func (v Versions) drops(sideText, otherText string) bool {
	if sideText == v.Common || sideText == v.Result {
		return false
	}
	common, side, other, result := linesOf(v.Common), linesOf(sideText), linesOf(otherText), linesOf(v.Result)
	added, removed := side.beyond(common), common.beyond(side)
	if v.Result == otherText && len(added) == 0 && len(removed) > 0 && len(other.beyond(common)) > 0 {
		return true // The side removed what the other changed, and the other has won.
	}
	for line := range removed {
		if word.MatchString(line) && result[line] > side[line]+max(0, other[line]-common[line]) {
			return true
		}
	}
	// Two changes to one line make a new line, which has to carry most of what is new in each.
	fresh, carried := added.tokens().beyond(removed.tokens()), result.beyond(common, side).tokens().beyond(unshared(other, side, result))
	for line := range added.beyond(result.beyond(common)) {
		own := slices.DeleteFunc(token.FindAllString(line, -1), func(t string) bool { return fresh[t] == 0 })
		if words := slices.DeleteFunc(slices.Clone(own), func(t string) bool { return !word.MatchString(t) }); len(words) > 0 {
			own = words
		} else if !word.MatchString(line) {
			continue // Two blocks may come to share a closing bracket.
		}
		lost := slices.DeleteFunc(slices.Clone(own), func(t string) bool { return carried[t] > 0 })
		if 2*len(lost) > len(own) {
			return true
		}
	}
	return false
}

// unshared returns the tokens of the lines that the result has from the other side alone.
func unshared(other, side, result tally) tally {
	kept := other.beyond(side)
	return kept.beyond(kept.beyond(result)).tokens()
}

// Invents reports whether the result has more or less than a combination of the two sides.
func (v Versions) Invents() bool {
	common, ours, theirs, result := linesOf(v.Common), linesOf(v.Ours), linesOf(v.Theirs), linesOf(v.Result)
	combined := tally{}
	for line, n := range ours {
		if min(n, theirs[line]) > result[line] {
			return true
		}
		combined[line] = n
	}
	for line, n := range theirs {
		combined[line] += max(0, n-common[line])
	}
	// A new line may only join those that it replaces.
	for tok := range result.beyond(combined).tokens().beyond(combined.beyond(result).tokens()) {
		if tok != "," && tok != ";" {
			return true
		}
	}
	return false
}
