package verdict

import "github.com/looptick/looptick/internal/sys/output"

// A Description is how an agent would present its whole change. Nothing has checked it, and it decides nothing.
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
