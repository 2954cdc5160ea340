package verdict

// A Fault is a failure of the machine, the model or GitHub, and not of the agent's work. It spends no attempt.
type Fault struct {
	// Permanent faults, such as a missing program or a rejected key, escalate at
	// once. Others are tried again after a back-off.
	Permanent bool   `json:"permanent,omitempty"`
	Message   string `json:"message"`
	// Executor is true if the fault comes from the run's current agent.
	Executor bool `json:"executor,omitempty"`
}

func (f Fault) Error() string { return f.Message }
