// Package workflow reads GitHub Actions workflow files.
//
// Parse reads a whole file. TakesDispatch, Startable and Commands decode only the
// keys that they need, so that a mistake elsewhere in a file does not change their answer.
package workflow

import "github.com/goccy/go-yaml"

// Dir is the folder of a repository that holds its workflows.
const Dir = ".github/workflows"

// A File holds the keys of a workflow that looptick reads.
type File struct {
	Name        string
	On          Events
	Permissions *Permissions
	Concurrency Concurrency
	Env         Settings
	Jobs        map[string]Job
}

// A Job either has steps, or calls the reusable workflow that Uses names.
type Job struct {
	Uses               string
	Permissions        *Permissions
	Concurrency        Concurrency
	With, Secrets, Env Settings
	Steps              []Step
}

// A Step runs an action or a script.
type Step struct {
	Uses, Run string
	With, Env Settings
}

// Parse reads a workflow file.
func Parse(data []byte) (f File, err error) {
	err = yaml.Unmarshal(data, &f)
	return f, err
}

// ErrorText returns the message of a YAML error, without the excerpt of the file.
func ErrorText(err error) string { return yaml.FormatError(err, false, false) }
