package spec

import "strings"

// Nearest returns the choice most like word, and whether word is close enough to be a typo of it.
func Nearest(word string, choices []string) (nearest string, near bool) {
	least := -1
	for _, choice := range choices {
		d := distance([]rune(strings.ToLower(word)), []rune(strings.ToLower(choice)))
		// A longer choice allows more slips, so of two at the same distance only one may be near.
		if isNear := d <= max(1, len(choice)/3); least < 0 || d < least || d == least && isNear && !near {
			nearest, least, near = choice, d, isNear
		}
	}
	return nearest, near
}

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b []rune) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			cost := 1
			if a[i-1] == b[j-1] {
				cost = 0
			}
			d[i][j] = min(d[i-1][j]+1, d[i][j-1]+1, d[i-1][j-1]+cost)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}
