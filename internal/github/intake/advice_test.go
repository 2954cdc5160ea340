package intake

import (
	"fmt"
	"testing"
)

func TestReadPins(t *testing.T) {
	for text, want := range map[string]string{
		"fix it": `"fix it" [] ""`,
		"fix it --verify go test ./... --attempts 5":            `"fix it" ["go test ./..."] "5"`,
		"--attempts=5 --verify `make a` fix it":                 `"fix it" ["make a"] "5"`,
		"fix it —verify “make a”\n--verify make b\nand be kind": `"fix it  \nand be kind" ["make a" "make b"] ""`,
		`fix it --attempts many`:                                `"fix it" [] "many"`,
		"drop --verify-ssl":                                     `"drop --verify-ssl" [] ""`,
	} {
		task, pins := readPins(text)
		if got := fmt.Sprintf("%q %q %q", task, pins.Verify, pins.Attempts); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
