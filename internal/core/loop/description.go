package loop

import "github.com/looptick/looptick/internal/sys/output"

// A Description is how an agent would present the run's whole change. Nothing has checked it, and it decides nothing.
type Description struct {
	Title  string `json:"title,omitempty"`
	Text   string `json:"text,omitempty"`   // a pull request's, in Markdown
	Commit string `json:"commit,omitempty"` // a commit's whole message
}

// MaxDescription bounds a description's text.
const MaxDescription = 8 << 10

// Cleaned returns the description as the log may hold it: redacted, and then bounded.
func (d Description) Cleaned(redact func(string) string) Description {
	return Description{output.Cut(redact(d.Title), 256), output.Cut(redact(d.Text), MaxDescription), output.Cut(redact(d.Commit), 2<<10)}
}

// Described returns the description of the best commit. That of an earlier attempt may no longer be true of it.
func (s State) Described() Description {
	if best := s.Best(); best != nil {
		return best.Description
	}
	return Description{}
}
