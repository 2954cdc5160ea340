package editor

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A bench is a project, a home and a request for them.
type bench struct {
	*testing.T
	Request
	root string
}

func newBench(t *testing.T, host string, user bool) *bench {
	t.Helper()
	b := &bench{T: t, root: t.TempDir()}
	var err error
	b.Host, err = Find(host)
	b.must(err)
	b.Program, b.Prospect = "looptick", true
	b.Place = Place{Home: b.root, Config: b.root + "/.config", State: t.TempDir(), Getenv: func(string) string { return "" }}
	if !user {
		b.Place.Project, b.Place.Home = b.root, "/nowhere"
	}
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) write(path, text string) {
	b.Helper()
	b.must(os.MkdirAll(filepath.Dir(path), 0o755))
	b.must(os.WriteFile(path, []byte(text), 0o640))
}

func (b *bench) read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func (b *bench) config() string { return b.Place.layout(b.Host).config() }

func (b *bench) do(plan func(Request) (*Plan, error)) *Plan {
	b.Helper()
	p, err := plan(b.Request)
	b.must(err)
	_, err = p.Apply()
	b.must(err)
	return p
}

// configs plans an install without the skills, which are slow to flush and the same everywhere.
func configs(r Request) (*Plan, error) {
	p := &Plan{Request: r, layout: r.Place.layout(r.Host)}
	return p, errors.Join(p.addServer(), p.addHook())
}

// tree returns every file, link and folder, with its mode.
func (b *bench) tree() map[string]string {
	all := map[string]string{}
	b.must(filepath.WalkDir(b.root, func(path string, d fs.DirEntry, _ error) error {
		info, err := d.Info()
		all[strings.TrimPrefix(path, b.root)] = fmt.Sprint(info.Mode(), b.read(path))
		return err
	}))
	return all
}

func (b *bench) same(want map[string]string) {
	b.Helper()
	if got := b.tree(); !maps.Equal(got, want) {
		b.Errorf("got  %q\nwant %q", got, want)
	}
}

func (b *bench) wired() {
	b.Helper()
	if p := b.do(configs); p.Changes() || p.Steps[0].Action != Same {
		b.Errorf("a second install does %+v", p.Steps)
	}
}

const commentedJSON = `// Mine.
{
  /* The theme. */ "theme": "dark", // and why
  "mcpServers": {
    "other": {"command": "other"} // last
  },
  "mcp": {
    "servers": {
      "other": {"command": "other"},
    },
    // the end
  },
  "hooks": {"SessionStart": [{"hooks": []}], "sessionStart": [ ]}
}
// Goodbye.
`

const commentedTOML = `# Mine.
model = "m" # and why
note = """
[mcp_servers.looptick]
"""

[mcp_servers.other]
command = "other"
# Goodbye.
`

// saved returns a text in each way that it may be saved.
func saved(texts ...string) (all []string) {
	for _, text := range texts {
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		all = append(all, text, crlf, byteOrderMark+crlf, strings.ReplaceAll(text, "  ", "\t"), strings.TrimSuffix(text, "\n"), text+"\n\n")
	}
	return all
}

func samples(path string) []string {
	if filepath.Ext(path) == ".toml" {
		return saved(commentedTOML, "", "# Nothing yet.\n", "[mcp_servers]\n", "mcp_servers.other.command = 'other'\n")
	}
	return saved(commentedJSON, "", "{}\n", "{ }", "{\n}\n", "{\n  // Nothing yet.\n}\n", "/* a */ { /* b */ }", "// Empty.\n{}\n", versionOne, opencodeSchema,
		`{"a":1}`, `{"a":1,}`, "{\r\"a\": 1\r}\r", "{\n  \"a\": 1   \n\n}\n", `{"mcpServers":{},"mcp":{},"hooks":{}}`, "{\n  \"mcpServers\": {\n  },\n  \"mcp\": {\"servers\": { }}\n}\n",
		"{ \"a\": 1\n, \"mcpServers\": 1\n, \"mcpServers\": {\"b\": 2 /* , */ }\n}\n")
}

func onlyCRLF(text string) bool {
	return strings.Contains(text, "\n") && strings.Count(text, "\n") == strings.Count(text, "\r\n")
}

