package sandbox

import (
	"slices"
	"strings"
)

// AsPerson runs commands with a person's HOME and variables, but for their GitHub tokens.
func AsPerson(environ []string) Direct {
	return Direct{Env: slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GITHUB_TOKEN", "GH_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN"}, name)
	})}
}
