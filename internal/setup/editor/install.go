// Package editor installs and uninstalls the MCP server and the skills in an editor's config. It plans all changes
// first, so an unreadable config leaves every file as it was.
package editor

import (
	"fmt"
	"slices"
)

// A Request holds the options of install or uninstall.
type Request struct {
	Host  Host
	Place Place
	Force bool // also replace or remove what was edited by hand

	// Only Install uses the fields below.
	Program  string // what the host is to run
	Agent    string // for `mcp --agent`; empty keeps an earlier choice
	Prospect bool
	Known    Vocabulary
}

// An Action is what a step does.
type Action int

// The actions.
const (
	Add Action = iota
	Update
	Remove
	Same // it is there already
	Keep // it is left for the reason given
)

// A Step is one thing that a plan does, or leaves undone.
type Step struct {
	Action Action
	Path   string // as a person would write it
	What   string // which part of the file, or why it is kept
}

// A Plan is changes that have not been made yet.
type Plan struct {
	Request
	Steps []Step
	Notes []string

	layout layout
	files  []*file
}

// Install plans to add the server, the skills and, if asked, the hook.
func Install(r Request) (*Plan, error) {
	if err := r.Known.Check(); err != nil {
		return nil, fmt.Errorf("this build is faulty, so nothing was changed: %w", err)
	}
	p := &Plan{Request: r, layout: r.Place.layout(r.Host)}
	p.warnOfHiding()
	err := p.addServer()
	if err == nil && r.Prospect {
		err = p.addHook()
	}
	for _, s := range embedded() {
		if err == nil {
			err = p.addSkill(s)
		}
	}
	return p, err
}

// Uninstall plans to remove what Install added. It keeps the loops.
func Uninstall(r Request) (*Plan, error) {
	p := &Plan{Request: r, layout: r.Place.layout(r.Host)}
	err := p.removeHook()
	for _, config := range p.layout.configs {
		if err == nil {
			err = p.removeServer(config)
		}
	}
	for _, s := range embedded() {
		if err == nil {
			err = p.removeSkill(s)
		}
	}
	return p, err
}

func (p *Plan) note(action Action, path, what string) {
	shown := p.Place.show(path)
	if isLink(path) {
		shown += " -> " + p.Place.show(resolved(path))
	}
	p.Steps = append(p.Steps, Step{action, shown, what})
}

func (p *Plan) edit(path string, edit func(document) error) error {
	return p.change(path, func(f *file) error { return f.editConfig(p.Host, edit) })
}

// change lets edit set a file's new version. A file is read once, however often it is changed.
func (p *Plan) change(path string, edit func(*file) error) (err error) {
	i := slices.IndexFunc(p.files, func(f *file) bool { return resolved(f.path) == resolved(path) })
	if i < 0 {
		var f *file
		f, err = p.Place.read(path)
		i, p.files = len(p.files), append(p.files, f)
	}
	f := p.files[i]
	if err == nil {
		err = edit(f)
	}
	if err == nil && f.new != f.old {
		err = f.writable()
	}
	if err != nil {
		return fmt.Errorf("nothing was changed, because of %s: %w", p.Place.show(path), err)
	}
	return nil
}

// Changes reports whether Apply would write anything.
func (p *Plan) Changes() bool {
	return slices.ContainsFunc(p.files, func(f *file) bool { return f.new != f.old })
}

// Apply makes the changes, and says where each file's old text is kept. After
// an error, the same command finishes the work.
func (p *Plan) Apply() (backups []string, err error) {
	for _, f := range p.files {
		if f.new == f.old {
			continue
		}
		if err := p.Place.save(f); err != nil {
			return backups, fmt.Errorf("stopped at %s: %w", p.Place.show(f.path), err)
		}
		if f.backedUp() {
			backups = append(backups, "Backed up "+p.Place.show(f.path)+" to "+p.Place.show(p.Place.kept(f.path, "1")))
		}
	}
	return backups, nil
}
