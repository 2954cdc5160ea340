package secret

import "slices"

// Without returns the set without the secret of that name.
func (s Set) Without(name string) Set {
	return Set{slices.DeleteFunc(slices.Clone(s.forms), func(f form) bool { return f.name == name })}
}
