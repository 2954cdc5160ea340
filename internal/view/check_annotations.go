package view

import (
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// An Annotation is a message that GitHub shows on a job, and beside the lines of a pull request that it names.
type Annotation struct {
	Level         AnnotationLevel
	Title, Text   string
	Path          string
	Line, EndLine int
}

// An AnnotationLevel says how GitHub marks an annotation.
type AnnotationLevel int

// The levels of an annotation.
const (
	AnnotateNotice AnnotationLevel = iota
	AnnotateWarning
	AnnotateError
)

var placeWithLines = lazyregexp.MustCompile(`(?s)^(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?$`)

// at returns a for a file, or for its lines, as in "calc.py:40-52".
func (a Annotation) at(place string) Annotation {
	a.Path = place
	if m := placeWithLines.FindStringSubmatch(place); m != nil {
		a.Path = m[1]
		a.Line, _ = strconv.Atoi(m[2])
		end, _ := strconv.Atoi(m[3])
		a.EndLine = max(a.Line, end)
	}
	return a
}

// Annotations returns an error for each failure, a warning for each doubt and a notice for each untested part.
func (c Check) Annotations() (all []Annotation) {
	for _, r := range c.failures() {
		all = append(all, Annotation{Level: AnnotateError, Title: "A check fails", Text: strings.TrimSpace(c.failure(r) + "\n" + r.Output)})
	}
	var e verdict.Evidence
	if c.Verdict.Evidence != nil {
		e = *c.Verdict.Evidence
	}
	// GitHub shows only the first ten warnings, so each doubt gets one before any gets a second.
	var more []Annotation
	for _, d := range e.Doubts {
		a := Annotation{Level: AnnotateWarning, Title: "Doubt", Text: style(plain).doubt(d)}
		if len(d.Paths) == 0 {
			all = append(all, a)
			continue
		}
		all = append(all, a.at(d.Paths[0]))
		for _, place := range d.Paths[1:] {
			more = append(more, a.at(place))
		}
	}
	for _, place := range e.Untested {
		more = append(more, Annotation{Title: "Untested", Text: "The checks also pass without this change to " + plain(place) + "."}.at(place))
	}
	return append(all, more...)
}