// The edits alone, in memory: every host, with every sample in every form.
func TestEditsUndoExactly(t *testing.T) {
	for _, h := range hosts {
		b := newBench(t, h.Name, false)
		l := b.Place.layout(h)
		for i, edits := range [][2]func(*Plan) error{
			{(*Plan).addServer, func(p *Plan) error { return p.removeServer(l.config()) }},
			{(*Plan).addHook, (*Plan).removeHook},
		} {
			path := []string{l.config(), l.hooks}[i]
			if path == "" {
				continue
			}
			for _, text := range samples(path) {
				f := &file{path: path, old: version{true, text}, new: version{true, text}, emptyOriginals: emptyOriginals{}}
				p := &Plan{Request: b.Request, layout: l, files: []*file{f}}
				b.must(edits[0](p))
				with := f.new.text
				if !strings.Contains(with, "looptick\"") && !strings.Contains(with, "looptick prospect") ||
					onlyCRLF(text) && !onlyCRLF(with) {
					t.Fatalf("%s: %q became %q", h.Name, text, with)
				}
				if b.must(edits[0](p)); f.new.text != with {
					t.Errorf("%s: a second install made %q of %q", h.Name, f.new.text, with)
				}
				if b.must(edits[1](p)); f.new != f.old {
					t.Fatalf("%s: %q became %q, and then %q", h.Name, text, with, f.new.text)
				}
			}
		}
	}
}

func TestUninstallRestoresTheFiles(t *testing.T) {
	starts := map[string]func(b *bench, path string){
		"absent":       func(*bench, string) {},
		"empty folder": func(b *bench, path string) { b.must(os.MkdirAll(filepath.Dir(path), 0o700)) },
		"empty file":   func(b *bench, path string) { b.write(path, "") },
		"from Windows": func(b *bench, path string) { b.write(path, samples(path)[2]) },
		"link": func(b *bench, path string) {
			b.write(b.root+"/dotfiles/config", samples(path)[0])
			b.must(os.MkdirAll(filepath.Dir(path), 0o755))
			b.must(os.Symlink(b.root+"/dotfiles/config", path))
		},
	}
	for _, host := range Names() {
		for name, start := range starts {
			t.Run(host+"/"+name, func(t *testing.T) {
				t.Parallel()
				b := newBench(t, host, name == "link" || name == "empty folder")
				start(b, b.config())
				before := b.tree()
				b.do(configs)
				b.wired()
				b.do(Uninstall)
				b.same(before)
			})
		}
	}
}

