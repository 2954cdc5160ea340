package agent

import (
	"encoding/json"
	"strings"
	"unicode"
)

// Decode reads a JSON object from an answer: the whole of it, or its ending.
func Decode[T any](answer string) (value T, ok bool) {
	if answer = strings.TrimSpace(strings.TrimPrefix(answer, "\ufeff")); !json.Valid([]byte(answer)) {
		answer = ending(answer)
	}
	err := json.Unmarshal([]byte(answer), &value)
	return value, err == nil
}

// ending returns what is in the code fence that ends text, or else its last line.
func ending(text string) string {
	inner, fenced := strings.CutSuffix("\n"+text, "```")
	if opening := strings.LastIndex(inner, "\n```"); fenced && opening >= 0 {
		return strings.TrimPrefix(inner[opening+len("\n```"):], "json")
	}
	return text[strings.LastIndex(text, "\n")+1:]
}

// oneLine puts a text on one line, without the characters that a reader could not see.
func oneLine(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if !unicode.IsSpace(r) && (!unicode.IsGraphic(r) || unicode.Is(unicode.Variation_Selector, r)) {
			return -1
		}
		return r
	}, text)), " ")
}
