package agent

import (
	"encoding/json"
	"strings"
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
