// Package examples holds the example definitions, which are also the templates
// of `looptick init`.
package examples

import "embed"

// Files has NAME.yml for each example.
//
//go:embed *.yml
var Files embed.FS
