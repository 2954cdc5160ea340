package output

// Failure lines have two grades with separate limits, so that many "error" lines cannot crowd out one FAIL.
const (
	sure = iota
	likely
	grades
)

var failureWords = [grades][]string{
	sure:   {"FAIL", "panic:", "panicked", "Traceback", "not ok", "AssertionError", "fatal error", `"fail"`, "✖", "✗"},
	likely: {"error", "Error", "ERROR", "assert", "Assert", "panic", "failed", "Failed", "fatal", "Exception"},
}

// openings says which pairs of bytes can start a failure word or the ":12:" of a
// position, so that one look-up dismisses nearly every byte.
var openings = func() (table [1 << 16]bool) {
	for _, words := range failureWords {
		for _, word := range words {
			table[pair(word[0], word[1])] = true
		}
	}
	for digit := byte('1'); digit <= '9'; digit++ {
		table[pair(':', digit)] = true
	}
	return table
}()

func pair(a, b byte) uint16 { return uint16(a) | uint16(b)<<8 }

// findFailures reports which of the wanted grades of failure text shows.
func findFailures(text []byte, want [grades]bool) (found [grades]bool) {
	if found == want {
		return found
	}
	for i := 1; i < len(text); i++ {
		if !openings[pair(text[i-1], text[i])] {
			continue
		}
		for g := range grades {
			if want[g] && !found[g] {
				found[g] = startsWithAny(text[i-1:], failureWords[g]) || g == likely && isPosition(text, i-1)
			}
		}
		if found == want {
			break
		}
	}
	return found
}

func startsWithAny(text []byte, words []string) bool {
	for _, word := range words {
		if text[0] == word[0] && len(text) >= len(word) && string(text[:len(word)]) == word {
			return true
		}
	}
	return false
}

// isPosition reports whether text[i] is the first colon of "file.go:12:".
func isPosition(text []byte, i int) bool {
	if i == 0 || text[i] != ':' || text[i-1] < 'a' || text[i-1] > 'z' {
		return false
	}
	for _, b := range text[i+1:] {
		if b < '0' || b > '9' {
			return b == ':'
		}
	}
	return false
}
