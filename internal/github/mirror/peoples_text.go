package mirror

import "strings"

// PeoplesText returns a pull request's body without the parts that looptick wrote, edited or not.
func PeoplesText(body string) string {
	// A part whose closing marker is lost runs to the end.
	text, _, _ := strings.Cut(section.ReplaceAllString(body, ""), markerStart)
	return text
}