func TestAnEntryTakesTheFilesStyle(t *testing.T) {
	b := newBench(t, "cursor", false)
	b.write(b.config(), "{\n\t\"mcpServers\": {\n\t\t\"a\": {} // mine\n\t}\n}")
	b.do(configs)
	want := "{\n\t\"mcpServers\": {\n\t\t\"a\": {}, // mine\n\t\t\"looptick\": {\n\t\t\t\"command\": \"looptick\",\n\t\t\t\"args\": [\"mcp\", \"--underscores\"]\n\t\t}\n\t}\n}"
	if got := b.read(b.config()); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestUninstallKeepsLaterEdits(t *testing.T) {
	const ours = `"looptick": {"args": ["mcp"], "command": "looptick"}`
	const table = "[mcp_servers.looptick]\ncommand = 'x'\nargs = [\n  'mcp',\n] # ours\n"
	for _, c := range []struct{ host, text, want string }{
		{"gemini", "{\"mcpServers\": {\n  " + ours + ",\n  \"b\": 1\n}}", "{\"mcpServers\": {\n  \"b\": 1\n}}"},
		{"gemini", "{\"mcpServers\": {\"a\": 1, // a\n  " + ours + "}}", "{\"mcpServers\": {\"a\": 1 // a\n  }}"},
		{"gemini", "{\"mcpServers\": {\n  // why\n  " + ours + "\n}}", "{\"mcpServers\": {\n  // why\n}}"},
		{"gemini", `{"mcpServers":{` + ours + `},"b":1}`, `{"b":1}`},
		{"codex", table + "\n# b\n[b]\n", "# b\n[b]\n"},
		{"codex", "a = 1\n\n" + table + "\n# b\n[b]\n\n[ mcp_servers . \"looptick\".env ]\nA = 'b'\n", "a = 1\n\n# b\n[b]\n"},
	} {
		b := newBench(t, c.host, false)
		b.write(b.config(), c.text)
		b.Force = true
		b.do(Uninstall)
		if got := b.read(b.config()); got != c.want {
			t.Errorf("%q became %q, want %q", c.text, got, c.want)
		}
	}
}

func TestABadConfigIsLeftAlone(t *testing.T) {
	for _, c := range []struct{ host, text, want string }{
		{"claude", "{\n  \"a\": 1\n  \"b\": 2\n}", ".mcp.json: line 3, column 3: invalid character"},
		{"claude", "{\n  \"mcpServers\": []\n}", "line 2, column 17: mcpServers should be an object"},
		{"claude", "[]", "line 1, column 1: the whole should be an object"},
		{"claude", "\xff\xfe{\x00}\x00", "save it as UTF-8"},
		{"gemini", `{"hooks": {"SessionStart": {}}}`, "column 28: hooks.SessionStart should be a list"},
		{"codex", "a = 1\nb = \n", "config.toml: line 2, column 5"},
		{"codex", "a = 1\na = 2\n", "config.toml: line 2, column 1"},
		{"codex", "mcp_servers = {a = {command = 'a'}}\n", "give each server a [mcp_servers.NAME] table"},
	} {
		b := newBench(t, c.host, false)
		b.write(b.config(), c.text)
		if _, err := configs(b.Request); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestAConcurrentWriterWins(t *testing.T) {
	for _, existed := range []bool{false, true} {
		b := newBench(t, "opencode", false)
		if existed {
			b.write(b.config(), `{"a": 1}`)
		}
		p, err := configs(b.Request)
		b.must(err)
		b.write(b.config(), `{"a": 2}`)
		theirs := b.tree()
		if _, err := p.Apply(); !errors.Is(err, errRaced) {
			t.Errorf("got %v", err)
		}
		b.same(theirs)
		if err := replace(b.config(), "late", 0o600, func() error { return errRaced }); !errors.Is(err, errRaced) {
			t.Errorf("got %v", err)
		}
		b.same(theirs)
	}
}

func TestTwoBackupsAreKept(t *testing.T) {
	b := newBench(t, "zcode", false)
	b.write(b.config(), `{"a": 1}`)
	var texts []string
	for _, b.Agent = range []string{"claude", "codex", "gemini"} {
		texts = append(texts, b.read(b.config()))
		b.do(configs)
	}
	kept, err := os.ReadDir(b.Place.State)
	b.must(err)
	if len(kept) != 2 || b.read(b.Place.kept(b.config(), "1")) != texts[2] || b.read(b.Place.kept(b.config(), "2")) != texts[1] {
		t.Errorf("the backups are %v", kept)
	}
}

func TestAMovedProgramIsUpdated(t *testing.T) {
	b := newBench(t, "gemini", true)
	before := b.tree()
	b.Agent = "codex"
	b.do(configs)
	b.Program, b.Agent = "/My Tools/looptick", ""
	b.do(configs)
	b.wired()
	if text := b.read(b.config()); strings.Count(text, "My Tools") != 2 || strings.Count(text, "prospect") != 1 ||
		!strings.Contains(text, `'/My Tools/looptick' prospect`) || !strings.Contains(text, `"--agent", "codex"`) {
		t.Error(text)
	}
	b.do(Uninstall)
	b.same(before)
}

func TestAnOlderSkillIsUpdated(t *testing.T) {
	b := newBench(t, "claude", false)
	s := embedded()[0]
	path := filepath.Join(b.Place.layout(b.Host).skills, s.name, skillFile)
	b.write(path, strings.ReplaceAll(seal("An older text.\n"), "\n", "\r\n"))
	b.do(func(r Request) (*Plan, error) {
		p := &Plan{Request: r, layout: r.Place.layout(r.Host)}
		return p, p.addSkill(s)
	})
	if !strings.HasPrefix(b.read(path), s.text) {
		t.Error(b.read(path))
	}
}

func TestAWeekIsClaimedOnce(t *testing.T) {
	b, start := newBench(t, "claude", false), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		repository string
		after      time.Duration
		want       int32
	}{{"/a", 0, 1}, {"/a", week - time.Second, 0}, {"/b", 0, 1}, {"/a", week, 1}, {"/a", week, 0}, {"/a", -52 * week, 1}} {
		var got atomic.Int32
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				if due, _ := b.Place.ClaimWeek(c.repository, start.Add(c.after)); due {
					got.Add(1)
				}
			})
		}
		if all.Wait(); got.Load() != c.want {
			t.Errorf("%+v: it was due %d times", c, got.Load())
		}
	}
}
