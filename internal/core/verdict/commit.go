package verdict

// A Commit is a git commit and its tree.
type Commit struct {
	SHA  string `json:"sha"`
	Tree string `json:"tree"`
}

// Changes summarises a diff.
type Changes struct {
	Files   int      `json:"files"`
	Added   int      `json:"added"`
	Removed int      `json:"removed"`
	Paths   []string `json:"paths,omitempty"` // the first few
}
