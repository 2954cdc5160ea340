package loop

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/looptick/looptick/internal/core/spec"
)

// An Address names a loop ("deps"), one of its runs ("deps#3"), or a run at a position
// ("deps#3@17"). A workflow dispatch carries a position, so that a late tick can tell that it is
// stale.
type Address struct {
	ID       string
	Run      int // 0 means the latest run
	Position int // 0 means any position
}

var addressForm = regexp.MustCompile(`^([^#@]*)(?:#([1-9][0-9]{0,8})(?:@([1-9][0-9]{0,8}))?)?$`)

// childMark separates a parent's id from a child's number, as in "deps+2". No loop's name may
// contain it.
const childMark = "+"

var childSuffix = regexp.MustCompile(`\+([1-9][0-9]{0,8})$`)

// Child returns the number of the child that the address names, or 0.
func (a Address) Child() int {
	n, _ := strconv.Atoi(childSuffix.FindString(a.ID))
	return n
}

// ParseAddress reads an address.
func ParseAddress(text string) (Address, error) {
	m := addressForm.FindStringSubmatch(text)
	if m == nil {
		return Address{}, fmt.Errorf("%q names no loop or run; write NAME, or NAME#N for its run number N", spec.Headline(text, 70))
	}
	run, _ := strconv.Atoi(m[2])
	position, _ := strconv.Atoi(m[3])
	return Address{m[1], run, position}, spec.CheckID(childSuffix.ReplaceAllString(m[1], ""))
}

func (a Address) String() string {
	switch {
	case a.Position != 0:
		return fmt.Sprintf("%s#%d@%d", a.ID, a.Run, a.Position)
	case a.Run != 0:
		return fmt.Sprintf("%s#%d", a.ID, a.Run)
	default:
		return a.ID
	}
}

// Address returns the run's address.
func (s State) Address() Address { return Address{ID: s.ID, Run: s.Run} }

// Here returns the run's address at its present position.
func (s State) Here() Address { return Address{s.ID, s.Run, s.Position} }

// Stale reports whether the run's position has changed since a was written. That of a campaign changes with
// each item, and makes no tick needless.
func (s State) Stale(a Address) bool {
	return a.Position != 0 && a.Position != s.Position && !s.IsCampaign()
}

// ForPR returns the id of the loop on a pull request.
func ForPR(number int) string { return "pr-" + strconv.Itoa(number) }

// ForIssue returns the id of the loop that is to resolve an issue.
func ForIssue(number int) string { return "issue-" + strconv.Itoa(number) }
