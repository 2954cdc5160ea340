package verdict

// A Fault is a failure of the machinery rather than of the work. It spends no
// attempt.
type Fault struct {
	// Permanent faults, such as a missing program or a rejected key, escalate at
	// once. Others are tried again after a back-off.
	Permanent bool   `json:"permanent,omitempty"`
	Message   string `json:"message"`
	// Executor says that it is the fault of the agent that has the run.
	Executor bool `json:"executor,omitempty"`
}

func (f Fault) Error() string { return f.Message }
