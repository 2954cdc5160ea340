package loop

import "slices"

// A Section is something that people have put on GitHub, and that the agent is told. A claim carries the sections
// that have changed, so that a job with no token has them too, and the log holds each version once.
type Section struct {
	Title string `json:"title"`
	// Text is "" once there is nothing left to tell.
	Text string `json:"text,omitempty"`
	// Untrusted says that someone other than a writer may have written the text.
	Untrusted bool `json:"untrusted,omitempty"`
	// Of is the commit that the text was read for, if it needs no reading again until that changes.
	Of string `json:"of,omitempty"`
}

// Section returns the latest section of that title, or one with no text.
func (x Execution) Section(title string) Section {
	if i := slices.IndexFunc(x.Sections, func(s Section) bool { return s.Title == title }); i >= 0 {
		return x.Sections[i]
	}
	return Section{Title: title}
}

// NewSections returns those of the sections that the log does not have yet.
func (x Execution) NewSections(sections []Section) (changed []Section) {
	for _, s := range sections {
		if known := x.Section(s.Title); s.Text != known.Text || s.Of != known.Of {
			changed = append(changed, s)
		}
	}
	return changed
}

func (x *Execution) setSections(sections []Section) {
	for _, s := range sections {
		x.Sections = slices.Clone(x.Sections)
		if i := slices.IndexFunc(x.Sections, func(old Section) bool { return old.Title == s.Title }); i >= 0 {
			x.Sections[i] = s
		} else {
			x.Sections = append(x.Sections, s)
		}
	}
}

// Briefed reports whether the work calls an agent that is told of the run. The reviewer sees only the goal and the change.
func (w Work) Briefed() bool { return w != Verify && w != Review }
