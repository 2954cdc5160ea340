package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

const maxResultFile = 4 << 20

// resultFields are read one by one, so that a malformed summary does not lose the cost.
type resultFields struct {
	Summary json.RawMessage `json:"summary"`
	Cost    json.RawMessage `json:"cost_usd"`
	Tokens  json.RawMessage `json:"tokens"`
	Blocked json.RawMessage `json:"blocked"`

	Title       json.RawMessage `json:"title"`
	Description json.RawMessage `json:"description"`
	Commit      json.RawMessage `json:"commit_message"`
}

// readResult reads what the agent wrote to LOOPTICK_RESULT. Any problem with the file goes at the start of the
// summary, so that shortening the summary cannot hide it.
func readResult(path string) Report {
	fields, err := decodeResult(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Report{}
	} else if err != nil {
		return Report{Summary: fmt.Sprintf("(LOOPTICK_RESULT %v. The call is charged attempt-cost.)", err), costLost: true}
	}
	var r Report
	var notes []string
	if given(fields.Summary) && json.Unmarshal(fields.Summary, &r.Summary) != nil {
		r.Summary = string(fields.Summary)
	}
	if cost, ok := amount(fields.Cost); ok {
		r.Cost = new(spec.USD(cost))
	} else if r.costLost = given(fields.Cost); r.costLost {
		notes = append(notes, "(cost_usd in LOOPTICK_RESULT must be a number such as 0.25. The call is charged attempt-cost.)")
	}
	if tokens, ok := amount(fields.Tokens); ok {
		r.Tokens = int(tokens)
	} else if given(fields.Tokens) {
		notes = append(notes, "(tokens in LOOPTICK_RESULT must be a number such as 900. None are counted.)")
	}
	text := func(key string, field json.RawMessage) (value string) {
		if given(field) && json.Unmarshal(field, &value) != nil {
			notes = append(notes, "("+key+" in LOOPTICK_RESULT must be a string. It is left out.)")
		}
		return strings.TrimSpace(value)
	}
	r.Description = verdict.Description{Title: text("title", fields.Title), Text: text("description", fields.Description), Commit: text("commit_message", fields.Commit)}
	var blocked bool
	if json.Unmarshal(fields.Blocked, &blocked) == nil && blocked {
		r.Blocked = "The agent says that it is blocked. " + r.Summary
	}
	_ = json.Unmarshal(fields.Blocked, &r.Blocked) // it may be a text instead
	r.Summary = strings.TrimSpace(strings.Join(append(notes, r.Summary), " "))
	return r
}

// decodeResult's error completes a sentence about the file.
func decodeResult(path string) (fields resultFields, err error) {
	// The agent chose what is at this path, and we may be root: follow no link,
	// and wait on no pipe.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return fields, fmt.Errorf("cannot be opened as a plain file: %w", errors.Unwrap(err))
	}
	defer func() { _ = f.Close() }()
	switch info, err := f.Stat(); {
	case err != nil || !info.Mode().IsRegular():
		return fields, errors.New("is not a plain file")
	case info.Size() > maxResultFile:
		return fields, fmt.Errorf("is over the limit of %d MB; keep the summary short", maxResultFile>>20)
	}
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(f, maxResultFile), unicode.BOMOverride(transform.Nop)))
	if err = cmp.Or(err, json.Unmarshal(data, &fields)); err != nil {
		return fields, fmt.Errorf("is not the JSON that looptick reads: %w; write one object", err)
	}
	return fields, nil
}

func given(field json.RawMessage) bool { return len(field) > 0 && string(field) != "null" }

// amount refuses a negative number, which would refill the budget.
func amount(field json.RawMessage) (float64, bool) {
	var n json.Number
	_ = json.Unmarshal(field, &n) // A value that is no number leaves n empty.
	v, err := n.Float64()
	return min(v, math.MaxInt32), err == nil && v >= 0
}
