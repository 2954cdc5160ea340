package editor

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"mvdan.cc/sh/v3/syntax"
)

const hookMark = " prospect --hook "

// hookTail returns the hook's command after the program. It ignores failure, as a teammate may have no looptick.
func (h Host) hookTail() string { return hookMark + h.Name + " 2>/dev/null || true" }

// findHook returns the index of looptick's hook, or -1, and its command, which is "" if the entry was edited.
func (h Host) findHook(doc *jsonDoc) (i int, command string) {
	list := doc.at(h.hook.list)
	if list == nil {
		return -1, ""
	}
	ours := regexp.MustCompile(`^(\S+|'[^']*'|"[^"]*")` + regexp.QuoteMeta(h.hookTail()) + `$`)
	i = slices.IndexFunc(items(list), func(it item) bool { return strings.Contains(string(standard(it.value)), hookMark) })
	if i < 0 {
		return i, ""
	}
	entry := items(list)[i].value
	for v := range entry.All() {
		if text, ok := v.Value.(hujson.Literal); ok && ours.MatchString(text.String()) && sameJSON(standard(entry), fmt.Appendf(nil, h.hook.entry, quote(text.String()))) {
			return i, text.String()
		}
	}
	return i, ""
}

// A changed entry may hold other hooks of the person's, so not even --force touches it.
const hookKept = "its `prospect` hook was changed by hand"

func (p *Plan) addHook() error {
	h, path := p.Host, p.layout.hooks
	if path == "" {
		p.Notes = append(p.Notes, "--prospect added nothing: looptick knows no start-up hook among these files of "+h.Title+". Run `looptick prospect` now and then.")
		return nil
	}
	program, err := syntax.Quote(p.Program, syntax.LangPOSIX)
	if err != nil {
		return err
	}
	return p.edit(path, func(d document) error {
		const what = "a start-up hook that runs `prospect` at most weekly"
		doc, want := d.(*jsonDoc), program+h.hookTail()
		switch i, has := h.findHook(doc); {
		case i < 0:
			p.note(Add, path, what)
		case has == want:
			p.note(Same, path, what)
			return nil
		case has == "":
			p.note(Keep, path, hookKept)
			return nil
		default:
			p.note(Update, path, what)
			if err := doc.remove(h.hook.list, i); err != nil {
				return err
			}
		}
		if h.hook.trust != "" {
			p.Notes = append(p.Notes, h.hook.trust)
		}
		return doc.add(h.hook.list, "", fmt.Sprintf(h.hook.entry, quote(want)))
	})
}

func (p *Plan) removeHook() error {
	h, path := p.Host, p.layout.hooks
	if path == "" {
		return nil
	}
	return p.change(path, func(f *file) error {
		// A file without our hook is not parsed, so that a broken one causes no error.
		if !strings.Contains(f.new.text, hookMark) {
			return nil
		}
		return f.editConfig(h, func(d document) error {
			doc := d.(*jsonDoc)
			switch i, has := h.findHook(doc); {
			case has != "":
				p.note(Remove, path, "the start-up hook")
				return doc.remove(h.hook.list, i)
			case i >= 0:
				p.note(Keep, path, hookKept+"; remove it yourself")
			}
			return nil
		})
	})
}

// Reply returns what a start-up hook prints to tell the host's agent something.
func (h Host) Reply(message string) string {
	if h.hook.reply == "" {
		return message
	}
	return fmt.Sprintf(h.hook.reply, quote(message))
}
