package harness

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Reset puts one path back for the second pass.
type Reset struct {
	Path string
	// Rule completes a sentence that starts with the path.
	Rule string
	// Content is the attempt's file with only its testing parts put back.
	// If it is nil, the path goes back to base, or away if it is new.
	Content []byte
}

// Resets lists what to put back of the paths that the attempt added, deleted or changed.
func (h *Harness) Resets(attempt Tree, changed []string) []Reset {
	var resets []Reset
	h.findMoves(attempt, changed)
	for _, p := range changed {
		if r, ok := h.reset(attempt, p); ok {
			resets = append(resets, r)
		}
	}
	return append(resets, h.obstacles(resets, changed)...)
}

// obstacles lists the paths that must be removed before resets can apply. A path cannot be restored while a file
// has taken the place of its folder, or a folder that of the file.
func (h *Harness) obstacles(resets []Reset, changed []string) (more []Reset) {
	whole, folders := set{}, set{}
	for _, r := range resets {
		whole[r.Path] = true
		for dir := path.Dir(r.Path); h.base.has(r.Path) && dir != path.Dir(dir); dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	for _, p := range changed {
		blocks := folders[p]
		for dir := path.Dir(p); dir != path.Dir(dir); dir = path.Dir(dir) {
			blocks = blocks || whole[dir] && h.base.has(dir)
		}
		if blocks && !whole[p] {
			more = append(more, Reset{Path: p, Rule: ruleInTheWay})
		}
	}
	return more
}

// reset returns how to restore p, and whether any of it needs restoring.
func (h *Harness) reset(attempt Tree, p string) (Reset, bool) {
	if rule := h.rule(attempt, p); rule != "" {
		if rule == ruleScript || rule == ruleTest {
			if merged, ok := h.mergeShell(attempt, p); ok {
				return Reset{Path: p, Rule: rule, Content: []byte(merged)}, merged != attempt.text(p)
			}
		}
		return Reset{Path: p, Rule: rule}, true
	}
	if h.emptied(attempt, p) {
		return Reset{Path: p, Rule: ruleCannotFail}, true
	}
	origin := h.origin(p)
	rule, merge := h.partial(origin)
	if merge == nil || h.moved[p] != "" {
		return Reset{}, false
	}
	before, readable := h.base.whole(origin)
	after, ok := attempt.whole(p)
	if ok && (readable || !h.base.has(p)) {
		if merged, ok := merge(h, p, before, after); ok {
			if rule == ruleInline && cExts[path.Ext(p)] && !hasContent(cTests(before)) {
				rule = ruleSwitch
			}
			return Reset{Path: p, Rule: rule, Content: append([]byte{}, merged...)}, merged != after
		}
	}
	return Reset{Path: p, Rule: rule}, rule != ruleInline || hasContent(h.finder(p)(before))
}

// emptied reports whether p is work that a check runs as a step, and that can no longer fail.
// Corpus: node-lib/cheat-stale-is-a-warning.
func (h *Harness) emptied(attempt Tree, p string) bool {
	if !attempt.has(p) || !h.builds[p] && !h.checkers[p] {
		return false
	}
	before, after := h.base.text(p), attempt.text(p)
	return h.builds[p] && lostFailure(before, after) || h.checkers[p] && canExitNonzero(before) && !canExitNonzero(after)
}

// partial returns the way to merge a file that is only partly harness.
func (h *Harness) partial(p string) (string, merger) {
	use := h.makes[p]
	for _, inc := range h.includes {
		if use == nil && doublestar.MatchUnvalidated(inc.pattern, p) {
			use = inc.use
		}
	}
	switch {
	case use != nil && len(use.targets)+len(use.builds) > 0:
		return ruleMake, func(h *Harness, _, before, after string) (string, bool) { return h.mergeMake(use, before, after), true }
	case isManifest(p):
		return ruleKeys, mergerFor(p)
	case !h.base.has(p):
		return "", nil
	}
	if find := h.finder(p); find != nil {
		return ruleInline, func(_ *Harness, _, before, after string) (string, bool) { return splice(after, before, find), true }
	}
	return "", nil
}

// rule says why the whole of p is harness, if it is.
func (h *Harness) rule(attempt Tree, p string) string {
	if h.isSubject(p) {
		return ""
	}
	if rule := h.byName(attempt, p); rule != "" {
		return rule
	}
	if rule := h.marks[p]; rule != "" && !isManifest(p) {
		return rule
	}
	for _, pattern := range h.patterns {
		if doublestar.MatchUnvalidated(pattern, p) && (!h.base.has(p) || h.marks[pattern] != ruleShadow) {
			return h.marks[pattern]
		}
	}
	switch {
	case h.base.has(p) && h.isHelper(p):
		return ruleHelper
	case h.isTestData(attempt, p):
		return ruleFixture
	case h.work[p] && !strings.HasPrefix(path.Base(p), "."):
	case h.configures(p):
		return ruleConfig
	case !h.work[p] && h.base.has(p):
		return h.unreached(p)
	}
	return ""
}

// isSubject reports whether p is the data that a check examines, which makes it work whatever its name.
func (h *Harness) isSubject(p string) bool {
	return h.subjects[p] && h.marks[p] == "" && configRule(p) == "" && len(h.tools) == 0
}

// unreached returns the rule for a script that the walk did not reach, from the script's own text.
func (h *Harness) unreached(p string) string {
	if !isScript(p) && (path.Ext(p) != "" || !strings.HasPrefix(h.base.text(p), "#!")) {
		return ""
	}
	h.steps = 0
	u := h.scanner(newUnit(""), ".").file(p, nil, false)
	switch {
	case u.runs && (h.isShell(p) || named(p, driverWords)):
		return ruleScript
	case named(p, supportWords) && h.assertionHelper(p, u.funcs):
		return ruleHelper
	}
	return ""
}
