package editor

import (
	"encoding/json"
	"slices"
	"strings"
)

const serverName = "looptick"

type server struct {
	program, agent string
	underscores    bool
}

func (s server) argv() []string {
	argv := []string{s.program, "mcp"}
	if s.agent != "" {
		argv = append(argv, "--agent", s.agent)
	}
	if s.underscores {
		argv = append(argv, "--underscores")
	}
	return argv
}

// render fills a host's form: $COMMAND is the program, $ARGS its arguments, and $ARGV both.
func (s server) render(h Host) string {
	var words []string
	for _, word := range s.argv() {
		words = append(words, quote(word))
	}
	list := func(words []string) string { return "[" + strings.Join(words, ", ") + "]" }
	return strings.NewReplacer("$COMMAND", words[0], "$ARGS", list(words[1:]), "$ARGV", list(words)).Replace(h.server)
}

// recognise reads an entry, and reports whether install could have written it.
func recognise(h Host, doc document, entry []byte) (s server, ours bool) {
	var fields struct {
		Command json.RawMessage
		Args    []string
	}
	var argv []string
	if json.Unmarshal(entry, &fields) != nil {
		return s, false
	}
	if json.Unmarshal(fields.Command, &s.program) == nil {
		argv = fields.Args
	} else if json.Unmarshal(fields.Command, &argv) == nil && len(argv) > 0 {
		s.program = argv[0]
	}
	if i := slices.Index(argv, "--agent"); i >= 0 && i+1 < len(argv) {
		s.agent = argv[i+1]
	}
	s.underscores = slices.Contains(argv, "--underscores")
	return s, sameJSON(entry, doc.asJSON(s.render(h)))
}

func (h Host) serverKeys() []string { return append(slices.Clone(h.servers), serverName) }

func (p *Plan) addServer() error {
	h, path := p.Host, p.layout.config()
	return p.edit(path, func(doc document) error {
		want := server{p.Program, p.Agent, h.Underscores}
		entry, err := doc.entry(h.serverKeys())
		if err != nil {
			return err
		}
		has, ours := recognise(h, doc, entry)
		if want.agent == "" && !p.Force {
			want.agent = has.agent
		}
		what := "the server, as `" + strings.Join(want.argv(), " ") + "`"
		switch {
		case entry == nil:
			p.note(Add, path, what)
		case ours && has == want:
			p.note(Same, path, what)
			return nil
		case !ours && !p.Force:
			p.note(Keep, path, "its server `looptick` was written or changed by hand; --force replaces it")
			return nil
		default:
			p.note(Update, path, what)
			if err := doc.drop(h.serverKeys()); err != nil {
				return err
			}
		}
		return doc.put(h.serverKeys(), want.render(h))
	})
}

func (p *Plan) removeServer(path string) error {
	h := p.Host
	return p.edit(path, func(doc document) error {
		entry, err := doc.entry(h.serverKeys())
		if entry == nil || err != nil {
			return err
		}
		if other, ok := p.otherHostUsing(path); ok {
			p.note(Keep, path, other.Title+" uses this server too; it goes with `looptick uninstall --host "+other.Name+"`")
			return nil
		}
		if _, ours := recognise(h, doc, entry); !ours && !p.Force {
			p.note(Keep, path, "its server `looptick` was written or changed by hand; --force removes it")
			return nil
		}
		p.note(Remove, path, "the server")
		return doc.drop(h.serverKeys())
	})
}

// otherHostUsing returns another host that reads the same config, and still has our skills.
func (p *Plan) otherHostUsing(config string) (Host, bool) {
	for _, other := range hosts {
		l := p.Place.layout(other)
		if exists(l.skills) && resolved(l.config()) == resolved(config) && resolved(l.skills) != resolved(p.layout.skills) && hasSkills(l.skills) {
			return other, true
		}
	}
	return Host{}, false
}

// warnOfHiding adds a note if the new config will take precedence over another host's existing one.
func (p *Plan) warnOfHiding() {
	config := p.layout.config()
	for _, other := range hosts {
		if l := p.Place.layout(other); l.configs[0] == config && l.config() != config {
			p.Notes = append(p.Notes, other.Title+" ignores "+p.Place.show(l.config())+" once there is a "+p.Place.show(config)+". Move its servers there.")
		}
	}
}
