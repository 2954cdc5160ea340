package agent

import (
	"context"
	"strings"
)

// Consult asks an agent that may only read, and returns its answer, redacted.
// The report is valid with an error too.
func Consult(ctx context.Context, box Runner, job Job) (string, Report, error) {
	job.readOnly = true
	r, err := Execute(ctx, box, job)
	return strings.TrimSpace(job.Secrets.Redact(r.answer)), r, err
}
