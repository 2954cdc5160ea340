// Package lazyregexp puts off compiling a package's patterns until they are used. There
// are some two hundred, and most processes need only a few.
package lazyregexp

import (
	"regexp"
	"sync"
)

// A Regexp has the methods of a regexp.Regexp, and is compiled on first use.
type Regexp struct{ compiled func() *regexp.Regexp }

// declared holds every pattern, for CompileAll.
var declared sync.Map

// MustCompile is regexp.MustCompile for a package's variables. A bad pattern
// panics on first use, and in CompileAll.
func MustCompile(pattern string) *Regexp {
	re := &Regexp{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
	declared.Store(pattern, re)
	return re
}

// CompileAll lets a test find a bad pattern that no other test uses. It returns their number.
func CompileAll() (n int) {
	for _, re := range declared.Range {
		re.(*Regexp).compiled()
		n++
	}
	return n
}

// Match is that of regexp.Regexp.
func (re *Regexp) Match(b []byte) bool { return re.compiled().Match(b) }

// MatchString is that of regexp.Regexp.
func (re *Regexp) MatchString(s string) bool { return re.compiled().MatchString(s) }

// FindString is that of regexp.Regexp.
func (re *Regexp) FindString(s string) string { return re.compiled().FindString(s) }

// FindStringIndex is that of regexp.Regexp.
func (re *Regexp) FindStringIndex(s string) []int { return re.compiled().FindStringIndex(s) }

// FindStringSubmatch is that of regexp.Regexp.
func (re *Regexp) FindStringSubmatch(s string) []string { return re.compiled().FindStringSubmatch(s) }

// FindAllString is that of regexp.Regexp.
func (re *Regexp) FindAllString(s string, n int) []string { return re.compiled().FindAllString(s, n) }

// FindAllStringIndex is that of regexp.Regexp.
func (re *Regexp) FindAllStringIndex(s string, n int) [][]int {
	return re.compiled().FindAllStringIndex(s, n)
}

// FindAllStringSubmatch is that of regexp.Regexp.
func (re *Regexp) FindAllStringSubmatch(s string, n int) [][]string {
	return re.compiled().FindAllStringSubmatch(s, n)
}

// FindAllStringSubmatchIndex is that of regexp.Regexp.
func (re *Regexp) FindAllStringSubmatchIndex(s string, n int) [][]int {
	return re.compiled().FindAllStringSubmatchIndex(s, n)
}

// ReplaceAllString is that of regexp.Regexp.
func (re *Regexp) ReplaceAllString(s, with string) string {
	return re.compiled().ReplaceAllString(s, with)
}

// ReplaceAllLiteralString is that of regexp.Regexp.
func (re *Regexp) ReplaceAllLiteralString(s, with string) string {
	return re.compiled().ReplaceAllLiteralString(s, with)
}

// ReplaceAllStringFunc is that of regexp.Regexp.
func (re *Regexp) ReplaceAllStringFunc(s string, with func(string) string) string {
	return re.compiled().ReplaceAllStringFunc(s, with)
}

// Split is that of regexp.Regexp.
func (re *Regexp) Split(s string, n int) []string { return re.compiled().Split(s, n) }

// String is that of regexp.Regexp.
func (re *Regexp) String() string { return re.compiled().String() }

// Find is that of regexp.Regexp.
func (re *Regexp) Find(b []byte) []byte { return re.compiled().Find(b) }

// ReplaceAll is that of regexp.Regexp.
func (re *Regexp) ReplaceAll(b, with []byte) []byte { return re.compiled().ReplaceAll(b, with) }
