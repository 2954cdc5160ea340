package agent

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

type failure struct {
	status int // the HTTP status, if there was one
	cause  cause
	text   string
}

// A cause is what is known of a failure besides its status.
type cause int

const (
	unknownCause cause = iota
	rateLimited
	badKey
	noCredit
	badSettings
)

// fault classifies by status and cause. The text only goes into the message.
func (f failure) fault(title string, p provider) *verdict.Fault {
	message := title + " failed: " + f.text
	if f.status != 0 {
		message = fmt.Sprintf("%s failed with HTTP %d: %s", title, f.status, f.text)
	}
	var fix string
	switch {
	case f.cause == noCredit || f.status == http.StatusPaymentRequired:
		fix = "Add credit to the key's account."
	case f.status == http.StatusRequestTimeout || f.status == http.StatusTooManyRequests || f.cause == rateLimited:
		return &verdict.Fault{Message: message}
	case f.status == http.StatusUnauthorized || f.status == http.StatusForbidden || f.cause == badKey:
		if fix = "Give looptick a working " + p.wanted() + "."; p.signIn != nil {
			fix = p.signIn.fix
		}
	case f.status == http.StatusNotFound:
		fix = "Check the agent's `model`, and " + p.baseURL + " if it is set."
	case f.status/100 == 4 || f.cause == badSettings:
		fix = "The same request would be refused again: check the agent's `model`, its other settings and the size of `context`."
	default:
		return &verdict.Fault{Message: strings.TrimSpace(message)}
	}
	return &verdict.Fault{Permanent: true, Message: message + "\n" + fix}
}

var namedStatus = lazyregexp.MustCompile(`(?i)(?:status|"code"):? ?([45]\d\d)\b`)

// statusIn finds the HTTP status in the error of a program that gives only text.
func statusIn(message string) (status int) {
	if m := namedStatus.FindStringSubmatch(message); m != nil {
		status, _ = strconv.Atoi(m[1])
	}
	return status
}
