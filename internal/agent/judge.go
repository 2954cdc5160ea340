package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/output"
)

// An Opinion is a judge's verdict.
type Opinion struct {
	Passed       bool
	Reason       string
	SuggestedFix string
	Score        *float64
	// Repeated says that the reviewer objects to the same thing as before.
	Repeated bool
}

// A MalformedError is an answer that is no verdict.
type MalformedError struct{ Cause string }

func (e *MalformedError) Error() string { return e.Cause }

// opinionSchema is what a program that can enforce a schema is given. We check
// the answer all the same, since programs have been seen to let prose through.
const opinionSchema = `{"type":"object","required":["passed","reason"],"properties":{"passed":{"type":"boolean"},` +
	`"reason":{"type":"string"},"suggested_fix":{"type":"string"},"repeated":{"type":"boolean"},"score":{"type":"number","minimum":0,"maximum":1}}}`

// Judge asks the job's agent for a verdict, which must have a score if graded.
// The report is valid with an error too, and a fault in it comes with no opinion.
func Judge(ctx context.Context, box Runner, job Job, graded bool) (Opinion, Report, error) {
	job.readOnly, job.schema = true, opinionSchema
	r, err := Execute(ctx, box, job)
	if err != nil || r.Fault != nil {
		return Opinion{}, r, err
	}
	if r.TimedOut {
		return Opinion{}, r, &MalformedError{"it ran out of time"}
	}
	o, err := ParseOpinion(r.answer, graded)
	if err != nil {
		return o, r, &MalformedError{output.Cut(job.Secrets.Redact(err.Error()), 200)}
	}
	o.Reason, o.SuggestedFix = output.Cut(job.Secrets.Redact(o.Reason), 2*MaxText), output.Cut(job.Secrets.Redact(o.SuggestedFix), 2*MaxText)
	return o, r, nil
}

// Review asks for a verdict as Judge does, but leaves it to ParseOpinion, since another job may have to read it.
func Review(ctx context.Context, box Runner, job Job) (string, Report, error) {
	job.schema = opinionSchema
	return Consult(ctx, box, job)
}

var passedKey = lazyregexp.MustCompile(`(?i)"passed"\s*:`)

// ParseOpinion reads a verdict: one JSON object, alone or in a code fence, or
// else as the last line. An object in the midst of prose may be a quotation.
func ParseOpinion(answer string, graded bool) (Opinion, error) {
	answer = strings.TrimSpace(strings.TrimPrefix(answer, "\ufeff"))
	verdicts := len(passedKey.FindAllString(answer, 2))
	if verdicts == 1 && !json.Valid([]byte(answer)) {
		answer = ending(answer)
	}
	var v struct {
		Passed       *bool    `json:"passed"`
		Reason       string   `json:"reason"`
		SuggestedFix string   `json:"suggested_fix"`
		Score        *float64 `json:"score"`
		Repeated     bool     `json:"repeated"`
	}
	switch err := json.Unmarshal([]byte(answer), &v); {
	case answer == "":
		return Opinion{}, errors.New("it gave no answer")
	case err != nil:
		return Opinion{}, fmt.Errorf("its answer is not the JSON object that was asked for: %w", err)
	case verdicts > 1:
		return Opinion{}, errors.New(`its answer has "passed" more than once`)
	case v.Passed == nil:
		return Opinion{}, errors.New(`its answer has no "passed"`)
	case graded && v.Score == nil:
		return Opinion{}, errors.New(`its answer has no "score"`)
	case v.Score != nil && (*v.Score < 0 || *v.Score > 1):
		return Opinion{}, errors.New(`its "score" is not from 0 to 1`)
	}
	return Opinion{*v.Passed, v.Reason, v.SuggestedFix, v.Score, v.Repeated}, nil
}
