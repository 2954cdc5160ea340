package foreign

import (
	"encoding/json"
	"maps"
	"strings"
	"time"
)

// Metadata is a StartConfig's free-form metadata, of which looptick reads only the keys below.
type Metadata map[string]json.RawMessage

// The keys of Metadata that are read.
const (
	TaskKey       = "task"
	TimeoutMSKey  = "verifier_timeout_ms"
	TimeoutSKey   = "verifier_timeout_s"
	pollTimeoutMS = "verifier_poll_timeout_ms"
	pollTimeoutS  = "verifier_poll_timeout_s"
)

func timeoutKeys() []string { return []string{TimeoutMSKey, TimeoutSKey, pollTimeoutMS, pollTimeoutS} }

// Task returns the goal in words, or "".
func (m Metadata) Task() (task string) {
	_ = json.Unmarshal(m[TaskKey], &task) // Validated has refused anything but a text
	return strings.TrimSpace(task)
}

// With returns a copy in which key has a value.
func With[V string | float64](m Metadata, key string, value V) Metadata {
	with := Metadata{}
	maps.Copy(with, m)
	with[key], _ = json.Marshal(value) // a text, or a number that came from JSON
	return with
}

// timeout returns 0 if the key is absent or its value is invalid.
func (m Metadata) timeout(key string) time.Duration {
	var n float64
	_ = json.Unmarshal(m[key], &n)
	if strings.HasSuffix(key, "_s") {
		n *= 1000
	}
	if n < 1 || n > float64(LongestTime.Milliseconds()) {
		return 0
	}
	return time.Duration(n) * time.Millisecond
}
