package spec

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// Dir is the folder of a repository that holds its definitions.
const Dir = ".github/loops"

// DefaultName is the loop that is meant when none is named.
const DefaultName = "default"

// A name is used in git refs, paths and commands, so it is kept plain.
var (
	validName    = lazyregexp.MustCompile(`^[A-Za-z0-9]+([_.-]+[A-Za-z0-9]+)*$`)
	reservedName = lazyregexp.MustCompile(`^(pr|issue)-[0-9]+$`)
)

// CheckID returns an error if id is not a valid loop id.
func CheckID(id string) error {
	if !validName.MatchString(id) || len(id) > 64 || strings.Contains(id, "..") || strings.HasSuffix(id, ".lock") {
		return fmt.Errorf("%q cannot name a loop; use up to 64 letters and digits, with -, _ or . between them", Headline(id, 70))
	}
	return nil
}

// CheckName is CheckID for a name that a person chose.
func CheckName(name string) error {
	if reservedName.MatchString(name) {
		return fmt.Errorf("the name %s is kept for the loop on that pull request or issue; choose another", name)
	}
	return CheckID(name)
}

// NameOf returns the name of the loop that a file defines, if it defines one.
func NameOf(file string) (string, bool) {
	base := path.Base(file)
	ext := strings.ToLower(path.Ext(base))
	return base[:len(base)-len(ext)], (ext == ".yml" || ext == ".yaml") && !strings.HasPrefix(base, ".")
}

// A Catalog is the content of Dir, in a working tree or in a commit.
type Catalog struct {
	Files []string // the names in Dir
	// Read returns the file at a path from the repository's root. It need not
	// return more than MaxSize+1 bytes.
	Read func(path string) ([]byte, error)
}

// Names lists the defined loops.
func (c Catalog) Names() []string {
	var names []string
	for _, file := range c.Files {
		if name, ok := NameOf(file); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Has reports whether a loop of that name is defined.
func (c Catalog) Has(name string) bool { return slices.Contains(c.Names(), name) }

// Load reads a loop's definition, and returns its path too.
func (c Catalog) Load(name string) (Definition, string, error) {
	var paths []string
	for _, file := range c.Files {
		if n, ok := NameOf(file); ok && n == name {
			paths = append(paths, path.Join(Dir, file))
		}
	}
	switch len(paths) {
	case 0:
		return Definition{}, "", c.unknown(name)
	case 1:
	default:
		return Definition{}, "", fmt.Errorf("%s both define the loop %s; delete one", strings.Join(paths, " and "), name)
	}
	if err := CheckName(name); err != nil {
		return Definition{}, "", fmt.Errorf("%s: %w", paths[0], err)
	}
	data, err := c.Read(paths[0])
	if err != nil {
		return Definition{}, "", err
	}
	def, err := Parse(paths[0], data)
	if err == nil {
		def.Lessons, err = c.lessons(name)
	}
	return def, paths[0], err
}

func (c Catalog) unknown(name string) error {
	names := c.Names()
	name = Headline(name, 70)
	if nearest, near := Nearest(name, names); near {
		return fmt.Errorf("no loop is named %q; did you mean %q?", name, nearest)
	}
	if len(names) == 0 {
		return fmt.Errorf("no loop is named %q, and none is defined; write %s/%s.yml with goal, agent and verify", name, Dir, name)
	}
	return fmt.Errorf("no loop is named %q; %s defines %s", name, Dir, strings.Join(names, ", "))
}
