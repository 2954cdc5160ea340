package spec

import (
	"path"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Role is the kind of work that an executor does: one of those below, or the
// path of a Markdown file in the repository. The zero Role is Fixer.
type Role string

// The built-in roles.
const (
	Fixer     Role = "fixer"
	Designer  Role = "designer"
	Explorer  Role = "explorer"
	Librarian Role = "librarian"
)

var roles = []Role{Fixer, Designer, Explorer, Librarian}

// File returns the path of a custom role's file, or "" for a built-in role.
func (r Role) File() string {
	if r == "" || slices.Contains(roles, r) {
		return ""
	}
	return string(r)
}

func (d *decoder) role(n *node) Role {
	if n.kind == scalar && strings.EqualFold(path.Ext(strings.TrimSpace(n.text)), ".md") {
		return Role(d.path(n))
	}
	return parsed(d, n, "fixer or designer or explorer or librarian; or the path of a Markdown file", func(s string) (Role, bool) {
		role := Role(strings.ToLower(s))
		return role, slices.Contains(roles, role)
	})
}

func roleSchema() *jsonschema.Schema { return anyOf(wordOf(roles...), matching(`\.[Mm][Dd]$`)) }
